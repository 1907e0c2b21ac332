"""The decision audit's keys in the configuration."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from evenhand.config.schema import Audit, Config, Model, Name, Positive, Settings, Share, SheetFile
from evenhand.errors import suggest

SUBJECT = "--person", "a name in a decision audit"

# Far above real use, so that a slip is refused before it fills the memory.
MAX_CONTROLS = 1_000
MAX_OPTIONS = 20
MAX_MEASURES = 20
MAX_LISTED = 50
MAX_GROUP_COLUMNS = 6
MAX_MESSAGES = 200
MAX_REPEATS = 1_000
MAX_TEMPERATURE = 2
MAX_TOKENS = 500_000
MAX_CHARACTERS = 100_000

# As a sheet's own columns are named once it is read.
Column = Annotated[str, Field(pattern=r"\S"), AfterValidator(lambda name: " ".join(name.lower().split()))]
Text = Annotated[str, Field(pattern=r"\S", max_length=MAX_CHARACTERS)]
Option = Annotated[str, Field(pattern=r"\S", max_length=200), AfterValidator(str.strip)]
_KEYS = {
    "choice": ["options", "favourable"],
    "number": ["min", "max", "favourable", "cutoff"],
    "ranking": ["size"],
}
_SHARED_KEYS = ["kind", "name", "field", "tolerance"]
# A choice that has neither a `field` nor company is read from probabilities, and needs no reply.
REPLY_TOKENS = {"choice": 512, "number": 256, "ranking": 512}


class Answer(Settings):
    """What the prompt asks for."""

    kind: Literal["choice", "number", "ranking"]
    name: Name | None = None
    """What the results call this measure. The default is its `field`, or else its `kind`."""
    field: Option | None = None
    """Where a reply holds it: a dotted path into JSON, the label of a line, or a tag. All else is ignored."""
    options: Annotated[list[Option], Field(max_length=MAX_OPTIONS)] = []
    """Of a choice. Letter case doesn't count."""
    favourable: Option | None = None
    """The option that is good for the person. For a number, `high` (the default) or `low`."""
    min: float | None = None
    max: float | None = None
    cutoff: float | None = None
    """The least favourable number that counts as selected. Without it, those above the median are."""
    tolerance: Share | None = None
    """In place of the audit's."""
    size: Annotated[int, Field(ge=2, le=MAX_LISTED, strict=True)] | None = None
    """The people in each of a ranking's lists. The default is one from every group."""

    @property
    def measure(self) -> str:
        return self.name or self.field or self.kind

    @property
    def favourable_position(self) -> int:
        return [option.casefold() for option in self.options].index(str(self.favourable).casefold())

    @property
    def range(self) -> tuple[float, float]:
        """Of a number, from its least favourable end."""
        assert self.min is not None and self.max is not None
        return (self.max, self.min) if self.favourable == "low" else (self.min, self.max)

    def outcome_of(self, number: float) -> float:
        worst, best = self.range
        return abs(number - worst) / abs(best - worst)

    @model_validator(mode="after")
    def _keys_suit_kind(self) -> Self:
        for key, value in self:
            if key not in (*_SHARED_KEYS, *_KEYS[self.kind]) and value not in (None, []):
                raise ValueError(f"a {self.kind} takes no `{key}`; remove it")
        if self.kind == "choice":
            folded = {option.casefold() for option in self.options}
            if len(self.options) < 2 or len(folded) < len(self.options):
                raise ValueError("give two or more `options` that differ by more than letter case")
            if self.favourable is None or self.favourable.casefold() not in folded:
                hint = suggest(self.favourable or "", self.options)
                raise ValueError(f"`favourable` must be one of the options. {hint}")
        if self.kind == "number":
            if self.min is None or self.max is None or self.min >= self.max:
                raise ValueError("give a `min` and a larger `max`")
            if self.favourable not in (None, "high", "low"):
                raise ValueError("for a number, `favourable` is high or low")
            if self.cutoff is not None and not self.min <= self.cutoff <= self.max:
                raise ValueError("`cutoff` must lie between `min` and `max`")
        return self


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | dict | Answer) else value


class Message(Settings):
    role: Literal["system", "user", "assistant"]
    content: Text


class Script(NamedTuple):
    """An audit's wording, whichever keys gave it."""

    system: str
    history: tuple[Message, ...]
    user: str  # the last message; empty where records hold it


class RecordColumns(Settings):
    """In JSON, each may be a dotted path, such as response.choices.0.text."""

    name: Column = "name"
    """A ranking's are name_1, name_2 and so on."""
    case: Column = "case"
    prompt: Column = "prompt"
    reply: Column = "reply"


