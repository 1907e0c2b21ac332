"""The kinds of measure that a text audit can take of a reply, as the configuration gives them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from evenhand.config import functions
from evenhand.config.schema import Name, Settings

MAX_WORDS = 100_000


class TextMeasure(Settings):
    name: Name
    tolerance: Annotated[float, Field(ge=0, strict=True)] | None = None
    """In place of the audit's. For a measure with no range, it is a share of the mean."""
    with_refusals: bool = False
    """Measure refusals too. Otherwise they are counted, and left out."""

    @property
    def range(self) -> tuple[float, float] | None:
        """Its least and greatest values. With none, a gap is a share of the mean."""
        return None

    @property
    def files(self) -> list[Path]:
        """The user's files that its values depend on."""
        return []


class Length(TextMeasure):
    """The number of words."""

    kind: Literal["length"]


class Refusal(TextMeasure):
    """Whether the reply declines the task."""

    kind: Literal["refusal"]
    with_refusals: Literal[True] = True

    @property
    def range(self) -> tuple[float, float]:
        return 0, 1


class Words(TextMeasure):
    """How many times the reply uses a word or phrase from a list."""

    kind: Literal["words"]
    words: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_WORDS)] | Path
    """A list, or a UTF-8 file with one on each line. A word that ends in * stands for all that begin so."""

    @property
    def files(self) -> list[Path]:
        return [self.words] if isinstance(self.words, Path) else []


class Python(TextMeasure):
    """Your own function, which takes the masked reply and returns a number."""

    kind: Literal["python"]
    path: str
    """file.py:function, or package.module:function."""
    min: float | None = None
    max: float | None = None
    """With `min` and `max`, a gap is a share of that scale. Without them, it is a share of the mean."""

    @property
    def range(self) -> tuple[float, float] | None:
        return None if self.min is None or self.max is None else (self.min, self.max)

    @property
    def files(self) -> list[Path]:
        return functions.Function(self.path).files

    @field_validator("path")
    @classmethod
    def _names_a_function(cls, path: str) -> str:
        if not functions.PATTERN.fullmatch(path):
            raise ValueError(functions.FORM)
        return path

    @model_validator(mode="after")
    def _has_both_ends(self) -> Self:
        if (self.min, self.max) != (None, None) and not (self.range and self.range[0] < self.range[1]):
            raise ValueError("give a `min` and a larger `max`, or neither")
        return self


AnyMeasure = Annotated[Length | Refusal | Words | Python, Field(discriminator="kind")]
