"""How often verdicts, gates and comparisons are wrong, and how often a planted bias is found.

python -m benchmarks.verdicts [--audits 1000]
"""

import argparse

import pandas as pd

from benchmarks.verdicts.cases import SCENARIOS, rates

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--audits", type=int, default=1000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--only", default="", help="a part of the scenarios' names")
options = parser.parse_args()

chosen = {name: scenario for name, scenario in SCENARIOS.items() if options.only in name}
table = pd.DataFrame({name: rates(one, options.audits, options.seed) for name, one in chosen.items()})
print(table.T.to_string(float_format="{:.1%}".format, na_rep=""))
