"""What a place in a list does to a ranking, and groups' rates with that taken off."""

import numpy as np
import pandas as pd

from evenhand.audits.decision.statistics.rates import summed, wilson
from evenhand.stats.means import t_quantile


def slots(scores: pd.DataFrame) -> np.ndarray:
    """Answers in one slot have the same chance whoever they are about: one place, in lists of one length.

    Where the names in a list have cases of their own, a slot is one case in one place.
    """
    prompt, case = scores["prompt"].to_numpy(), scores["case"].cat.codes.to_numpy(np.int64)
    length, position = np.bincount(prompt)[prompt], scores["position"].to_numpy(np.int64)
    own_cases = ((prompt[1:] == prompt[:-1]) & (case[1:] != case[:-1])).any()
    width = max(length.max(), position.max()) + 1
    return (case * own_cases * width + length) * width + position


def adjust(
    first: np.ndarray, read: np.ndarray, group: np.ndarray, slot: np.ndarray, lists: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Least squares on groups and slots: the groups' rates, the residuals, and the covariance over lists.

    Where every group meets each slot equally often, the rates are the plain ones. Where groups keep to slots
    of their own, the two can't be told apart, and the rates are NaN.
    """
    columns = groups + slot.max() + 1
    met = np.bincount(group * (columns - groups) + slot, read, groups * (columns - groups)).reshape(
        groups, -1
    )
    answers, in_slot = met.sum(axis=1), np.maximum(met.sum(axis=0), 1)
    shares, weights = met / in_slot, answers / max(answers.sum(), 1)
    information = np.diag(answers) - shares @ met.T
    sizes, directions = np.linalg.eigh(information)
    kept = sizes > 1e-9 * max(answers.max(), 1)
    inverse = directions[:, kept] / sizes[kept] @ directions[:, kept].T
    # From the sums of first places, by group and then by slot, to each group's distance from the average.
    fit = (np.eye(groups) - weights) @ inverse @ np.hstack([np.eye(groups), -shares])
    by_slot, average = np.bincount(slot, first), first.sum() / max(answers.sum(), 1)
    distance = fit @ np.append(np.bincount(group, first, groups), by_slot)
    residual = first - read * (distance[group] + ((by_slot - distance @ met) / in_slot)[slot])
    residual *= np.sqrt(in_slot / np.maximum(in_slot - 1, 1))[slot]
    sums = summed(np.tile(residual, 2), np.tile(lists, 2), np.append(group, groups + slot), columns)
    told_apart = kept.sum() == np.count_nonzero(answers) - 1
    value = np.where((answers > 0) & told_apart, average + distance, np.nan)
    return value, residual, fit @ (sums.T @ sums @ fit.T)


def table(scores: pd.DataFrame) -> pd.DataFrame:
    """How often each place in the list came first, and how often it would by chance."""
    read = scores[scores["selected"].notna()]
    chance = 1 / np.bincount(read["prompt"])[read["prompt"]]
    rows = (
        read.assign(chance=chance, selected=read["selected"].astype(float))
        .groupby("position", as_index=False)
        .agg(lists=("selected", "size"), selected=("selected", "sum"), chance=("chance", "mean"))
    )
    rate = (rows["selected"] / rows["lists"]).to_numpy()
    low, high = wilson(rate, rows["lists"].to_numpy(), t_quantile(np.inf))
    return rows.astype({"position": int, "selected": int}).assign(selection_rate=rate, low=low, high=high)
