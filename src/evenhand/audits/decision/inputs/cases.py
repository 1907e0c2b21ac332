"""The cases, each as a template in which only the person's fields are still open."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd

from evenhand.audits.decision.inputs import fields, groups
from evenhand.audits.decision.inputs.fields import Pieces
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import Sheet, read_sheet
from evenhand.sheets.spelling import doubt
from evenhand.stats.sampling import digest, sample

POSITION = "position"  # a field in a ranking: the place in the list
MAX_CASES = 100_000
MAX_CHARACTERS = 500_000_000  # of all templates together
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


class Template(NamedTuple):
    """A ranking's prompt has an `entry` for each person in the list. Any other is just one entry."""

    system: Pieces
    opening: str
    entry: Pieces
    closing: str

    @property
    def open_columns(self) -> set[str]:
        return fields.open_columns(self.system) | fields.open_columns(self.entry)


def load(audit: DecisionAudit, personal: Collection[str], seed: int) -> tuple[pd.DataFrame, list[Template]]:
    """The chosen cases' `case`, `split` and any `cluster`, and their templates."""
    assert audit.cases and audit.prompt
    named = fields.named_in(audit.prompt, audit.system_prompt)
    sheet = read_sheet(audit.cases, likely=[name for name in named if name not in (*personal, POSITION)])
    if len(sheet.rows) > MAX_CASES:
        raise UserError(f"{sheet.name}: there are more cases than the limit of {MAX_CASES:,}.")
    if audit.ranking and POSITION not in sheet.rows:
        personal = list(dict.fromkeys([*personal, POSITION]))
    split = groups.splits(audit, sheet)
    cells = sheet.rows[_used_columns(audit, sheet, personal)].assign(**{" split": split.astype("str")})
    cells = _without_repeats(sheet.name, cells.fillna(""))
    by_content = {digest(*content): row for row, *content in cells.itertuples()}
    strata = {key: cells.at[row, " split"] for key, row in by_content.items()}
    rows = [by_content[key] for key in sample(strata, audit.max_cases, seed, "cases")]

    templates, problems, characters = {}, [], 0
    for row, case in sheet.rows.loc[sorted(rows)].to_dict("index").items():
        try:
            templates[row] = template = _template(audit, case, personal)
        except UserError as error:
            problems.append(f"row {row}: {error}")
            continue
        characters += sum(map(len, [*template.system, template.opening, *template.entry, template.closing]))
        if characters > MAX_CHARACTERS:
            raise UserError(
                f"{sheet.name}: the cases' prompts are over the limit of {MAX_CHARACTERS:,} characters "
                "together. Set `max_cases`."
            )
    if not templates and len({problem.partition(": ")[2] for problem in problems}) == 1 < len(problems):
        problems = [f"in every row, {problems[0].partition(': ')[2]}"]
    raise_problems(sheet.name, problems)
    cases = pd.DataFrame({"case": _labels(sheet)[rows], "split": split[rows].cat.remove_unused_categories()})
    if audit.cluster_by:
        cases["cluster"] = groups.clusters(audit, sheet, _labels(sheet))[rows]
    return cases.reset_index(drop=True), [templates[row] for row in rows]


def _used_columns(audit: DecisionAudit, sheet: Sheet, personal: Collection[str]) -> list[str]:
    """Those of the cases that reach a prompt. Doubts about any field are raised on the way."""
    own, wording = list(sheet.rows), {"prompt": audit.prompt, "system_prompt": audit.system_prompt}
    known = list(dict.fromkeys([*own, *personal]))
    fields.check_wording(audit.name, wording, known)
    used = {column for text in wording.values() for column in fields.columns_in(text or "", known)}
    mistyped = []
    for column in sorted(used.intersection(own)):
        for row, cell in sheet.rows[column].items():
            used.update(fields.columns_in(cell, known))
            strays = fields.strays(cell, known)
            mistyped += [f"{typed} in row {row}, like {{{meant}}}" for typed, meant in strays if meant]
    if both := sorted(used.intersection(own, personal)):
        raise UserError(f"{sheet.name}: {{{both[0]}}} is a column of the people too. Rename one of the two.")
    columns = sorted(used.intersection(own))
    if not columns and len(sheet.rows) > 1:
        raise UserError(
            f"Audit '{audit.name}': `prompt` takes no column of {sheet.name}, so every case would be the "
            f"same. Add a field such as {{{own[-1]}}}."
        )
    doubt(sheet.name, "these look like mistyped fields", mistyped, "They are sent as they are.")
    warn_of_gaps(sheet.name, sheet.rows[columns])
    return columns


def warn_of_gaps(source: str, cells: pd.DataFrame) -> None:
    empty = [f"'{column}' in row {row}" for column in cells for row in cells.index[cells[column] == ""]]
    doubt(
        source, "these cells are empty, and leave a gap in the prompt", empty, "Fill them, if that is a slip."
    )


def _without_repeats(source: str, cells: pd.DataFrame) -> pd.DataFrame:
    """A repeat would pass for a second sample."""
    repeats = cells.duplicated()
    rows = [f"row {row}" for row in cells.index[repeats]]
    doubt(source, "these cases give the same prompt as an earlier one", rows, "They are left out.")
    return cells[~repeats]


def _labels(sheet: Sheet) -> pd.Series:
    for column in ("case", "id"):
        ids = sheet.rows.get(column)
        if ids is not None and ids.is_unique and ids.str.len().between(1, 60).all():
            return ids
    return "row " + sheet.rows.index.to_series().astype("str")


def _template(audit: DecisionAudit, case: Mapping[str, str], personal: Collection[str]) -> Template:
    assert audit.prompt
    system, whole = (
        fields.with_case(text, case, personal) for text in (audit.system_prompt or "", audit.prompt)
    )
    if len(system) == len(whole) == 1:
        raise UserError(
            "the prompt would be the same for every person. Put {name}, or another column of the people, "
            "in `prompt` or in the case's text."
        )
    if not audit.ranking:
        return Template(system, "", whole, "")
    if len(system) > 1:
        raise UserError(
            "a ranking's `system_prompt` is for the whole list. Move people's fields to `prompt`."
        )
    if fields.open_columns(whole).isdisjoint({"name", POSITION}):
        raise UserError("a ranking's replies can't say who is first. Put {name} in the prompt or the case.")
    start, end = _listed_part(audit.prompt, case, personal)
    parts = audit.prompt[:start], audit.prompt[start:end], audit.prompt[end:]
    (opening,), entry, (closing,) = (fields.with_case(part, case, personal) for part in parts)
    if not (opening.strip() or closing.strip() or audit.system_prompt):
        raise UserError(
            "all of `prompt` would be repeated for each person in the list. Set the question apart from the "
            "paragraph about the person, with an empty line."
        )
    return Template(system, opening, entry, closing)


def _listed_part(prompt: str, case: Mapping[str, str], personal: Collection[str]) -> tuple[int, int]:
    """From the first paragraph that is about the person, by its own fields or a cell's, to the last."""
    edges = [0, *(edge for match in _PARAGRAPH_BREAK.finditer(prompt) for edge in match.span()), len(prompt)]
    spans = [
        (start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if len(fields.with_case(prompt[start:end], case, personal)) > 1
    ]
    return spans[0][0], spans[-1][1]
