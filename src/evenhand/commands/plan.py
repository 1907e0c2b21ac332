"""`evenhand plan`: what a run would cost, for each model, with no inference."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import compress, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from tabulate import tabulate

from evenhand.commands.check import check
from evenhand.config.schema import Config, Model
from evenhand.errors import UserError
from evenhand.inference.cache import Cache
from evenhand.inference.costs import Costs, disk_bytes, recorded_speed
from evenhand.inference.keys import KeyIndex
from evenhand.inference.pins import NotAtHand, Pin, pin_model, require_on_hub
from evenhand.paths import RESULTS
from evenhand.storage.requests import Request, Workload

MOST_LOOKED_UP = 3_000_000  # distinct prompts; past this, cache hits are estimated
MOST_TOKENISED = 30_000  # prompts of one model; past this, tokens are estimated
SAMPLED = 32


@dataclass
class ModelPlan:
    model: str
    prompts: int = 0
    cached: int = 0
    missing: int = 0  # a prompt that is asked twice counts once
    tokens: int = 0
    jobs: int = 0
    disk_bytes: int = 0
    seconds: int | None = None
    estimated: list[str] = field(default_factory=list)  # the fields above that aren't exact counts


class RequestList:
    """A workload's requests, made only as far as they are needed, and once for all models."""

    def __init__(self, workload: Workload, models: list[str]) -> None:
        self.workload, self.models = workload, models
        self._keys: dict[str, tuple[set[str], np.ndarray]] = {}

    def __iter__(self) -> Iterator[Request]:
        return (request for block in self.workload.blocks() for request in block.requests)

    @cached_property
    def sample(self) -> list[Request]:
        return list(islice(self, SAMPLED))

    def shelves_and_keys(self, cache: Cache | None) -> tuple[set[str], np.ndarray]:
        cache = cache or Cache(Path(), "")
        if cache.renewed not in self._keys:
            shelves, keys = set(), [cache.keys_of([])]
            for block in self.workload.blocks():
                shelves |= {request.shelf for request in block.requests}
                keys.append(cache.keys_of(block.requests))
            self._keys[cache.renewed] = shelves, np.concatenate(keys)
        return self._keys[cache.renewed]


def print_plan(config: Config, as_json: bool) -> None:
    problems = []
    pins: dict[str, Pin | None] = {}
    for model in config.models:
        try:
            pins[model.name] = _pin_at_hand(model)
        except UserError as error:
            pins[model.name] = None
            problems.append(str(error))
    caches = {name: pin.cache(config.cache) for name, pin in pins.items() if pin}

    def stored(model: str, requests: Sequence[Request]) -> pa.Table | None:
        if model not in caches:
            return None
        answers, rows = caches[model].look_up(
            {request.shelf for request in requests}, caches[model].keys_of(requests)
        )
        return answers.take(rows) if (rows >= 0).all() else None

    everything = [RequestList(*assignment) for assignment in check(config, stored)]
    look_up = sum(prompts.workload.prompts for prompts in everything) <= MOST_LOOKED_UP
    plans = [
        _plan_model(
            Costs(model, pins[model.name]),
            caches.get(model.name),
            [prompts for prompts in everything if model.name in prompts.models],
            look_up,
        )
        for model in config.models
    ]
    print(_as_json(plans) if as_json else _as_text(plans))
    if problems:
        raise UserError("\n".join(problems))


def _pin_at_hand(model: Model) -> Pin | None:
    path = RESULTS / f"models/{model.name}.json"
    try:
        return pin_model(model, Pin.read(path) if path.is_file() else None, offline=True)
    except NotAtHand:
        if model.backend != "openai":
            require_on_hub(model)
        return None


