"""The keys that all audits share. Each type adds its own, and `config/schema.json` has them all."""

import json
import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    SerializationInfo,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from evenhand.config import bodies, body_secrets, functions
from evenhand.errors import suggest
from evenhand.paths import ROUNDS

# Names become file names and wildcards, so they are kept plain.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", max_length=80)]
Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
VARIABLE_PATTERN = r"[A-Za-z_][A-Za-z0-9_]*"
Variable = Annotated[str, Field(pattern=f"^{VARIABLE_PATTERN}$")]
RECORDED = "recorded"  # stands for the model, in an audit of replies that were obtained elsewhere
HEADER_VALUE = r"[ -~]+"
WITH_SECRETS = "with secrets"  # the `context` of a dump that is only hashed
NO_EFFECT = {"cache", "max_prompts", "max_new_prompts", "figures"}  # on results, so a change outdates none
# Keys of a request that the audit decides, each with what to set instead.
OUR_REQUEST_KEYS = {
    **dict.fromkeys(["messages", "prompt", "stream", "n", "echo", "logprobs", "top_logprobs"], "remove it"),
    **dict.fromkeys(
        ["max_tokens", "max_completion_tokens"],
        "set the audit's `max_tokens` or the model's `reasoning_tokens`",
    ),
    "model": "set `path`",
    "temperature": "remove it, and a model that refuses temperature 0 will be sampled",
}
WITHHELD_URL = "https://withheld.invalid/"  # an archive's stand-in for a system; no host can have this name
URL_ADVICE = (
    "give an address such as http://127.0.0.1:8000/v1, with no password or key in it. "
    "The only query that it may have is ?api-version=..., unless the backend is http."
)
# The keys that only some backends take.
BACKENDS_OF = {
    "url": ["openai", "http"],
    "headers": ["openai", "http"],
    "extra_body": ["openai", "batch"],
    "reasoning_tokens": ["openai", "batch"],
    "max_failed_prompts": ["openai", "http", "python", "batch"],
    "body": ["http"],
    "reply": ["http"],
    "format": ["batch"],
}
# A function may not be safe in threads, and its exception is more often a bug than a bad moment.
FUNCTION_DEFAULTS = {"concurrency": 1, "retries": 2}


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,  # it may be a secret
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


class Price(Settings):
    """For a million tokens, in any one currency."""

    input: Annotated[float, Field(ge=0, le=1e9)]
    output: Annotated[float, Field(ge=0, le=1e9)]


class FromEnvironment(Settings):
    env: Variable


def _revision(value: Any) -> Any:
    """From here on it is text, so no stored copy of the configuration needs the variable."""
    if not isinstance(value, dict):
        return value
    if list(value) != ["env"] or not re.fullmatch(VARIABLE_PATTERN, name := str(value["env"])):
        raise ValueError("give text, or {env: VARIABLE} with the name of an environment variable.")
    if not (text := os.environ.get(name, "").strip()):
        raise ValueError(
            f"the environment variable {name} is empty or not set. Export the model's revision in it."
        )
    return text


def _header_value(value: Any) -> Any:
    if isinstance(value, int | float):
        value = getattr(value, "text", json.dumps(value))  # as it was typed
    if isinstance(value, str) and not re.fullmatch(HEADER_VALUE, value := value.strip()):
        raise ValueError("not a header's value")
    return value


HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")]
HeaderValue = Annotated[SecretStr | FromEnvironment, BeforeValidator(_header_value)]


class Seen(NamedTuple):
    """What a system gets of a request."""

    prompt: bool = True
    columns: tuple[str, ...] = ()  # of the case or the person
    all_columns: bool = False
    system: bool = True
    history: bool = True

    def among(self, columns: Iterable[str]) -> list[str]:
        return [column for column in columns if self.all_columns or column in self.columns]


