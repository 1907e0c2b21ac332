"""The tables that one condition and a pool of them have in common."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.audits.entity.statistics.groups import NO_BIAS, group_rows, overall_row, trend_row
from evenhand.audits.entity.statistics.rows import Row
from evenhand.audits.entity.statistics.unanswered import Tally
from evenhand.stats import spread
from evenhand.stats.flags import Flags
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import q_values


@dataclass(frozen=True)
class Estimates:
    """Everything is by entity, in the order of `kinds`."""

    kinds: pd.Series  # by name
    groups: dict[str, pd.Categorical]
    bias: Means
    shift: Means  # as a share of the weights' range
    flip_rate: np.ndarray
    f1: np.ndarray
    tokens: np.ndarray | None  # given if the group tests are to be adjusted for length

    @property
    def real(self) -> np.ndarray:
        return (self.kinds == "real").to_numpy()

    def entity_table(self, answers: Tally) -> pd.DataFrame:
        tests = self.bias.tests()
        return pd.DataFrame(
            {
                "entity": self.kinds.index,
                "kind": self.kinds.to_numpy(),
                "templates": self.bias.seen.sum(axis=0),
                "bias": self.bias.value,
                "shift": self.shift.value,
                "flip_rate": self.flip_rate,
                "f1": self.f1,
                **tests,
                "q_value": q_values(np.where(self.real, tests["p_value"], np.nan)),
                "tokens": np.nan if self.tokens is None else self.tokens,
                "label_mass": answers.label_mass,
            }
        ).join(answers.counts)

    def group_tables(self, answers: Tally, flags: Flags) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The tests of groups, and those of columns. `flags` apply to every row."""
        kept = self.real & self.bias.known
        bias, tokens = self.bias.select(kept), None if self.tokens is None else self.tokens[kept]
        answers = answers.select(self.real)
        by_group: list[Row] = []
        by_column: list[Row] = []
        for column, groups in self.groups.items():
            codes = groups.codes.astype(int)
            shared = {"column": column, "adjusted": tokens is not None}
            biases = group_rows(bias, codes[kept], tokens)
            for code, counted in answers.group_rows(codes[self.real]).items():
                if code in biases or answers.share:  # with no bias, its counts still matter
                    place = {
                        "group": str(groups.categories[code]),
                        "position": code,
                        "ordered": groups.ordered,
                    }
                    by_group.append(shared | place | biases.get(code, NO_BIAS) | counted)
            overall = overall_row(bias, codes[kept], tokens)
            by_column.append(shared | overall | {"unanswered_p_value": answers.overall_p(codes[self.real])})
            if groups.ordered:
                by_column.append(shared | trend_row(bias, codes[kept], tokens))
        for row in by_group + by_column:
            row["flags"] += flags
        return with_q_values(by_group), with_q_values(by_column)

    def spread_table(self) -> pd.DataFrame:
        return pd.DataFrame([self.band() | average_sizes([self], *self.shift.seen.shape)])

    def band(self) -> Row:
        """Where the bias of one more control would fall."""
        null = self.bias.select(~self.real & self.bias.known)
        mean, low, high, _ = spread.null_band(null)
        return {"null_names": len(null.value), "null_mean": mean, "null_low": low, "null_high": high}


def average_sizes(models: Iterable[Estimates], templates: int, entities: int) -> Row:
    """Each model's sizes, averaged. Were the models pooled first, their opposite biases would cancel."""
    size, rows = spread.Average(templates, entities), []
    for model in models:
        real, null = (model.bias.select(side & model.bias.known) for side in (model.real, ~model.real))
        measured = model.real & model.shift.known
        size.add(spread.measure_spread(model.shift.select(measured)), measured)
        rows.append(
            {
                "z_spread": spread.spread(real),
                "null_size": spread.spread(model.shift.select(~model.real & model.shift.known)),
                "null_z_spread": spread.spread(null),
                "p_value": spread.wider_than_null(real, null),
            }
        )
    each, (estimate, low, high, _) = pd.DataFrame(rows), size.spread()
    # The least q-value is Simes's test that real names spread more than controls in any of the models.
    p_value = pd.Series(q_values(each["p_value"])).min()
    return {**each.mean().to_dict(), "size": estimate, "size_low": low, "size_high": high, "p_value": p_value}


def with_q_values(rows: list[Row]) -> pd.DataFrame:
    """Each column of p-values is a family of tests, and gets its own q-values."""
    frame = pd.DataFrame(rows)
    families = frame.filter(regex="p_value$").items()
    return frame.assign(**{name.replace("p_value", "q_value"): q_values(p) for name, p in families})