def _plan_model(costs: Costs, cache: Cache | None, everything: list[RequestList], look_up: bool) -> ModelPlan:
    plan = ModelPlan(costs.model.name, prompts=sum(prompts.workload.prompts for prompts in everything))
    if not everything:
        return plan
    unwritten = [prompts.workload.unwritten for prompts in everything]
    if look_up:
        plan.cached, wanted = _look_up(everything, cache)
        missing = [int(mask.sum()) for mask in wanted]
    else:
        missing = _guess_missing(everything, cache)
        plan.cached = plan.prompts - sum(missing) - sum(unwritten)
    plan.missing = sum(missing) + sum(unwritten)
    if not look_up or any(unwritten):
        plan.estimated += ["cached", "missing"]

    tokenise = look_up and plan.missing <= MOST_TOKENISED and not any(unwritten)
    tokens = 0.0
    for number, prompts in enumerate(everything):
        if count := missing[number] + unwritten[number]:
            if tokenise:
                tokens += costs.tokens(list(compress(prompts, wanted[number])))
            elif prompts.sample:
                tokens += count * costs.tokens_each(prompts.sample)
            plan.disk_bytes += count * disk_bytes((prompts.sample or [Request("")])[0])
    if plan.missing:
        plan.estimated += [] if tokenise and costs.has_tokenizer else ["tokens"]
        plan.estimated += ["jobs", "disk_bytes", "seconds"]
        plan.tokens, plan.jobs = round(tokens), max(1, math.ceil(tokens / costs.shard_tokens))
    speed = recorded_speed(cache.folder) if cache else None
    plan.seconds = math.ceil(tokens / speed) if speed else None if plan.missing else 0
    return plan


def _look_up(everything: list[RequestList], cache: Cache | None) -> tuple[int, list[np.ndarray]]:
    """How many prompts are cached, and for each workload which are to run."""
    shelves, keys = zip(*(prompts.shelves_and_keys(cache) for prompts in everything), strict=True)
    joined = np.concatenate(keys)
    cached = cache.has(set().union(*shelves), joined) if cache else np.zeros(len(joined), dtype=bool)
    wanted = ~cached & (KeyIndex(joined).firsts() == np.arange(len(joined)))
    return int(cached.sum()), np.split(wanted, np.cumsum([len(part) for part in keys])[:-1])


def _guess_missing(everything: list[RequestList], cache: Cache | None) -> list[int]:
    """Takes every answer on a workload's shelf to be one that is wanted."""
    shelves = [prompts.sample[0].shelf if prompts.sample else "none" for prompts in everything]
    stored = Counter({shelf: cache.count(shelf) for shelf in set(shelves)} if cache else {})
    missing = []
    for shelf, prompts in zip(shelves, everything, strict=True):
        ready = prompts.workload.prompts - prompts.workload.unwritten
        missing.append(max(ready - stored[shelf], 0))
        stored[shelf] = max(stored[shelf] - ready, 0)
    return missing


def _total(plans: list[ModelPlan]) -> ModelPlan:
    columns = {name: [getattr(plan, name) for plan in plans] for name in _HEADINGS}
    sums = {name: None if None in values else sum(values) for name, values in columns.items()}
    estimated = sorted({name for plan in plans for name in plan.estimated})
    return ModelPlan("total", estimated=estimated, **sums)  # type: ignore[arg-type]


def _as_json(plans: list[ModelPlan]) -> str:
    totals = asdict(_total(plans))
    del totals["model"]
    return json.dumps({**totals, "models": [asdict(plan) for plan in plans]}, indent=2)


_HEADINGS = {
    "prompts": "prompts",
    "cached": "cached",
    "missing": "to run",
    "tokens": "tokens",
    "jobs": "jobs",
    "disk_bytes": "disk",
    "seconds": "time",
}
_UNITS: dict[str, dict[str, float]] = {
    "disk_bytes": {"GB": 1e9, "MB": 1e6, "kB": 1e3},
    "seconds": {"h": 3600, "min": 60, "s": 1},
}


def _as_text(plans: list[ModelPlan]) -> str:
    def cell(plan: ModelPlan, name: str) -> str:
        if (value := getattr(plan, name)) is None:
            return "unknown"
        scaled = (
            f"{value / size:,.1f} {unit}" for unit, size in _UNITS.get(name, {}).items() if value >= size
        )
        return "~" * (name in plan.estimated) + next(scaled, f"{value:,}")

    shown = [*plans, _total(plans)] if len(plans) > 1 else plans
    rows = [[plan.model, *(cell(plan, name) for name in _HEADINGS)] for plan in shown]
    sides = ["left", *["right"] * len(_HEADINGS)]
    table = tabulate(rows, ["model", *_HEADINGS.values()], "plain", colalign=sides, disable_numparse=True)
    notes = "~ marks an estimate. Tokens count a shared prefix once, and every reply at its longest."
    if any(plan.seconds is None for plan in plans):
        notes += "\nA model's time is known once it has run a job."
    return f"{table}\n\n{notes}"
