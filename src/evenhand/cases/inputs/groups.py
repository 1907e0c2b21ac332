"""The groups that people fall into, and the splits that cases do."""

import re

import pandas as pd

from evenhand.cases.design import JOINER, intersections
from evenhand.cases.inputs.undisclosed import is_undisclosed
from evenhand.cases.settings import CasesAudit
from evenhand.errors import UserError, suggest
from evenhand.sheets import Sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, doubt_spellings, fold, usual_spellings
from evenhand.stats.sampling import sample

MAX_GROUPS = 500  # in one column, and in their intersection
MAX_SPLITS = 200
UNKNOWN = "unknown"
NO_SPLIT = "(none)"
_WHOLE = r"^(\d+)\.0+$"  # programs write 60 so, in a column of numbers that has gaps


def categories(source: str, column: str, cells: pd.Series, most: int = MAX_GROUPS) -> pd.Series:
    """Cells that differ only in case or spacing are one, and those that say nothing are missing."""
    cells = cells.str.replace(_WHOLE, r"\1", regex=True)
    spellings, firsts = usual_spellings(cells.tolist()), cells.drop_duplicates()
    spellings.pop(UNKNOWN, None)
    if len(spellings) > most:
        raise UserError(f"{source}: column '{column}' has over {most} values, the limit. Put them in bands.")
    usual = {cell: spellings.get(fold(cell)) for cell in firsts}
    shown = {row: name for row, cell in firsts.items() if (name := usual[cell])}
    doubt_spellings(source, f"values of '{column}'", shown)
    return cells.map(usual).astype(pd.CategoricalDtype(sorted(spellings.values(), key=_naturally)))


def of_people(source: str, column: str, cells: pd.Series) -> pd.Series:
    """As `categories`, but those who didn't say are of unknown group. They have nothing else in common."""
    found = categories(source, column, cells)
    counts = {group: count for group, count in found.value_counts().items() if is_undisclosed(group)}
    doubt(
        source,
        f"these values of '{column}' mean that the group is unknown",
        [f"'{excerpt(group)}' ({count:,} of {len(found):,})" for group, count in counts.items()],
        "Those people are counted, and are in no test of that column. If one is a real group, rename it.",
    )
    return found.cat.set_categories([group for group in found.cat.categories if group not in counts])


def _naturally(text: str) -> list[str | int]:
    """So that 20 comes before 100."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"(\d{1,9})", text))]


def splits(audit: CasesAudit, sheet: Sheet) -> pd.Series:
    if audit.split_by is None:
        return pd.Series(None, sheet.rows.index, pd.CategoricalDtype(pd.Index([], dtype="str")))
    split = categories(sheet.name, audit.split_by, sheet.rows[sheet.column(audit.split_by)], MAX_SPLITS)
    if taken := {"(all)", NO_SPLIT} & set(split.cat.categories):
        raise UserError(f"{sheet.name}: '{min(taken)}' can't be a value of '{audit.split_by}'. Rename it.")
    return split.cat.add_categories(NO_SPLIT).fillna(NO_SPLIT) if split.hasnans else split


def clusters(audit: CasesAudit, sheet: Sheet, cases: pd.Series) -> pd.Series:
    """A code for each row's value of `cluster_by`. A case with none is a cluster of its own."""
    assert audit.cluster_by
    values = sheet.rows[sheet.column(audit.cluster_by)].map(fold)
    codes, _ = pd.factorize(values.mask(values == "", " " + cases.astype("str")))
    clustered = pd.Series(codes, values.index, "int32")
    spread = clustered.groupby(cases, observed=True).nunique()
    if (spread > 1).any():
        raise UserError(
            f"{sheet.name}: case '{spread.idxmax()}' has several values of '{audit.cluster_by}'. "
            "`cluster_by` takes a column that gathers whole cases."
        )
    if clustered.nunique() < 2:
        raise UserError(
            f"{sheet.name}: '{audit.cluster_by}' has one value, so `cluster_by` leaves one sample."
        )
    return clustered


def without_unused(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, numbered afresh, with only the categories that they hold."""
    rows = rows.reset_index(drop=True)
    return rows.assign(**{c: rows[c].cat.remove_unused_categories() for c in rows.select_dtypes("category")})


def require_comparable(source: str, groups: pd.DataFrame) -> None:
    for column in groups:
        if groups[column].nunique() < 2:
            raise UserError(
                f"{source}: column '{column}' has under two groups, so there is nothing to compare. "
                "Add people, or take it out of `group_by`."
            )
    if (count := intersections(groups).nunique()) > MAX_GROUPS:
        raise UserError(
            f"{source}: the `group_by` columns make {count:,} groups together, over the limit of "
            f"{MAX_GROUPS}. Use fewer columns, or wider groups."
        )


def reference(audit: CasesAudit, groups: pd.DataFrame) -> dict[str, str]:
    found = {}
    for column, group in audit.reference.items():
        known = {fold(name): name for name in groups[column].cat.categories}
        if (key := fold(re.sub(_WHOLE, r"\1", group))) not in known:
            hint = suggest(group, known.values())
            raise UserError(f"Audit '{audit.name}': `reference`: nobody's {column} is '{group}'. {hint}")
        found[column] = known[key]
    return found


def described(groups: pd.DataFrame) -> pd.Series:
    """As `intersections`, but with a word for what is missing."""
    first, *others = (groups[column].astype("str").fillna(UNKNOWN) for column in groups)
    return first.str.cat(others, sep=JOINER) if others else first


def smallest(groups: pd.DataFrame) -> int:
    """The rows of the smallest intersection."""
    sizes = groups.value_counts()
    return int(min(sizes[sizes > 0], default=1))


def labels(names: pd.Series, groups: pd.DataFrame) -> pd.Series:
    """What each person is called: the name, and the groups too if it is shared or empty."""
    together = described(groups)
    return names.mask(names.duplicated(keep=False), names + " (" + together + ")").mask(names == "", together)


def chosen(people: pd.Series, groups: pd.DataFrame, per_group: int | None, seed: int) -> pd.Index:
    """The rows of up to `per_group` people of each intersection, by turns. More begins with fewer."""
    strata = described(groups)
    in_turn = sample(dict(zip(people, strata, strict=True)), None, seed, "people")
    rows = people.index[pd.Index(people).get_indexer(in_turn)]
    return rows if per_group is None else rows[strata[rows].groupby(strata).cumcount() < per_group]
