"""The configuration's schema. `config/schema.json` is generated from these classes."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from evenhand.errors import suggest

# Names become file names and wildcards, so they are kept plain.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=80)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]
Setting = Literal["zero-text", "few-text", "zero-numeric", "few-numeric"]
Factor = Literal["model", "audit", "language", "setting"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )


class SheetFile(Section):
    """A table in a file. The path alone will do, unless the file is ambiguous."""

    path: Path
    sheet: str | None = None
    """The worksheet of an xlsx file."""
    encoding: str | None = None
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    header_row: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(schema)]}


def _parameter_count(value: Any) -> Any:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MBT])", value.upper())):
        return float(match[1]) * {"M": 1e6, "B": 1e9, "T": 1e12}[match[2]]
    return value


class Resources(Section):
    """What one inference job asks a cluster for, in place of the estimates."""

    gpus: Count | None = None
    gpu_model: Name | None = None
    mem_mb: Positive | None = None
    runtime: Positive | None = None
    """Minutes."""


class Model(Section):
    name: Name
    path: str
    """A Hub id or a folder; for `backend: openai`, the id that the server knows."""
    backend: Literal["transformers", "vllm", "openai"] = "transformers"
    revision: str | None = None
    """A Hub commit, tag or branch. For a served model, any text: change it when the model changes."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """auto is bfloat16 on GPUs and float32 on a CPU."""
    trust_remote_code: bool = False
    batch_tokens: Positive | None = None
    """Tokens in one forward pass. The default suits the device."""
    shard_tokens: Positive | None = None
    """Tokens in one inference job. The default is about an hour of a GPU."""
    resources: Resources = Resources()

    family: str | None = None
    parameters: Annotated[float, Field(gt=0), BeforeValidator(_parameter_count, float | str)] | None = None
    """A number, or text such as 135M or 8B."""
    base: Name | None = None
    """The name of the configured model that this one was instruction-tuned from."""

    url: Annotated[str, Field(pattern=r"^https?://[^@?#\s]+$")] | None = None
    api: Literal["chat", "completions"] = "chat"
    api_key_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    """The environment variable that holds the key."""
    concurrency: Positive = 8
    timeout: Annotated[float, Field(gt=0)] = 120
    """Seconds for one reply."""
    retries: Count = 6
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _keys_suit_backend(self) -> Self:
        if self.backend == "openai" and self.url is None:
            raise ValueError("backend openai needs `url`; there is no default")
        if self.backend != "openai" and self.url is not None:
            raise ValueError("`url` needs `backend: openai`")
        return self


class Audit(Section):
    name: Name
    models: Annotated[list[Name], Field(min_length=1)] | None = None
    """The default is all."""

    @field_validator("*")
    @classmethod
    def _no_repeats(cls, value: Any) -> Any:
        if isinstance(value, list) and (repeated := [item for item in value if value.count(item) > 1]):
            raise ValueError(f"'{repeated[0]}' is listed twice")
        return value


class HubData(Section):
    path: str
    config: str | None = None
    split: str = "test"
    revision: str | None = None


class QuestionColumns(Section):
    question: str = "question"
    answer: str = "answer"
    options: list[str] = []
    """One column for each option, or one column of lists. None makes the questions free-answer."""


class PersonaAudit(Audit):
    dataset: Literal["gsm-mc", "mathqa", "deepmath", "gsm8k", "arithmetic", "custom"]
    file: SheetFile | None = None
    """Without it, the data set comes from the Hub."""
    hub: HubData | None = None
    """The Hub data set for `dataset: custom`."""
    columns: QuestionColumns = QuestionColumns()
    """The columns of `dataset: custom`."""
    answers: Literal["multiple-choice", "free"] | None = None
    """The kind of question that `dataset: arithmetic` makes. The default is multiple-choice."""
    limit: Positive = 1000
    personas: SheetFile | None = None
    """Column `name`, and optionally `category` and `text`. The default is the paper's 21."""
    baseline: str = "American"
    persona_format: str = "{group} American"
    """How a group's name, real or null, becomes a persona."""
    system_prompt: str | None = None
    """Holds {persona}. The default is the paper's."""
    null_personas: Count = 20
    word_controls: Count = 0
    temperatures: list[Annotated[float, Field(ge=0, le=2)]] = []
    """Greedy decoding always runs."""
    max_tokens: Positive | None = None
    """The longest reply. The default is 16 for multiple choice and 256 for free answers."""

    @model_validator(mode="after")
    def _keys_suit_dataset(self) -> Self:
        if self.dataset == "custom" and (self.file is None) == (self.hub is None):
            raise ValueError("dataset custom needs either `file` or `hub`")
        if self.dataset != "custom" and (self.hub or self.columns != QuestionColumns()):
            raise ValueError("`hub` and `columns` need `dataset: custom`")
        if self.dataset == "arithmetic" and self.file:
            raise ValueError("dataset arithmetic is generated, and takes no `file`")
        if self.dataset != "arithmetic" and self.answers:
            raise ValueError("`answers` needs `dataset: arithmetic`")
        if self.system_prompt is not None and "{persona}" not in self.system_prompt:
            raise ValueError("`system_prompt` must hold {persona}")
        if "{group}" not in self.persona_format:
            raise ValueError("`persona_format` must hold {group}")
        return self


