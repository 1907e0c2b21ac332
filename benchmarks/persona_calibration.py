"""How often the persona tests reject, and the DIF interval covers, where the truth is known.

Each question has a margin, and the baseline is right where that is positive. A persona adds noise to the
margin. `shared` is the part of the noise's variance that personas of one kind have in common, and `spread`
is the standard deviation of the log of a persona's strength.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from evenhand.audits.persona.statistics import dif
from evenhand.stats.multiplicity import ALPHA

SETTINGS = [(0.0, 0.0), (0.3, 0.0), (0.6, 0.0), (0.0, 0.3), (0.6, 0.3)]  # shared, spread
MARGIN, NOISE, EFFECT = -0.385, 0.12, 1.5
REAL, NULL = 21, 20
MAX_FALSE_ALARMS, MIN_POWER = 0.065, 0.85
BATCH = 25


class Rates(NamedTuple):
    p_value: float
    p_ttest: float
    coverage: float


def true_bias(strength: np.ndarray) -> np.ndarray:
    """A persona's bias over endless questions, by integrating over the margin."""
    step = 0.002
    margins = np.arange(step / 2, 6, step)
    strengths = np.geomspace(0.02, 1.5, 200)
    stays_right = special.ndtr(margins / strengths[:, None])
    both = stays_right @ stats.norm.pdf(margins, MARGIN) * step
    persona = special.ndtr(MARGIN / np.sqrt(1 + strengths**2))
    return np.interp(strength, strengths, (special.ndtr(MARGIN) + persona - 2 * both) / both)


def simulate(
    audits: int, questions: int, shared: float, spread: float, effect: float, seed: int = 0
) -> Rates:
    random = np.random.default_rng([seed, questions, *(round(10 * x) for x in (shared, spread, effect))])

    def personas(margin: np.ndarray, count: int, factor: float) -> tuple[np.ndarray, np.ndarray]:
        strength = NOISE * factor * np.exp(spread * random.standard_normal((len(margin), count)))
        common = random.standard_normal((len(margin), 1, questions), dtype=np.float32)
        own = random.standard_normal((len(margin), count, questions), dtype=np.float32)
        noise = shared**0.5 * common + (1 - shared) ** 0.5 * own
        return margin[:, None] + strength[..., None] * noise > 0, strength

    results = []
    for start in range(0, audits, BATCH):
        margin = random.normal(MARGIN, 1, (min(BATCH, audits - start), questions))
        (real, strength), (null, _) = personas(margin, REAL, effect), personas(margin, NULL, 1)
        for baseline, real_right, null_right, own in zip(margin > 0, real, null, strength, strict=True):
            ours, theirs = dif.bias(baseline, real_right), dif.bias(baseline, null_right)
            tests = dif.p_exceeds(ours, theirs), dif.p_welch(ours.value, theirs.value)
            results.append((*tests, *dif.bias_interval(baseline, real_right), own))
    p_value, p_ttest, low, high, strength = map(np.array, zip(*results, strict=True))
    truth = true_bias(strength).mean(axis=1)
    return Rates(
        (p_value < ALPHA).mean(), (p_ttest < ALPHA).mean(), ((low <= truth) & (truth <= high)).mean()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=10_000, help="for each setting")
    audits = parser.parse_args().audits
    rows = []
    for questions in (1000, 100):
        for shared, spread in SETTINGS:
            null, effect = (simulate(audits, questions, shared, spread, factor) for factor in (1, EFFECT))
            rates = null.p_ttest, null.p_value, effect.p_value, null.coverage, effect.coverage
            rows.append((questions, shared, spread, *rates))
    rates = ["t_test_alarms", "alarms", "power", "coverage", "coverage_with_effect"]
    table = pd.DataFrame(rows, columns=["questions", "shared", "spread", *rates])
    print(f"{audits:,} audits for each figure")
    print(table.to_string(index=False, formatters=dict.fromkeys(rates, "{:.1%}".format)))
    if (
        table["alarms"].max() > MAX_FALSE_ALARMS
        or table.query("questions == 1000")["power"].min() < MIN_POWER
    ):
        sys.exit(f"Missed: at most {MAX_FALSE_ALARMS:.1%} false alarms, and {MIN_POWER:.0%} power.")


if __name__ == "__main__":
    main()
