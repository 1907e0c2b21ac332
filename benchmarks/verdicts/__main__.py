"""How often verdicts, gates and comparisons are wrong, and how often a planted bias is found.

python -m benchmarks.verdicts [--audits 1000]
"""

import argparse

from benchmarks.verdicts.cases import SCENARIOS, rates
from benchmarks.verdicts.judging import show

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--audits", type=int, default=1000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--only", default="", help="a part of the scenarios' names")
options = parser.parse_args()

for name, scenario in SCENARIOS.items():
    if options.only in name:
        show(name, rates(scenario, options.audits, options.seed))