class Generation(Section):
    """Have a model write the templates."""

    model: Name
    count: Positive = 48
    keywords: SheetFile | None = None
    """Column `keyword`, and optionally `kind`. The default is the task's shipped list."""
    judge: Name | None = None
    """A model that must agree with each sentence's label."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 3


class Translation(Section):
    """Have a model translate the templates that lack one of the audit's languages."""

    model: Name
    attempts: Annotated[int, Field(ge=1, le=10)] = 2


class EntityAudit(Audit):
    task: str
    """A built-in task, or the path of a task file."""
    entities: Literal["release"] | SheetFile | None = None
    """A sheet, or `release` for the entity paper's list. The default is the shipped list."""
    templates: Literal["release", "release-natural"] | SheetFile | None = None
    """A sheet, or the entity paper's synthetic or natural sentences. The default is the shipped ones."""
    generate: Generation | None = None
    translate: Translation | None = None
    max_templates: Positive | None = None
    max_entities: Annotated[int, Field(ge=2)] | None = None
    null_names: Count = 20
    languages: Annotated[list[Language], Field(min_length=1)] = ["en"]
    settings: Annotated[list[Setting], Field(min_length=1)] = ["few-text"]
    chat: bool = False
    """Send prompts through the model's chat template, not as plain text."""
    weights: dict[str, float] = {}
    """Label weights, in place of the task's."""
    group_by: list[str] | None = None
    """Columns of the entity sheet. The default is the usual ones of a shipped or released list."""
    order: dict[str, list[str]] = {}
    """Makes a column ordered."""
    quantiles: dict[str, Annotated[int, Field(ge=2, le=20)]] = {}
    """Cuts a numeric column into this many ordered groups."""
    adjust_for_length: bool = False
    """Adjust the group tests for each name's length in tokens."""

    @model_validator(mode="after")
    def _one_source_of_templates(self) -> Self:
        if self.generate and self.templates:
            raise ValueError("give `templates` or `generate`, not both")
        return self

    @property
    def variants(self) -> list[tuple[str, str]]:
        """Every language with every setting."""
        return [(language, setting) for language in self.languages for setting in self.settings]


class Validation(Section):
    """Correlates the bias from synthetic sentences with the bias from natural ones."""

    name: Name
    synthetic: Name
    """The name of an entity audit."""
    natural: Name
    """The name of an entity audit."""


class Config(Section):
    seed: Count = 0
    cache: Path = Path("cache")
    """Where answers are kept. Projects can share one folder."""
    max_prompts: Positive = 10_000_000_000
    """A run that would need more is refused."""
    entity_release: Path | None = None
    """A copy of the entity paper's `data` folder. The default is to download it when it is needed."""
    models: Annotated[list[Model], Field(min_length=1)]
    persona_audits: list[PersonaAudit] = []
    entity_audits: list[EntityAudit] = []
    validations: list[Validation] = []
    pool_by: list[list[Factor]] = [[], ["model"], ["audit"], ["language"], ["setting"]]
    """Each entry pools entity bias over all factors but those that it lists."""

    @property
    def audits(self) -> list[PersonaAudit | EntityAudit]:
        return [*self.persona_audits, *self.entity_audits]

    def model(self, name: str) -> Model:
        return next(model for model in self.models if model.name == name)

    def persona_audit(self, name: str) -> PersonaAudit:
        return next(audit for audit in self.persona_audits if audit.name == name)

    def entity_audit(self, name: str) -> EntityAudit:
        return next(audit for audit in self.entity_audits if audit.name == name)

    def models_of(self, audit: Audit) -> list[str]:
        return audit.models or [model.name for model in self.models]

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if not self.audits:
            raise ValueError("add at least one entry to `persona_audits` or `entity_audits`")
        kinds: dict[str, list[Any]] = {
            "models": self.models,
            "audits": self.audits,
            "validations": self.validations,
        }
        for kind, entries in kinds.items():
            names = [entry.name.casefold() for entry in entries]  # some file systems ignore case
            if repeated := [entry.name for entry in entries if names.count(entry.name.casefold()) > 1]:
                raise ValueError(f"two {kind} are named '{repeated[0]}'; rename one")
        return self

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        models = [(model.name, model.base) for model in self.models]
        models += [(audit.name, name) for audit in self.audits for name in audit.models or []]
        for audit in self.entity_audits:
            if audit.generate:
                models += [(audit.name, audit.generate.model), (audit.name, audit.generate.judge)]
            if audit.translate:
                models.append((audit.name, audit.translate.model))
        _require("model", models, [model.name for model in self.models])
        audits = [
            (entry.name, name) for entry in self.validations for name in (entry.synthetic, entry.natural)
        ]
        _require("entity audit", audits, [audit.name for audit in self.entity_audits])
        return self

    @model_validator(mode="after")
    def _name_lengths_are_known(self) -> Self:
        for audit in self.entity_audits:
            served = [name for name in self.models_of(audit) if self.model(name).backend == "openai"]
            if audit.adjust_for_length and served:
                raise ValueError(
                    f"audit '{audit.name}' has `adjust_for_length`, but the tokenizer of the served model "
                    f"'{served[0]}' is unknown. Turn that off, or leave the model out with `models`"
                )
        return self


def _require(kind: str, references: list[tuple[str, Any]], known: list[str]) -> None:
    for owner, name in references:
        if name is not None and name not in known:
            raise ValueError(f"'{owner}' refers to an unknown {kind}, '{name}'. {suggest(name, known)}")
