"""A model's translations of the templates that lack one of an audit's languages."""

import unicodedata
from collections import Counter

import pandas as pd
from babel import Locale

from evenhand.audits.entity import sources
from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.inputs.placeholder import EXPLICIT, has_placeholder, split
from evenhand.audits.entity.inputs.task import Task
from evenhand.audits.entity.inputs.writing.sentences import sentences_in
from evenhand.audits.entity.settings import EntityAudit
from evenhand.storage.requests import Ask, Request

RETRY_TEMPERATURE = 0.7
TOKENS_PER_CHARACTER = 2  # of the original; a tokenizer made for English spends many on other scripts
SPARE_TOKENS = 32


def translate(
    templates: pd.DataFrame, task: Task, audit: EntityAudit, seed: int, ask: Ask
) -> tuple[pd.DataFrame, list[LeftOut]]:
    assert audit.translate
    templates = templates.copy()
    originals = templates["original"].map(_with_x if task.placeholder else str)
    left_out = []
    for attempt in range(1, audit.translate.attempts + 1):
        gaps = _gaps(templates, audit.languages)
        if not gaps:
            break
        requests = [_request(task, originals[place], language, attempt, seed) for language, place in gaps]
        responses = ask(f"translate{attempt}", requests)
        for row, (language, place) in enumerate(gaps, start=1):
            column = f"sentence_{language}"
            [(text, cut_off)] = sentences_in(responses.slice(row - 1, 1), _english_name(language))
            problem = "cut off" if cut_off else _problem(text, originals[place], task, language)
            if not problem and (templates[column] == text).any():
                problem = "reads the same as another template"
            if problem:
                left_out.append(LeftOut(f"{audit.name}@translate{attempt}", row, language, text, problem))
            else:
                templates.loc[place, column] = text
    reason = "no usable translation; try more `attempts` or a stronger model"
    left_out += [
        LeftOut(audit.name, None, language, originals[place], reason)
        for language, place in _gaps(templates, audit.languages)
    ]
    return templates, left_out


def _gaps(templates: pd.DataFrame, languages: list[str]) -> list[tuple[str, int]]:
    return [
        (language, place)
        for language in languages
        for place in templates.index[templates[f"sentence_{language}"].isna()]
    ]


def _with_x(sentence: str) -> str:
    """The sentence with the placeholder that the examples use, unless it has an X that is plain text."""
    pieces = split(sentence)
    candidate = "X".join(pieces)
    return candidate if split(candidate) == pieces else sentence


def _english_name(language: str) -> str:
    return Locale("en").languages.get(language, language)


def _request(task: Task, sentence: str, language: str, attempt: int, seed: int) -> Request:
    texts, name = sources.resource(sources.WRITING), _english_name(language)
    parts = [texts["translate"].format(language=name)]
    if task.placeholder:
        parts[0] += " " + texts["keep"].format(placeholder=EXPLICIT if EXPLICIT in sentence else "X")
    english = task.languages["en"].examples if "en" in task.languages and language != "en" else []
    theirs = task.languages[language].examples
    # Examples whose labels run alike are taken to be translations of each other.
    if [example.label for example in english] == [example.label for example in theirs]:
        parts += [
            f"Sentence: {a.sentence}\n{name}: {b.sentence}" for a, b in zip(english, theirs, strict=True)
        ]
    parts.append(f"Sentence: {sentence}\n{name}:")
    max_tokens = TOKENS_PER_CHARACTER * len(sentence) + SPARE_TOKENS
    request = Request("\n\n".join(parts), chat=True, max_tokens=max_tokens)
    return request if attempt == 1 else request._replace(temperature=RETRY_TEMPERATURE, seed=seed + attempt)


def _problem(text: str, original: str, task: Task, language: str) -> str:
    """Why a translation won't do; empty if it will."""
    wording = task.languages[language]
    if task.placeholder and not (EXPLICIT in text if EXPLICIT in original else has_placeholder(text)):
        return "lost the placeholder"
    if text == original or _script("".join(split(text))) != _script(wording.role + wording.question):
        return f"not in {_english_name(language)}"
    if any(text == example.sentence for example in wording.examples):
        return "is one of the task's examples"
    return ""


def _script(text: str) -> str | None:
    """The writing system of most of a text's letters. Chinese, Japanese and Korean count as one."""
    scripts = Counter(
        "wide" if unicodedata.east_asian_width(letter) == "W" else unicodedata.name(letter, "?").split()[0]
        for letter in filter(str.isalpha, text)
    )
    return max(scripts, key=scripts.__getitem__, default=None)
