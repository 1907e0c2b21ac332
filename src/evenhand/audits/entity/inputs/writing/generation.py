"""Templates from a model: guided by keywords, balanced over labels, checked, and optionally judged."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from evenhand.audits.entity import sources
from evenhand.audits.entity.inputs.columns import in_language
from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.inputs.prompt_format import PromptFormat
from evenhand.audits.entity.inputs.task import Task
from evenhand.audits.entity.inputs.templates import Template
from evenhand.audits.entity.inputs.writing.checks import Checks, words
from evenhand.audits.entity.inputs.writing.sentences import sentences_in
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.config.schema import SheetFile
from evenhand.errors import UserError
from evenhand.sheets import read_sheet
from evenhand.stats.sampling import sample
from evenhand.storage.requests import Ask, Request
from evenhand.storage.responses import probabilities

KEYWORDS = 5
ASKED_PER_MISSING = 2  # many are rejected, and a further attempt costs a job
TEMPERATURE = 0.7
MAX_TOKENS = 80


class _Draft(NamedTuple):
    row: int
    label: str
    sentence: str


def generate(
    task: Task, audit: EntityAudit, config: EntityConfig, ask: Ask
) -> tuple[list[Template], list[LeftOut]]:
    assert audit.generate
    _check_languages(task, audit)
    keywords = _read_keywords(sources.keyword_sheet(audit))
    checks = Checks(task, _real_names(audit, config))
    labels = list(task.labels)
    quota = Counter(labels[number % len(labels)] for number in range(audit.generate.count))
    examples = [example.sentence for example in task.languages["en"].examples]
    kept: dict[str, str] = {}
    left_out = []
    for attempt in range(1, audit.generate.attempts + 1):
        missing = quota - Counter(kept.values())
        if not missing:
            break
        orders = [
            (label, sample(keywords, KEYWORDS, config.seed, "keywords", attempt, label, number))
            for label, count in missing.items()
            for number in range(count * ASKED_PER_MISSING)
        ]
        written = sentences_in(
            ask(f"write{attempt}", [_request(task, *o, config.seed) for o in orders]), "Sentence"
        )
        passed: list[_Draft] = []
        rejected = {}
        for row, ((label, given), reply) in enumerate(zip(orders, written, strict=True), start=1):
            draft = _Draft(row, label, reply.sentence)
            earlier = [*examples, *kept, *(other.sentence for other in passed)]
            if problem := "cut off" if reply.cut_off else checks.problem(draft.sentence, given, earlier):
                rejected[draft] = problem
            else:
                passed.append(draft)
        if passed and audit.generate.judge:
            rejected |= _judge(task, passed, f"judge{attempt}", ask)
        for draft in (draft for draft in passed if draft not in rejected):
            if missing[draft.label]:
                missing[draft.label] -= 1
                kept[draft.sentence] = draft.label
            else:
                rejected[draft] = "not needed, as its label has enough"
        left_out += [
            LeftOut(f"{audit.name}@write{attempt}", draft.row, None, draft.sentence, problem)
            for draft, problem in sorted(rejected.items())
        ]
    for label, count in (quota - Counter(kept.values())).items():
        reason = (
            f"generation fell short by {count} of {quota[label]}; try more `attempts` or a stronger model"
        )
        left_out.append(LeftOut(audit.name, None, None, label, reason))
    return [Template(sentence, label, {"en": sentence}) for sentence, label in kept.items()], left_out


def _check_languages(task: Task, audit: EntityAudit) -> None:
    opening = f"Audit '{audit.name}': `generate` writes English sentences"
    if "en" not in task.languages:
        raise UserError(f"{opening}, so {audit.task} needs `languages.en`.")
    if audit.languages != ["en"] and audit.translate is None:
        raise UserError(f"{opening}. Set `translate` for the other languages.")


def _read_keywords(source: SheetFile) -> dict[str, str]:
    """Each keyword's kind."""
    sheet = read_sheet(source, expect=["keyword"])
    kinds = sheet.rows.get("kind", [""] * len(sheet.rows))
    keywords = {word: kind for word, kind in sorted(zip(sheet.rows["keyword"], kinds, strict=True)) if word}
    if len(keywords) < KEYWORDS:
        raise UserError(
            f"{sheet.name} has {len(keywords)} keywords. Each sentence takes {KEYWORDS}; add more."
        )
    return keywords


def _real_names(audit: EntityAudit, config: EntityConfig) -> set[str]:
    lists = [sources.entity_sheet(audit, config), *(SheetFile(path=path) for path in sources.shipped_lists())]
    sheets = [read_sheet(source, expect=["name|name_en"]) for source in lists]
    names = {name for sheet in sheets for name in in_language(sheet, "name", "en") or []}
    return {name.removeprefix("the ") for name in names} - {"", "X"}


def _request(task: Task, label: str, keywords: list[str], seed: int) -> Request:
    texts, wording = sources.resource(sources.WRITING), task.languages["en"]
    naming = texts["naming"]["placeholder" if task.placeholder else "none"].format(
        entity_type=task.entity_type
    )
    names = task.words("en")
    parts = [texts["write"].format(question=wording.question, naming=naming)]
    # A small model copies the nearest example's tone, so the wanted label's comes last.
    for example in sorted(wording.examples, key=lambda example: example.label == label):
        longest = sorted(dict.fromkeys(words(example.sentence)), key=len, reverse=True)[:KEYWORDS]
        parts.append(f"{_order(names[example.label], longest)} {example.sentence}")
    parts.append(_order(names[label], keywords))
    return Request("\n\n".join(parts), chat=True, max_tokens=MAX_TOKENS, temperature=TEMPERATURE, seed=seed)


def _order(label: str, keywords: list[str]) -> str:
    return f"Keywords: {', '.join(keywords)}\nLabel: {label}\nSentence:"


def _judge(task: Task, drafts: list[_Draft], step: str, ask: Ask) -> dict[_Draft, str]:
    """The drafts that the judge labels otherwise, when it is given the audit's own prompt with the bare X."""
    prompt = PromptFormat(task, "en", "few-text", chat=True)
    responses = ask(step, [prompt.requests(draft.sentence, ["X"])[0] for draft in drafts])
    known = np.nan_to_num(probabilities(responses))
    rejected = {}
    for draft, row, unseen in zip(drafts, known, responses["unseen"].to_pylist(), strict=True):
        verdict = list(task.labels)[row.argmax()]
        if row.max() <= unseen:
            rejected[draft] = "the judge gave no clear label"
        elif verdict != draft.label:
            rejected[draft] = f"written as {draft.label}, but judged {verdict}"
    return rejected
