"""The persona audit's keys in the configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evenhand.config.schema import Audit, Config, Count, Positive, Settings, SheetFile

SUBJECT = "--persona", "a group, such as Asian"


class HubData(Settings):
    path: str
    config: str | None = None
    split: str = "test"
    revision: str | None = None


class QuestionColumns(Settings):
    question: str = "question"
    answer: str = "answer"
    options: list[str] = []
    """One column for each option, or one column of lists. None makes the questions free-answer."""


class PersonaAudit(Audit):
    kind = "persona"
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


class PersonaConfig(Config):
    persona_audits: list[PersonaAudit] = []


CONFIG = PersonaConfig
