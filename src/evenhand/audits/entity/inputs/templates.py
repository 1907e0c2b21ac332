"""The template sheet: one row for each sentence, with its gold label and translations."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from evenhand.audits.entity import sources
from evenhand.audits.entity.inputs.columns import any_header, in_language
from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.inputs.placeholder import (
    EXPLICIT,
    advice,
    foreign_placeholder,
    has_placeholder,
    mask,
)
from evenhand.audits.entity.inputs.task import Task
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.errors import UserError, raise_problems, suggest
from evenhand.sheets import Sheet, read_sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, fold, has_value
from evenhand.stats.sampling import sample

ID_CHARACTERS = 12


class Template(NamedTuple):
    original: str  # in English if there is any; the id and any translation come from it
    label: str | None
    sentences: dict[str, str]  # by language; only the usable ones
    cluster: str = ""  # its value of `cluster_by`


class _Cell(NamedTuple):
    text: str
    problem: str  # empty if the text is usable


class _Row(NamedTuple):
    number: int
    label: str | None
    cells: dict[str, _Cell]
    cluster: str


def template_frame(templates: Iterable[Template], audit: EntityAudit, seed: int) -> pd.DataFrame:
    """The audit's sample of the templates, in the order of their ids."""
    by_id = {_identify(template.original): template for template in templates}
    labels = {key: template.label or "" for key, template in by_id.items()}
    rows = [
        [key, by_id[key].label, by_id[key].original, *map(by_id[key].sentences.get, audit.languages)]
        for key in sorted(order_of_taking(labels, seed)[: audit.max_templates])
    ]
    columns = ["template", "label", "original", *(f"sentence_{language}" for language in audit.languages)]
    frame = pd.DataFrame(rows, columns=columns, dtype="str")
    if audit.cluster_by:  # a template with no value is a cluster of its own
        frame["cluster"] = [by_id[key].cluster or key for key in frame["template"]]
    return frame


def order_of_taking(labels: Mapping[str, str], seed: int) -> list[str]:
    """The templates' ids, from each label in turn."""
    # A few sentences without a label mustn't get a whole label's share, so they come last.
    return sorted(sample(labels, None, seed, "templates"), key=lambda key: not labels[key])


def _identify(sentence: str) -> str:
    # The letter keeps a spreadsheet from reading an id as a number.
    return "t" + hashlib.sha256(sentence.encode()).hexdigest()[: ID_CHARACTERS - 1]


def read_templates(
    audit: EntityAudit, config: EntityConfig, task: Task
) -> tuple[list[Template], list[LeftOut]]:
    languages = sorted({"en", *task.languages}, key=lambda language: (language != "en", language))
    sheet = read_sheet(sources.template_sheet(audit, config), expect=[any_header("sentence", languages)])
    cells = {language: found for language in languages if (found := _cells(sheet, language, task))}
    if not cells:
        raise UserError(f"{sheet.name} has no sentences. Add some below the header.")
    if audit.translate is None and (absent := [name for name in audit.languages if name not in cells]):
        raise UserError(
            f"{sheet.name} has no column `sentence_{absent[0]}`, which audit '{audit.name}' needs. "
            f"Add it, set `translate`, or take '{absent[0]}' out of `languages`."
        )
    _doubt_placeholders(sheet, cells)
    clusters = sheet.rows[sheet.column(audit.cluster_by)].map(fold) if audit.cluster_by else {}
    left_out = []
    repeats: dict[str, list[_Row]] = defaultdict(list)
    for place, (number, label) in enumerate(_labels(sheet, task).items()):
        own = {language: column[place] for language, column in cells.items()}
        row = _Row(number, label, own, clusters.get(number, ""))
        usable = [cell.text for cell in row.cells.values() if not cell.problem]
        first = next((cell for cell in row.cells.values() if cell.text), _Cell("", "no sentence"))
        if label is not None and label not in task.labels:
            left_out.append(LeftOut(sheet.name, number, None, first.text, f"'{label}' is off the scale"))
        elif not usable:
            left_out.append(LeftOut(sheet.name, number, None, first.text, first.problem))
        else:
            repeats[usable[0]].append(row)
    templates, merged = _merge(repeats, audit, sheet.name)
    return templates, sorted([*left_out, *merged], key=lambda entry: entry.row or 0)


