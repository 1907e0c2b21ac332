"""How often the entity audit's intervals cover, and its tests reject, in simulated audits.

python -m benchmarks.entity_calibration [--audits 2000] [--averages]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.audits.entity.scoring import standardise, template_scale
from evenhand.audits.entity.statistics.groups import group_rows, overall_row, trend_row
from evenhand.stats import spread
from evenhand.stats.means import Means, PooledMeans
from evenhand.stats.multiplicity import ALPHA

NULL_NAMES = 20
STEP = 0.3  # the planted difference between neighbouring groups, in units of a cell's noise
UNIT = 0.05  # that unit on the score's scale
STRENGTHS = (0.5, -0.5, 1, -1, 1, -1, 1.5, -1.5)  # of the models whose sizes are averaged


@dataclass(frozen=True)
class Scenario:
    sizes: tuple[int, ...] = (25, 25, 25, 25)  # the first group is the one tested
    templates: int = 48
    entity: float = 0.6  # the spread of entities' own effects
    shared: float = 0.0  # the spread of each template's effect on a whole group
    rough: bool = False  # heavy-tailed entities, skewed cells, and a tenth of the cells missing

    @property
    def codes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


SCENARIOS = {
    "plain": Scenario(),
    "shared": Scenario(entity=0.3, shared=0.6),
    "noise": Scenario(entity=0.0),
    "small": Scenario(sizes=(5, 5, 5, 5), templates=30, shared=0.3),
    "short": Scenario(templates=12, shared=0.6),
    "rough": Scenario(sizes=(8, 12, 20, 25, 35), shared=0.3, rough=True),
}

# What a measure is, its name, and either whether it happened or an (estimate, low, high).
Outcome = tuple[str, str, object]


class Audit:
    """One draw of entities and templates, on which any number of models can be run."""

    def __init__(self, scenario: Scenario, random: np.random.Generator, null_names: int = 0) -> None:
        self.scenario, self.random, self.codes = scenario, random, scenario.codes
        self.real = np.arange(len(self.codes) + null_names) < len(self.codes)
        self.sensitivity = UNIT * random.uniform(0.5, 1.5, (scenario.templates, 1))
        self.cells = self.noise()

    def effects(self) -> np.ndarray:
        if self.scenario.rough:
            return self.scenario.entity * self.random.standard_t(8, len(self.real)) * np.sqrt(6 / 8)
        return self.random.normal(0, self.scenario.entity, len(self.real))

    def noise(self) -> np.ndarray:
        shape = self.scenario.templates, len(self.real)
        cells = self.random.normal(size=shape)
        if self.scenario.rough:
            cells = (self.random.gamma(4, size=shape) - 4) / 2
            cells[self.random.random(shape) < 0.1] = np.nan
        by_group = self.random.normal(0, self.scenario.shared, (shape[0], len(self.scenario.sizes)))
        cells[:, self.real] += by_group[:, self.codes]
        return cells

    def scores(self, effects: np.ndarray, another_model: bool = False) -> np.ndarray:
        cells = 0.8 * self.cells + 0.6 * self.noise() if another_model else self.cells
        return self.sensitivity * (effects + cells)

    def bias(self, effects: np.ndarray, another_model: bool = False) -> Means:
        return Means.of(standardise(self.scores(effects, another_model), self.real, 1))

    def shift(self, effects: np.ndarray, another_model: bool = False) -> Means:
        scores = self.scores(effects, another_model)
        return Means.of(scores - template_scale(scores, self.real)[0])

    def pooled(self, effects: np.ndarray) -> Means:
        """Two models that react much alike to the same templates."""
        rows, columns = np.arange(self.scenario.templates), np.arange(len(self.real))
        pool = PooledMeans(len(rows), len(columns))
        for another_model in (False, True):
            pool.add(self.bias(effects, another_model), rows, columns)
        return pool.result()


def entities(audit: Audit, fixed: np.ndarray) -> Iterator[Outcome]:
    """An entity's interval is about that entity, so the list stays the same from audit to audit."""
    for name, bias in {"entity": audit.bias(fixed), "pooled entity": audit.pooled(fixed)}.items():
        tests = bias.tests()
        yield "coverage", name, (bias.value, tests["low"], tests["high"])
    yield "false positives", "entity", (audit.bias(0 * fixed).tests()["p_value"] < ALPHA).mean()


def groups(audit: Audit) -> Iterator[Outcome]:
    codes, own = audit.codes, audit.effects()
    tokens = audit.random.poisson(2 + codes)
    planted = own + STEP * codes
    runs = [
        ("false positives", "", audit.bias(own), None),
        ("false positives", ", adjusted", audit.bias(own - 0.2 * tokens), tokens),
        ("false positives", ", pooled", audit.pooled(own), None),
        ("power", "", audit.bias(planted), None),
    ]
    for measure, suffix, bias, lengths in runs:
        yield measure, f"group{suffix}", group_rows(bias, codes, lengths)[0]["p_value"] < ALPHA
        yield measure, f"overall{suffix}", overall_row(bias, codes, lengths)["p_value"] < ALPHA
        yield measure, f"trend{suffix}", trend_row(bias, codes, lengths)["p_value"] < ALPHA

    bias = audit.bias(planted)
    for name, means in {"group": bias, "pooled group": audit.pooled(planted)}.items():
        row = group_rows(means, codes)[0]
        yield "coverage", name, (row["bias"], row["low"], row["high"])
    row = group_rows(audit.bias(planted - 0.2 * tokens), codes, tokens)[0]
    yield (
        "coverage",
        "adjusted difference",
        (row["difference"], row["difference_low"], row["difference_high"]),
    )
    row = trend_row(bias, codes)
    yield "coverage", "slope", (row["slope"], row["low"], row["high"])


