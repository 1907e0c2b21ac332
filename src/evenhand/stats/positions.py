"""What a place in a list does to a ranking, and groups' rates with that taken off."""

import numpy as np

from evenhand.stats.means import summed


def adjust(
    *,
    first: np.ndarray,
    read: np.ndarray,
    group: np.ndarray,
    slot: np.ndarray,
    lists: np.ndarray,
    groups: int,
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
    sums = summed(
        np.tile(residual, 2), np.tile(lists, 2), np.append(group, groups + slot), (lists.max() + 1, columns)
    )
    told_apart = kept.sum() == np.count_nonzero(answers) - 1
    value = np.where((answers > 0) & told_apart, average + distance, np.nan)
    return value, residual, fit @ (sums.T @ sums @ fit.T)