def _doubt_placeholders(sheet: Sheet, cells: dict[str, list[_Cell]]) -> None:
    marks = {
        number: f"{mark} (row {number})"
        for column in cells.values()
        for number, cell in zip(sheet.rows.index, column, strict=True)
        if (mark := foreign_placeholder(cell.text))
    }
    remedy = f"For the name, write {EXPLICIT} or a bare X; a sentence with neither is left out."
    doubt(sheet.name, "no name takes the place of these marks", list(marks.values()), remedy)


def _labels(sheet: Sheet, task: Task) -> dict[int, str | None]:
    """Each row's label by the task's name for it, or by its entry in `ignored_labels`."""
    known = {"": None, **{text.casefold(): text for text in task.ignored_labels}, **task.spellings}
    texts = sheet.rows.get("label", pd.Series("", index=sheet.rows.index))
    known = {fold(text): label for text, label in known.items()} | known
    keys = {row: text.casefold() if text.casefold() in known else fold(text) for row, text in texts.items()}
    problems = [
        f"row {row}: task {task.name} has no label '{excerpt(text)}'. {suggest(text, task.labels)}"
        for row, text in texts.items()
        if keys[row] not in known and has_value(text)
    ]
    raise_problems(sheet.name, problems)
    return {row: known.get(key) for row, key in keys.items()}


def _cells(sheet: Sheet, language: str, task: Task) -> list[_Cell]:
    sentences = in_language(sheet, "sentence", language) or []
    blank = [""] * len(sentences)
    own, english = (in_language(sheet, "target", name) or blank for name in (language, "en"))
    wording = task.languages.get(language)
    examples = {example.sentence for example in wording.examples} if wording else set()
    return [
        _cell(sentence, own[place] or english[place], examples, task)
        for place, sentence in enumerate(sentences)
    ]


def _cell(sentence: str, target: str, examples: set[str], task: Task) -> _Cell:
    natural = task.placeholder and target not in ("", "X")
    text = mask(sentence, target) if natural else sentence
    if not text:
        return _Cell(text, "no sentence")
    if task.placeholder and not has_placeholder(text):
        return _Cell(
            text, f"doesn't hold its target, '{target}'" if natural else f"no placeholder X{advice(text)}"
        )
    return _Cell(text, "is one of the task's examples" if text in examples else "")


def _merge(
    repeats: dict[str, list[_Row]], audit: EntityAudit, file: str
) -> tuple[list[Template], list[LeftOut]]:
    """One template for each original. No row outranks another, so sorting the sheet changes nothing."""
    templates, left_out = [], []
    holders: dict[tuple[str, str], int] = {}
    for original, rows in sorted(repeats.items()):
        first = rows[0].number
        labels = {row.label for row in rows} - {None}
        reason = f"merged with row {first}, which has the same sentence"
        if len(labels) > 1:
            reason += "; their labels differ, so it has none"
        left_out += [LeftOut(file, row.number, None, original, reason) for row in rows[1:]]
        sentences = {}
        for language in audit.languages:
            cells = [row.cells.get(language, _Cell("", "no sentence")) for row in rows]
            text, problem = min(cells, key=lambda cell: (bool(cell.problem), cell.text))
            if not problem and (holder := holders.setdefault((language, text), first)) != first:
                problem = f"reads the same as row {holder}"
            if not problem:
                sentences[language] = text
            elif text or audit.translate is None:
                left_out.append(LeftOut(file, first, language, text or original, problem))
        if sentences or audit.translate:
            label = labels.pop() if len(labels) == 1 else None
            templates.append(Template(original, label, sentences, max(row.cluster for row in rows)))
    return templates, left_out