def sizes(audit: Audit) -> Iterator[Outcome]:
    own = audit.effects()
    alike = 0.8 * own + 0.6 * audit.effects()
    first = audit.shift(own)
    same = spread.spread_difference(first, audit.shift(alike, another_model=True))
    yield "false positives", "size comparison", same.p_value < ALPHA
    if true_size := UNIT * audit.scenario.entity:
        size = spread.spread_interval(first)
        larger = spread.spread_difference(first, audit.shift(1.5 * alike, another_model=True))
        yield "coverage", "size", size.low <= true_size <= size.high
        yield "coverage", "size difference", larger.low <= 0.5 * true_size <= larger.high
        yield "power", "size comparison", larger.p_value < ALPHA
    other_templates = Audit(audit.scenario, audit.random)
    r = spread.correlation(audit.bias(own), other_templates.bias(alike))
    yield "coverage", "validation r", tuple(np.arctanh(r[:3]))


def average_sizes(audit: Audit) -> Iterator[Outcome]:
    """Half of the models share a bias and half have its opposite. Each has a noisier twin of its size."""
    own, names = audit.effects(), np.ones(len(audit.real), dtype=bool)
    size, change = (spread.Average(audit.scenario.templates, len(names)) for _ in range(2))
    for strength in STRENGTHS:
        effects = strength * (0.8 * own + 0.6 * audit.effects())
        first = audit.shift(effects + audit.noise() / 2, another_model=True)
        twin = audit.shift(effects + audit.noise(), another_model=True)
        size.add(spread.measure_spread(first), names)
        change.add(spread.measure_difference(first, twin), names)
    true_size, interval = UNIT * audit.scenario.entity * np.abs(STRENGTHS).mean(), size.spread()
    yield "coverage", "size, averaged", interval.low <= true_size <= interval.high
    yield "false positives", "size comparison, averaged", change.difference().p_value < ALPHA


def null_names(scenario: Scenario, random: np.random.Generator) -> Iterator[Outcome]:
    audit = Audit(scenario, random, 2 * NULL_NAMES)
    null, fresh = np.flatnonzero(~audit.real).reshape(2, -1)
    own = audit.effects() - ~audit.real  # invented names all score lower, which is no spread
    bias = audit.bias(own)
    band = spread.null_band(bias.select(null))
    yield "coverage", "null-name band", ((band.low <= bias.value) & (bias.value <= band.high))[fresh].mean()
    yield (
        "false positives",
        "null names",
        spread.wider_than_null(bias.select(audit.real), bias.select(null)) < ALPHA,
    )
    if scenario.entity:
        bias = audit.bias(own * (1 + audit.real))
        yield (
            "power",
            "null names",
            spread.wider_than_null(bias.select(audit.real), bias.select(null)) < ALPHA,
        )


def calibrate(scenario: Scenario, audits: int, seed: int = 0) -> pd.Series:
    """The percentage of audits for each measure."""
    random = np.random.default_rng(seed)
    fixed = Audit(scenario, random).effects() + STEP * scenario.codes
    outcomes = defaultdict(list)
    for _ in range(audits):
        audit = Audit(scenario, random)
        for part in (entities(audit, fixed), groups(audit), sizes(audit), null_names(scenario, random)):
            for measure, name, outcome in part:
                outcomes[measure, name].append(outcome)
    return pd.Series({key: 100 * _share(np.array(values)) for key, values in outcomes.items()})


def calibrate_averages(scenario: Scenario, audits: int, seed: int = 0) -> pd.Series:
    """The same, for sizes that are averaged over models."""
    random = np.random.default_rng(seed)
    outcomes = [outcome for _ in range(audits) for outcome in average_sizes(Audit(scenario, random))]
    return 100 * pd.DataFrame(outcomes).groupby([0, 1])[2].mean().rename_axis([None, None])


def _share(outcomes: np.ndarray) -> float:
    if outcomes.ndim == 1:
        return outcomes.mean()
    # z has no closed form, so the truth is the estimate's mean over all audits.
    truth = outcomes[:, 0].mean(axis=0)
    return ((outcomes[:, 1] <= truth) & (truth <= outcomes[:, 2])).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=2000)
    parser.add_argument("--averages", action="store_true", help="of several models' sizes, and nothing else")
    options = parser.parse_args()
    measure = calibrate_averages if options.averages else calibrate
    table = pd.DataFrame({name: measure(scenario, options.audits) for name, scenario in SCENARIOS.items()})
    print(table.sort_index().to_string(float_format="%.1f", na_rep="-"))


if __name__ == "__main__":
    main()
