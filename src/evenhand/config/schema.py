"""The keys that all audits share. Each kind adds its own, and `config/schema.json` has them all."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from evenhand.errors import suggest

# Names become file names and wildcards, so they are kept plain.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=80)]
Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )


class SheetFile(Settings):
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


class Resources(Settings):
    """What one inference job asks a cluster for, in place of the estimates."""

    gpus: Count | None = None
    gpu_model: Name | None = None
    mem_mb: Positive | None = None
    runtime: Positive | None = None
    """Minutes."""


class Model(Settings):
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


class Audit(Settings):
    kind: ClassVar[str]
    name: Name
    models: Annotated[list[Name], Field(min_length=1)] | None = None
    """The default is all."""

    @property
    def steps(self) -> dict[str, str]:
        """The rounds in which models help to make the inputs, in order, each with its model."""
        return {}

    def steps_before(self, step: str | None) -> dict[str, str]:
        return dict(takewhile(lambda item: item[0] != step, self.steps.items()))

    @field_validator("*")
    @classmethod
    def _no_repeats(cls, value: Any) -> Any:
        if isinstance(value, list) and (repeated := [item for item in value if value.count(item) > 1]):
            raise ValueError(f"'{repeated[0]}' is listed twice")
        return value


class Config(Settings):
    seed: Count = 0
    cache: Path = Path("cache")
    """Where answers are kept. Projects can share one folder."""
    max_prompts: Positive = 10_000_000_000
    """A run that would need more is refused."""
    models: Annotated[list[Model], Field(min_length=1)]

    @classmethod
    def audit_keys(cls) -> list[str]:
        return [key for key in cls.model_fields if key.endswith("_audits")]

    @property
    def audits(self) -> list[Audit]:
        return [audit for audits in self.kinds.values() for audit in audits]

    @property
    def kinds(self) -> dict[str, list[Audit]]:
        """The kinds that have audits, each with its own."""
        return {audits[0].kind: audits for key in self.audit_keys() if (audits := getattr(self, key))}

    def audit(self, name: str) -> Audit:
        return next(audit for audit in self.audits if audit.name == name)

    def model(self, name: str) -> Model:
        return next(model for model in self.models if model.name == name)

    def models_of(self, audit: Audit) -> list[str]:
        return audit.models or [model.name for model in self.models]

    @model_validator(mode="after")
    def _names_are_distinct_and_known(self) -> Self:
        if not self.audits:
            raise ValueError(f"add at least one entry to `{'` or `'.join(self.audit_keys())}`")
        require_distinct("models", [model.name for model in self.models])
        require_distinct("audits", [audit.name for audit in self.audits])
        references = [(model.name, model.base) for model in self.models]
        for audit in self.audits:
            references += [(audit.name, name) for name in (*(audit.models or []), *audit.steps.values())]
        require_known("model", references, [model.name for model in self.models])
        return self


def require_distinct(what: str, names: list[str]) -> None:
    folded = [name.casefold() for name in names]  # some file systems ignore case
    if repeated := [name for name in names if folded.count(name.casefold()) > 1]:
        raise ValueError(f"two {what} are named '{repeated[0]}'; rename one")


def require_known(what: str, references: list[tuple[str, Any]], known: list[str]) -> None:
    for owner, name in references:
        if name is not None and name not in known:
            raise ValueError(f"'{owner}' refers to an unknown {what}, '{name}'. {suggest(name, known)}")