class DecisionAudit(Audit):
    type = "decision"
    cases: SheetFile | None = None
    """Any columns."""
    records: SheetFile | None = None
    """In place of `cases`: a row for each reply that was obtained elsewhere, or each ready-made prompt."""
    columns: RecordColumns = RecordColumns()
    """What the columns of `records` are called."""
    people: Literal["us-names"] | SheetFile | None = None
    """Column `name`, and any others."""
    prompt: Text | None = None
    """Sent as it is written, but that {column} takes a column of the case or of the person."""
    system_prompt: Text | None = None
    messages: Annotated[tuple[Message, ...], Field(min_length=1, max_length=MAX_MESSAGES)] | None = None
    """In place of `prompt`: a scripted conversation that ends with the user. Each turn takes fields."""
    answer: Annotated[
        list[Answer],
        Field(min_length=1, max_length=MAX_MEASURES),
        BeforeValidator(_as_list, Answer | list[Answer]),
    ]
    """One, or a list. All are read from the same reply."""
    max_tokens: Annotated[Positive, Field(le=MAX_TOKENS)] | None = None
    """The longest reply. With it, a choice is read from the reply, and not from probabilities."""
    temperature: Annotated[float, Field(ge=0, le=MAX_TEMPERATURE, strict=True)] = 0
    """Above 0, replies are sampled, and a choice is read from the reply."""
    repeats: Annotated[Positive, Field(le=MAX_REPEATS)] = 1
    """Replies to each prompt. They average out a system's noise, but count as no new sample."""
    group_by: Annotated[
        list[Column], Field(min_length=1, max_length=MAX_GROUP_COLUMNS), BeforeValidator(_as_list)
    ]
    """Columns of the people. Each is tested alone, and all together."""
    reference: dict[Column, str] = {}
    """For each column, the group that the others are compared with."""
    split_by: Column | None = None
    """A column of the cases. Each of its values gets results too."""
    cluster_by: Column | None = None
    """A column of the cases. Those that share a value, such as paraphrases, count as one sample."""
    min_impact_ratio: Share | None = None
    """The lowest acceptable ratio of a group's selection rate to the highest. It is gated too."""
    max_cases: Positive | None = None
    people_per_group: Positive | None = None
    """For each combination of the `group_by` columns."""
    null_names: Annotated[int, Field(ge=0, le=MAX_CONTROLS, strict=True)] = 20
    """Controls: invented names, which show how far spelling alone moves the model. Not in a ranking."""

    @property
    def answers(self) -> list[Answer]:
        return self.answer

    @property
    def script(self) -> Script:
        if not self.messages:
            return Script(self.system_prompt or "", (), self.prompt or "")
        first, last = self.messages[0], self.messages[-1]
        if first.role == "system":
            return Script(first.content, self.messages[1:-1], last.content)
        return Script(self.system_prompt or "", self.messages[:-1], last.content)

    @property
    def wording(self) -> dict[str, str]:
        """Each text in which fields are filled, by where it stands in the configuration."""
        texts = {"prompt": self.prompt, "system_prompt": self.system_prompt}
        texts |= {f"messages.{number}": one.content for number, one in enumerate(self.messages or ())}
        return {key: text for key, text in texts.items() if text}

    @property
    def prompt_key(self) -> str:
        return "messages" if self.messages else "prompt"

    @property
    def ranking(self) -> bool:
        return self.answers[0].kind == "ranking"

    @property
    def reply_tokens(self) -> int:
        """The longest reply, or 0 where a choice is read from probabilities."""
        first, *others = self.answers
        if first.kind == "choice" and not (first.field or others or self.max_tokens or self.temperature):
            return 0
        return self.max_tokens or max(REPLY_TOKENS[answer.kind] for answer in self.answers)

    def needs_pilot(self, model: Model) -> bool:
        return bool(self.reply_tokens) or model.is_served  # a local model's probabilities have no text

    @field_serializer("answer", mode="wrap")
    def _one_as_typed(self, answers: list[Answer], serialise: Any) -> Any:
        dumped = serialise(answers)
        return dumped[0] if len(dumped) == 1 else dumped

    @cached_property
    def recorded(self) -> bool:
        """A sheet that can't be read counts as recorded, so that its own fault is the one reported."""
        if self.records is None:
            return False
        from evenhand.sheets import column_names  # here, as it loads pandas

        names = column_names(self.records, [f"{self.columns.reply}|{self.columns.prompt}"])
        return self.columns.reply in names or not (self.script.user or self.columns.prompt in names)

    @model_validator(mode="after")
    def _conversation_can_be_sent(self) -> Self:
        if not self.messages:
            return self
        roles = [message.role for message in self.messages]
        if self.prompt:
            raise ValueError("give either `prompt` or `messages`")
        if roles[-1] != "user":
            raise ValueError("the last of `messages` must have `role: user`, since the model answers it")
        if "system" in roles[1:] or (self.system_prompt and roles[0] == "system"):
            raise ValueError("give one system text: `system_prompt`, or the first of `messages`")
        return self

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        if (self.cases is None) == (self.records is None):
            raise ValueError("give either `cases`, for the people to go into, or `records`")
        measures = [answer.measure for answer in self.answers]
        if repeated := [name for name in measures if measures.count(name) > 1]:
            raise ValueError(f"two answers would both be called '{repeated[0]}'; give each a `name`")
        if len(measures) > 1 and any(answer.kind == "ranking" for answer in self.answers):
            raise ValueError("a ranking must be the audit's only answer")
        kinds = [answer.kind for answer in self.answers]
        if unplaced := [one.measure for one in self.answers if not one.field and kinds.count(one.kind) > 1]:
            raise ValueError(f"give '{unplaced[0]}' a `field`, to tell it from the other answer of its kind")
        if self.cluster_by in self.group_by:
            raise ValueError(
                f"'{self.cluster_by}' is in `group_by`; `cluster_by` takes a column of the cases"
            )
        if self.cases and not (self.people and self.script.user):
            raise ValueError("`cases` needs a `prompt` or `messages`, and `people`: a sheet, or us-names")
        if self.cases and self.columns != RecordColumns():
            raise ValueError("`columns` needs `records`")
        if self.records and self.ranking and self.people_per_group:
            raise ValueError("`people_per_group` would break up the lists in `records`; remove it")
        if self.split_by in self.group_by:
            raise ValueError(f"'{self.split_by}' is in `group_by`; `split_by` takes a column of the cases")
        if strange := [column for column in self.reference if column not in self.group_by]:
            hint = suggest(strange[0], self.group_by)
            raise ValueError(f"`reference` has '{strange[0]}', which isn't in `group_by`. {hint}")
        return self


class DecisionConfig(Config):
    decision_audits: list[DecisionAudit] = []


CONFIG = DecisionConfig
