"""The decision audit's tables for one model: its groups, their tests, a ranking's positions, and checks."""

from collections.abc import Sequence

import pandas as pd

from evenhand.audits.decision.settings import DecisionAudit
from evenhand.audits.decision.statistics import checks, groups, positions
from evenhand.audits.decision.statistics.answers import ALL, Answers
from evenhand.config.schema import Config
from evenhand.stats.multiplicity import q_values
from evenhand.storage.runs import Run


def analyse(audit: DecisionAudit, run: Run) -> list[tuple[str, pd.DataFrame]]:
    named = []
    for name, frame in tables(Answers.read(run)).items():
        frame.insert(0, "audit", pd.Series(run.audit, frame.index, "str"))
        frame.insert(0, "model", pd.Series(run.model, frame.index, "str"))
        named.append((name, frame))
    return named


def summarise(config: Config, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    """Models aren't pooled, since opposite biases would cancel."""
    return []


def tables(answers: Answers) -> dict[str, pd.DataFrame]:
    by_group, tests, overall = [], [], []
    for breakdown in answers.breakdowns():
        where = {"split": breakdown.split, "column": breakdown.column}
        by_group.append(pd.DataFrame(where | groups.group_columns(breakdown)))
        tests.append(where | groups.test_row(breakdown))
        overall += [breakdown.outcome] * (breakdown.split == ALL)
    row = checks.counts(answers) | checks.spreads(answers) | {"flags": checks.flags(answers, overall)}
    return {
        "decision_groups": _with_q(pd.concat(by_group, ignore_index=True)),
        "decision_tests": _with_q(pd.DataFrame(tests)),
        "decision_positions": positions.table(answers.scores if answers.ranking else answers.scores.head(0)),
        "decision_checks": pd.DataFrame([row]),
    }


def _with_q(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(list(frame).index("p_value") + 1, "q_value", q_values(frame["p_value"]))
    return frame