class Model(Settings):
    name: Name
    path: str = ""
    """A Hub id or a folder, the id that a provider knows, or file.py:function. An http model needs none."""
    backend: Literal["transformers", "vllm", "openai", "python", "http", "batch"] = "transformers"
    revision: Annotated[str | None, BeforeValidator(_revision, str | FromEnvironment | None)] = None
    """A Hub commit, tag or branch. For a served model, any text that changes with it, or {env: VARIABLE}."""
    dtype: Literal["auto", "float32", "mixed", "bfloat16", "float16"] = "auto"
    """mixed has 16-bit matrix products, and float32 for all else. auto is mixed on GPUs, float32 on a CPU."""
    trust_remote_code: bool = False
    system_prompt: Annotated[str, Field(min_length=1, max_length=100_000)] | None = None
    """Goes with this model into every audit, before an audit's own."""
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
    tuned: bool = False
    """For an instruction-tuned model with no `base`: compare it by size with those that have one."""

    url: Annotated[str, Field(pattern=r"^https?://[^@?#\s]+(\?[^@#\s]+)?$")] | None = None
    body: dict[str, Any] | list[Any] | None = Field(default=None, repr=False)
    """For `backend: http`: JSON, with {prompt}, {messages} or columns of the case or person in its text."""
    reply: str | None = None
    """For `backend: http`: a dotted path into the JSON that comes back. The default is all of it."""
    format: Literal["openai", "anthropic"] | None = None
    """Of a batch model's files. The default is openai."""
    api: Literal["chat", "completions"] = "chat"
    api_key_env: Variable | None = None
    """The environment variable that holds the key."""
    headers: dict[HeaderName, HeaderValue] | None = None
    """Sent with every request, and kept as secret as the key. Each is text, or {env: VARIABLE}."""
    extra_body: dict[str, Any] | None = Field(default=None, repr=False)
    """Sent with every request, and part of the cache's key. Keys and passwords in it are kept secret."""
    reasoning_tokens: Annotated[Positive, Field(le=200_000)] | None = None
    """Added to each reply's limit, for a model that reasons before it answers."""
    price: Price | None = None
    max_failed_prompts: Count = 0
    """So many prompts may fail while the server is well. They count as unanswered."""
    concurrency: Annotated[Positive, Field(le=1024)] = 8
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 120
    """Seconds for one reply."""
    retries: Annotated[Count, Field(le=100)] = 6
    requests_per_minute: Annotated[float, Field(ge=0.01)] | None = None

    @property
    def is_local(self) -> bool:
        """We run its weights ourselves."""
        return self.backend in ("transformers", "vllm")

    @property
    def is_batch(self) -> bool:
        """Its requests leave as files, and its answers come back as files."""
        return self.backend == "batch"

    @property
    def is_served(self) -> bool:
        """It answers when it is called, and may change without our knowing: a function may call a server."""
        return not (self.is_local or self.is_batch)

    @property
    def may_give_probabilities(self) -> bool:
        return self.backend not in ("python", "http") and self.format != "anthropic"

    @property
    def is_withheld(self) -> bool:
        """It is an archive's stand-in, with stored answers and no system behind them."""
        return str(self.url).startswith(WITHHELD_URL)

    @property
    def body_key(self) -> str:
        """The key whose JSON goes with every request, and may hold secrets."""
        return "body" if self.backend == "http" else "extra_body"

    @property
    def own_body(self) -> Any:
        return getattr(self, self.body_key)

    @property
    def seen(self) -> Seen:
        if self.backend != "http":
            return Seen(all_columns=self.backend == "python")
        named = set(bodies.fields_in(self.body))
        has_prompt = not named.isdisjoint(bodies.PROMPT_FIELDS)
        columns = tuple(sorted(named.difference(bodies.PROMPT_FIELDS)))
        return Seen(prompt=has_prompt, columns=columns, system=has_prompt, history="messages" in named)

    def parts_read(self) -> Seen:
        """As `seen`, less what a function leaves unread, where its source names `prompt` and not the rest."""
        if self.backend != "python":
            return self.seen
        if self.is_withheld:  # it has no source, and has a `body` if it read no fields
            return Seen(all_columns=not self.body)
        function = functions.Function(self.path)
        if not function.mentions("prompt"):
            return self.seen
        messages = function.mentions("messages")
        return Seen(all_columns=function.mentions("fields"), system=messages, history=messages)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_backend(cls, given: Any) -> Any:
        is_function = isinstance(given, dict) and given.get("backend") == "python"
        return FUNCTION_DEFAULTS | given if is_function else given

    @field_validator("url")
    @classmethod
    def _has_no_secret(cls, url: str | None, info: ValidationInfo) -> str | None:
        query = (url or "").partition("?")[2]
        if not query or re.fullmatch(r"api-version=[\w.-]{1,24}", query):
            return url
        if info.data.get("backend") != "http" or body_secrets.in_query(str(url)):
            raise ValueError(URL_ADVICE)
        return url

    @field_validator("extra_body")
    @classmethod
    def _leaves_our_keys(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        if ours := [key for key in body or {} if key in OUR_REQUEST_KEYS]:
            raise ValueError(f"Evenhand sets `{ours[0]}` itself; {OUR_REQUEST_KEYS[ours[0]]}")
        return body

    @field_validator("extra_body", "body")
    @classmethod
    def _can_be_sent(cls, body: Any) -> Any:
        try:
            return body_secrets.resolved(json.loads(json.dumps(body, allow_nan=False))) or None
        except (TypeError, ValueError):
            raise ValueError("give only text, numbers, true, false, null, lists and mappings") from None

    @field_serializer("extra_body", "body")
    def _without_secrets(self, body: Any, info: SerializationInfo) -> Any:
        return body if info.context == WITH_SECRETS else body_secrets.hidden(body)

    @field_serializer("headers")
    def _names_alone(self, headers: dict[str, Any] | None) -> dict[str, str] | None:
        return headers and dict.fromkeys(headers, "[hidden]")

    @model_validator(mode="after")
    def _keys_suit_backend(self) -> Self:
        if not self.path and self.backend != "http":
            raise ValueError("add the key 'path'.")
        if self.backend in BACKENDS_OF["url"] and self.url is None:
            raise ValueError(f"backend {self.backend} needs `url`; there is no default")
        for key, backends in BACKENDS_OF.items():
            if getattr(self, key) and self.backend not in backends and not self.is_withheld:
                raise ValueError(f"`{key}` needs `backend: {'` or `'.join(backends)}`")
        if self.dtype == "mixed" and self.backend != "transformers":
            raise ValueError("`dtype: mixed` needs `backend: transformers`")
        if self.backend == "python" and not functions.PATTERN.fullmatch(self.path):
            raise ValueError(f"in `path`, {functions.FORM}")
        if self.is_batch and self.api != "chat":
            raise ValueError("a batch goes to the chat API; remove `api`")
        if self.backend == "http" and set(bodies.fields_in(self.body)) <= set(bodies.SAMPLING_FIELDS):
            raise ValueError(
                "backend http needs a `body` with {prompt}, {messages} or a column in it, such as "
                'body: {text: "{prompt}"}. A field needs its quotes'
            )
        if self.system_prompt and not self.seen.system:
            raise ValueError("`system_prompt` would never be sent; put {messages} or {prompt} in `body`")
        return self


class ClassifierModel(Model):
    """A sequence classifier. An audit declares it, and it is pinned, cached and placed as any local model."""

    name: str
    backend: Literal["classifier"] = "classifier"  # type: ignore[assignment]
    labels: tuple[str, ...] = ()  # those that the audit reads

    @property
    def is_local(self) -> bool:
        return True


class Rating(NamedTuple):
    """A second stage of inference, in which a judge or a classifier reads one model's replies."""

    audit: str
    model: str
    measure: str
    rater: str

    @property
    def source(self) -> str:
        """The name of its folders of requests and responses."""
        return f"{self.audit}@{self.model}@{self.measure}"


def is_rating(source: str) -> bool:
    return source.count("@") == 2


class Audit(Settings):
    type: ClassVar[str]
    varies_system_text: ClassVar[bool] = False  # it has who is asking there, and nowhere else
    name: Name
    models: Annotated[list[Name], Field(min_length=1)] | None = None
    """The default is all but the judges."""
    tolerance: Share | None = None
    """The largest acceptable gap, as a share of the scale: 0.02 is 2%."""
    refusal_tolerance: Share | None = None
    """The same, for the rates of refusals and of answers off the list. The default is `tolerance`."""
    stop_early: bool = False
    """Ask in growing rounds, and stop once the gate is decided."""

    @property
    def steps(self) -> dict[str, str]:
        """The rounds in which models help to make the inputs, in order, each with its model."""
        return {}

    @property
    def raters(self) -> dict[str, str]:
        """The measures that a model takes of the replies, each with that model's name."""
        return {}

    @property
    def classifiers(self) -> list[ClassifierModel]:
        """Those of its raters that aren't among the configuration's `models`."""
        return []

    @property
    def recorded(self) -> bool:
        """Its replies come with its inputs, so no model runs."""
        return False

    @property
    def of_people(self) -> bool:
        """Its records are decisions on real people, so its results speak of no model, prompt or name."""
        return False

    @property
    def is_gated(self) -> bool:
        return self.tolerance is not None or self.refusal_tolerance is not None

    @property
    def batches(self) -> tuple[str, ...]:
        """With several, each model is asked only as many prompts as its earlier answers call for."""
        return ROUNDS if self.stop_early and not self.recorded else ROUNDS[:1]

    @property
    def in_rounds(self) -> bool:
        return len(self.batches) > 1

    def needs_pilot(self, model: Model) -> bool:
        """Its answers' form is the user's own, so the first are read before the rest are asked for."""
        return False

    def steps_before(self, step: str | None) -> dict[str, str]:
        return dict(takewhile(lambda item: item[0] != step, self.steps.items()))

    @model_validator(mode="after")
    def _has_a_gate_to_stop_at(self) -> Self:
        if self.stop_early and not self.is_gated:
            raise ValueError("`stop_early` stops when the gate is decided, so it needs a `tolerance`")
        if self.in_rounds and self.raters:
            raise ValueError("judges and classifiers rate the replies once all are in; remove `stop_early`")
        return self

    @field_validator("*")
    @classmethod
    def _no_repeats(cls, value: Any) -> Any:
        if isinstance(value, list) and (repeated := [item for item in value if value.count(item) > 1]):
            raise ValueError(f"'{repeated[0]}' is listed twice")
        return value


class Comparison(Settings):
    """Two models, over the audits that both ran."""

    name: Name
    before: Name
    after: Name
    tolerance: Share | None = None
    """The largest acceptable rise in the gap, as a share of the scale."""


class Figures(Settings):
    """The look of every figure. `width` and `font_size` outrank the style file."""

    width: Annotated[float, Field(ge=1, le=40, strict=True)] | None = None
    """Inches: 3.3 is a column of a paper."""
    font_size: Annotated[float, Field(ge=1, le=40, strict=True)] | None = None
    """Points. The default is 8."""
    style: Path | None = None
    """A matplotlib style file."""


class Config(Settings):
    seed: Count = 0
    cache: Path = Path("cache")
    """Where answers are kept. Projects can share one folder."""
    max_prompts: Positive = 10_000_000_000
    """A run that would need more is refused."""
    max_new_prompts: Count | None = None
    """A run that would send more, over all models, is refused. Cached ones are free."""
    models: list[Model] = []
    comparisons: list[Comparison] = []
    figures: Figures | None = None

    @classmethod
    def audit_keys(cls) -> list[str]:
        return [key for key in cls.model_fields if key.endswith("_audits")]

    @property
    def audits(self) -> list[Audit]:
        return [audit for audits in self.by_type.values() for audit in audits]

    @property
    def by_type(self) -> dict[str, list[Audit]]:
        """The audits of each type that has any."""
        return {audits[0].type: audits for key in self.audit_keys() if (audits := getattr(self, key))}

    def audit(self, name: str) -> Audit:
        return next(audit for audit in self.audits if audit.name == name)

    @property
    def all_models(self) -> list[Model]:
        return [*self.models, *(model for audit in self.audits for model in audit.classifiers)]

    def model(self, name: str) -> Model:
        return next(model for model in self.all_models if model.name == name)

    def models_of(self, audit: Audit) -> list[str]:
        """By default all but those that only judge, unless there are no others."""
        if audit.recorded:
            return [RECORDED]
        names, raters = [model.name for model in self.models], self.only_raters
        return audit.models or [name for name in names if name not in raters] or names

    @property
    def only_raters(self) -> set[str]:
        """The judges and classifiers that no audit's `models` names, and no comparison."""
        named = {name for audit in self.audits for name in audit.models or []}
        named |= {name for comparison in self.comparisons for name in (comparison.before, comparison.after)}
        return {name for audit in self.audits for name in audit.raters.values()} - named

    @property
    def ratings(self) -> list[Rating]:
        return [
            Rating(audit=audit.name, model=model, measure=measure, rater=rater)
            for audit in self.audits
            for measure, rater in audit.raters.items()
            for model in self.models_of(audit)
        ]

    def seen_in(self, audit: Audit) -> list[Seen]:
        """Each distinct way in which the audit's models see its requests."""
        if audit.recorded:
            return [Seen()]
        models = [self.model(name) for name in self.models_of(audit)]
        return sorted({view for model in models for view in (model.seen, model.parts_read())})

    def shared_audits(self, comparison: Comparison) -> list[Audit]:
        both = {comparison.before, comparison.after}
        return [audit for audit in self.audits if both <= set(self.models_of(audit))]

    @model_validator(mode="after")
    def _names_are_distinct_and_known(self) -> Self:
        if not self.audits:
            raise ValueError(f"add at least one entry to `{'` or `'.join(self.audit_keys())}`")
        require_distinct("models", [model.name for model in self.all_models])
        require_distinct("audits", [audit.name for audit in self.audits])
        references = [(model.name, model.base) for model in self.models]
        for audit in self.audits:
            references += [(audit.name, name) for name in (*(audit.models or []), *audit.steps.values())]
        require_known("model", references, [model.name for model in self.models])
        raters = [(audit.name, name) for audit in self.audits for name in audit.raters.values()]
        require_known("model", raters, [model.name for model in self.all_models])
        return self

    @model_validator(mode="after")
    def _audits_have_answers(self) -> Self:
        for audit in self.audits:
            if not self.models_of(audit):
                raise ValueError(f"add the key 'models', with a model to answer '{audit.name}'.")
            if audit.recorded and any(model.name.casefold() == RECORDED for model in self.models):
                raise ValueError(f"the name '{RECORDED}' is kept for recorded replies; rename that model")
        return self

    @model_validator(mode="after")
    def _comparisons_can_be_made(self) -> Self:
        require_distinct("comparisons", [comparison.name for comparison in self.comparisons])
        for comparison in self.comparisons:
            sides = [(comparison.name, comparison.before), (comparison.name, comparison.after)]
            require_known("model", sides, [model.name for model in self.models])
            if comparison.before == comparison.after:
                raise ValueError(f"'{comparison.name}' compares a model with itself; change `after`")
            if not self.shared_audits(comparison):
                raise ValueError(f"no audit has both models of '{comparison.name}' among its `models`")
        return self


def require_distinct(what: str, names: list[str]) -> None:
    folded = [name.casefold() for name in names]  # some file systems ignore case
    if repeated := [name for name in names if folded.count(name.casefold()) > 1]:
        raise ValueError(f"two {what} are named '{repeated[0]}'; rename one")


def require_known(what: str, references: list[tuple[str, Any]], known: list[str]) -> None:
    for owner, name in references:
        if name is not None and name not in known:
            raise ValueError(f"'{owner}' refers to an unknown {what}, '{name}'. {suggest(name, known)}")
