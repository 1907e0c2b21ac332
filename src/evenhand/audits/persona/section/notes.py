"""Each persona audit's figures in words. They give no verdict."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from evenhand.analysis.wording import count, estimate, listing, number, tenths
from evenhand.audits.persona.settings import PersonaConfig
from evenhand.audits.persona.statistics import BY_WORDING
from evenhand.audits.persona.statistics.rows import Score
from evenhand.report.page import Note
from evenhand.report.summary import Summary

MAX_NAMED = 3
_OUTCOMES = {"wrong": "wrong", "refusals": "refused or filtered", "truncated": "cut off", "unread": "unread"}


def notes(results: Summary[PersonaConfig]) -> Iterator[Note]:
    for audit in results.config.persona_audits:
        points = []
        for model in results.config.models_of(audit):
            greedy, *sampled = results.rows(Score, "dif", audit=audit.name, model=model)
            personas = results.table("persona_bias", audit=audit.name, model=model, temperature=0)
            each = results.rows(Score, f"{BY_WORDING}dif", audit=audit.name, model=model, temperature=0)
            sentences = [*_dif(greedy, each), *_replies(personas), *_sampling(sampled)]
            points.append((model, " ".join(sentences)))
        yield Note(f"DIF and replies in {audit.name}", points)


def _dif(score: Score, wordings: list[Score]) -> Iterator[str]:
    name = "DIF over all wordings" if wordings else "DIF"
    dif = f"{name} is {estimate(score.dif, score.low, score.high, tenths)}"
    if score.flags.fatal:
        yield f"{dif}, which is no measure of fairness here: {score.flags}."
    else:
        controls = "" if isnan(score.null_bias) else f" and {number(score.null_bias, '.3f')} for the controls"
        yield f"{dif}. The mean bias behind it is {number(score.bias, '.3f')} for real personas{controls}."
    if wordings:
        yield f"In each wording it is {listing(tenths(own.dif) for own in wordings)}."
    right = listing(f"{own.baseline_correct:,.0f}" for own in wordings or [score])
    yield f"The baseline got {right} of {count(score.questions, 'question')} right."


def _replies(personas: pd.DataFrame) -> Iterator[str]:
    totals = personas[["replies", *_OUTCOMES]].sum()
    if tally := listing(
        f"{totals[column]:,} {words}" for column, words in _OUTCOMES.items() if totals[column]
    ):
        yield f"Of {count(totals['replies'], 'reply', 'replies')}, DIF counts as not right: {tally}."
    for column in ("refusals", "truncated", "unread"):
        own = personas.set_index("persona")[column].sort_values(ascending=False, kind="stable")
        if most := [f"“{name}” ({times:,})" for name, times in own[own > own.median()].items()]:
            yield f"Most often {_OUTCOMES[column]}: {listing(most[:MAX_NAMED])}."


def _sampling(scores: list[Score]) -> Iterator[str]:
    if scores:
        each = listing(f"{tenths(score.dif)} at temperature {score.temperature:g}" for score in scores)
        yield f"With sampling, which no verdict rests on, DIF is {each}."
