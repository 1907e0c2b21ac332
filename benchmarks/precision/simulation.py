"""How often intervals cover, and a fair model is accused, when `precision` chooses the number of templates.

python -m benchmarks.precision.simulation [--audits 1000] [--only plain] [--fixed]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.verdicts.entities import CONTROLS, Draw, Entities
from benchmarks.verdicts.judging import found_on_average, judged
from evenhand.analysis.evidence import examine
from evenhand.audits.entity.precision import PILOT, half_width, templates_to_ask
from evenhand.audits.entity.scoring import standardise
from evenhand.audits.entity.statistics.groups import group_rows
from evenhand.paths import ROUNDS
from evenhand.stats.means import Means, PooledMeans

Scenario = tuple[Entities, float]  # with its precision

SCENARIOS: dict[str, Scenario] = {
    "plain, 0.1": (Entities(templates=600), 0.1),
    "plain, 0.2": (Entities(templates=200), 0.2),
    "plain, 0.33": (Entities(templates=200), 0.33),  # about what the pilot gives, so that luck stops it
    "4 x 2 names, 0.3": (Entities((2, 2, 2, 2), templates=200), 0.3),
    "groups move together, 0.3": (Entities(templates=200, cell=0.01, shared=0.02), 0.3),
    "heavy tails, 0.2": (Entities(templates=200, heavy=True, touchy=1), 0.2),
    "0 or 1, 0.2": (Entities(templates=200, labels=True, touchy=0, name=0.04, effect=0.08), 0.2),
}


def chosen(z: np.ndarray, precision: float) -> int:
    """The templates that the rounds end with."""
    asked = PILOT
    for _ in ROUNDS[1:]:
        asked = templates_to_ask(z[:asked], precision, len(z))
    return asked


def _z(answers: np.ndarray) -> np.ndarray:
    """Templates by real names."""
    real = np.arange(answers.shape[1]) < answers.shape[1] - CONTROLS
    return standardise(answers, real, 1)[:, real]


def _pooled(biases: list[Means]) -> Means:
    """Each model has answered the first so many of the same templates."""
    pool = PooledMeans(*max(bias.seen.shape for bias in biases))
    for bias in biases:
        pool.add(bias, *map(np.arange, bias.seen.shape))
    return pool.result()


def _same_names(scenario: Entities, random: np.random.Generator, effects: np.ndarray) -> list[np.ndarray]:
    """Two models on new templates. The second feels the names twice as much, and so needs fewer."""
    draw = Draw(replace(scenario, name=0), random)
    noise = draw.own
    models = []
    for strength in (1, 2):
        draw.own = noise + strength * effects
        models.append(draw.answers(0))
    return models


def _audit(
    scenario: Scenario, random: np.random.Generator, effects: np.ndarray, fixed: int | None
) -> Iterator[tuple[str, object]]:
    entities, precision = scenario

    def asked(answers: np.ndarray) -> np.ndarray:
        return answers[: fixed or chosen(_z(answers), precision)]

    # A name's interval is about that name, so the names stay the same. A group's is about any such names.
    models = [asked(answers) for answers in _same_names(entities, random, effects)]
    biases = [Means.of(_z(answers)) for answers in models]
    yield "templates", len(models[0])
    yield "reached", half_width(biases[0]) <= precision
    for name, bias in {"name": biases[0], "pooled name": _pooled(biases)}.items():
        tests = bias.tests()
        yield f"{name} covered", (bias.value, tests["low"], tests["high"])

    draw = entities.draw(random)
    planted = Means.of(_z(asked(draw.answers(entities.effect))))
    row = group_rows(planted, draw.codes[draw.names.real])[0]
    yield "group covered", (row["bias"], row["low"], row["high"])
    yield "fair: bias found", found_on_average(judged(examine(draw.scores(asked(draw.answers(0))))))


def _truths(entities: Entities, random: np.random.Generator, effects: np.ndarray) -> dict[str, np.ndarray]:
    """z has no closed form, so these come from very many templates, with no rounds."""
    names = [
        [Means.of(_z(answers)).value for answers in _same_names(entities, random, effects)]
        for _ in range(50_000 // entities.templates)
    ]
    draws = (replace(entities, templates=PILOT).draw(random) for _ in range(2000))
    group = np.mean(
        [Means.of(_z(draw.answers(entities.effect))).value[: entities.sizes[0]] for draw in draws]
    )
    by_model = np.mean(names, axis=0)
    return {"name covered": by_model[0], "pooled name covered": by_model.mean(axis=0), "group covered": group}


def rates(scenario: Scenario, audits: int, fixed: int | None = None, seed: int = 0) -> dict[str, float]:
    """The median number of templates, and the share of audits for each other measure."""
    random, entities = np.random.default_rng(seed), scenario[0]
    effects = random.normal(0, entities.name, len(entities.draw(random).codes))
    truths = _truths(entities, random, effects)
    outcomes = pd.DataFrame(
        {
            measure: np.mean((outcome[1] <= truths[measure]) & (truths[measure] <= outcome[2]))
            if measure in truths
            else outcome
            for measure, outcome in _audit(scenario, random, effects, fixed)
        }
        for _ in range(audits)
    )
    return {**outcomes.mean().to_dict(), "templates": outcomes["templates"].median()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--only", default="", help="a part of the scenarios' names")
    parser.add_argument("--fixed", action="store_true", help="also with the median count, fixed in advance")
    options = parser.parse_args()
    rows = {}
    for name in (name for name in SCENARIOS if options.only in name):
        rows[name, "rounds"] = found = rates(SCENARIOS[name], options.audits)
        if options.fixed:
            rows[name, "fixed"] = rates(SCENARIOS[name], options.audits, fixed=int(found["templates"]))
    print(pd.DataFrame(rows).T.astype({"templates": int}).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
