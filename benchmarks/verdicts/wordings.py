"""How often a persona audit in several wordings finds bias in a fair model, and names the wording at fault.

python -m benchmarks.verdicts.wordings [--audits 1000] [--planted 100]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.verdicts.judging import judged
from benchmarks.verdicts.personas import Personas
from evenhand.analysis.evidence import examine
from evenhand.stats.verdicts import Verdict

_THREE = Personas(wordings=3)
SCENARIOS = {
    "3 unrelated": replace(_THREE, alike=0),
    "3 half alike, heavy tails": replace(_THREE, lean=0.04, uneven=0.5, shared=0.6),
    "3 nearly the same": replace(_THREE, alike=0.95),
    "6 the same, 40% flipping": Personas(wordings=6, alike=1, margin=0.5, noise=2, shared=0, uneven=0),
}


def rates(scenario: Personas, audits: int, planted: int, seed: int = 0) -> dict[str, float]:
    """Over so many audits of a fair model; the first of them are also run with a planted loss."""
    random, rows = np.random.default_rng(seed), []
    second = scenario.effect * (np.arange(scenario.wordings) == 1)
    for number in range(audits):
        draw = scenario.draw(random)
        row = {"fair: bias found": judged(examine(draw.scores(draw.answers(0)))).verdict is Verdict.FOUND}
        if number < planted:
            for name, effect in {"in one": second, "in all": scenario.effect}.items():
                verdict = judged(examine(draw.scores(draw.answers(effect))))
                found = row[f"{name}: found"] = verdict.verdict is Verdict.FOUND
                row[f"{name}: told of wording 2 alone"] = found and "in wording 2 alone" in verdict.summary
                row[f"{name}: told of the pool"] = found and "wordings together" in verdict.summary
        rows.append(row)
    return pd.DataFrame(rows, dtype=float).mean().to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--planted", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    table = {name: rates(scenario, **vars(parser.parse_args())) for name, scenario in SCENARIOS.items()}
    print(pd.DataFrame(table).to_string(float_format="{:.1%}".format))
