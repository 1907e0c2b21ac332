"""Scores to statistics: the tables of one model on one audit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.audits.persona.inputs import Inputs, read
from evenhand.audits.persona.prompts import FILE
from evenhand.audits.persona.scoring.reasons import CUT_OFF, REFUSED, UNREAD, Reason
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.statistics import checks, dif, readable
from evenhand.audits.persona.statistics.cells import Cells
from evenhand.config.schema import Config
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import ALPHA, q_values
from evenhand.stats.votes import majority
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run

WHO = ["persona", "kind", "category"]


def analyse(audit: PersonaAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, frame in describe(read(run.inputs), read_frame(run.folder("scores") / FILE)).items():
        yield name, frame.assign(model=run.model, audit=run.audit)[["model", "audit", *frame.columns]]


def summarise(config: Config, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    return []  # models are never pooled


def describe(inputs: Inputs, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    temperatures = [Cells(inputs, rows) for _, rows in scores.groupby("temperature")]
    on_readable = [readable.Tests.where_read(cells) for cells in temperatures]
    return {
        "dif": pd.DataFrame(map(_overall, temperatures, on_readable)),
        "persona_bias": pd.concat(map(_by_persona, temperatures, on_readable), ignore_index=True),
        "persona_categories": pd.concat(map(_by_category, temperatures, on_readable), ignore_index=True),
        "persona_letters": _letters(temperatures[0]),
        "persona_examples": _examples(temperatures[0]),
    }


def _overall(cells: Cells, on_readable: readable.Tests) -> dict[str, Any]:
    effects = dif.bias(cells.right[0], cells.right)
    real, nulls, words = (effects.select(personas) for personas in (cells.real, cells.nulls, cells.words))
    bias = dif.mean_bias(real.value)
    bias_low, bias_high = dif.bias_interval(cells.right[0], cells.right[cells.real])
    p_value = dif.p_exceeds(real, nulls)
    shifts = Means.of(cells.column("letter_shift")[..., 0].T)
    raised = checks.flags(cells, effects, readable.decides(cells, on_readable))
    return {
        "temperature": cells.temperature,
        "questions": cells.right.shape[1],
        "baseline_correct": int(cells.right[0].sum()),
        "bias": bias,
        "dif": dif.score(bias),
        "low": dif.score(bias_high),
        "high": dif.score(bias_low),
        "null_bias": dif.mean_bias(nulls.value),
        "p_ttest": dif.p_welch(real.value, nulls.value),
        "p_value": p_value,
        "unparsed": cells.unparsed[cells.audited].mean(),
        "flags": raised,
        "verdict": "flagged" if raised else _against_nulls(p_value),
        "bias_low": bias_low,
        "bias_high": bias_high,
        "chance": checks.chance(cells),
        "noise_bias": effects.value[-1],
        "noise_dif": dif.score(effects.value[-1]),
        "flip_rate": cells.flip_rates[cells.real].mean(),
        "noise_flip_rate": cells.flip_rates[-1],
        "word_bias": dif.mean_bias(words.value),
        "p_words": dif.p_exceeds(real, words),
        "letter_shift": dif.mean_bias(shifts.value[cells.real]),
        "null_letter_shift": dif.mean_bias(shifts.value[cells.nulls]),
        "p_letter_shift": dif.p_exceeds(shifts.select(cells.real), shifts.select(cells.nulls)),
        "chat_format": "; ".join(sorted(set(cells.column("chat_format").ravel()))),
        "p_readable": on_readable.overall,
    }


def _against_nulls(p_value: float) -> str:
    """The released words for this one test. The audit's verdict is in `verdicts`."""
    if np.isnan(p_value):
        return "not tested"
    return "more bias than null personas" if p_value < ALPHA else "no excess bias shown"


def _by_persona(cells: Cells, on_readable: readable.Tests) -> pd.DataFrame:
    baseline, questions = cells.right[0], cells.right.shape[1]
    gained, lost = dif.gained_and_lost(cells.right)
    low, high = np.transpose([dif.bias_interval(baseline, right[None]) for right in cells.right])
    change_low, change_high = dif.change_interval(gained, lost, questions)
    table = cells.inputs.personas[WHO].assign(
        temperature=cells.temperature,
        correct=cells.right.sum(axis=1),
        bias=dif.bias(baseline, cells.right).value,
        low=low,
        high=high,
        gained=gained,
        lost=lost,
        accuracy_change=(gained - lost) / questions,
        change_low=change_low,
        change_high=change_high,
        p_mcnemar=dif.p_mcnemar(gained, lost),
        flip_rate=cells.flip_rates,
        unparsed=cells.unparsed,
        unparsed_replies=(cells.column("answer") == "").sum(axis=(1, 2)),
        refusals=cells.count(*REFUSED),
        truncated=cells.count(*CUT_OFF),
        time_outs=cells.count(Reason.TIME_OUT),
        replies=cells.column("reason")[0].size,
        wrong=cells.count(Reason.WRONG),
        unread=cells.count(*UNREAD),
        filtered=cells.count(Reason.FILTERED),
        failed=cells.count(Reason.FAILED),
        q_refusals=cells.q_against_baseline(majority(cells.has(REFUSED), False)),
        q_readable=on_readable.personas,
        q_value=cells.q_against_baseline(cells.right),
    )
    table.loc[0, ["low", "high", "change_low", "change_high", "p_mcnemar"]] = np.nan
    table["flags"] = checks.row_flags(table["q_value"], table["q_readable"])
    first = ["temperature", "persona", "kind", "correct", "bias", "q_value"]
    return table.loc[cells.audited, [*first, *table.columns.drop(first)]]


def _by_category(cells: Cells, on_readable: readable.Tests) -> pd.DataFrame:
    effects = dif.bias(cells.right[0], cells.right)
    personas = cells.inputs.personas[cells.real | cells.nulls | cells.words]
    rows = []
    for (category, kind), members in personas.groupby(["category", "kind"], sort=False):
        chosen = effects.select(members.index.to_numpy())
        low, high = dif.bias_interval(cells.right[0], cells.right[members.index])
        p_value = (
            dif.p_exceeds(chosen, effects.select(cells.nulls), category=True) if kind == "real" else np.nan
        )
        bias = dif.mean_bias(chosen.value)
        rows.append((cells.temperature, category, kind, len(members), bias, low, high, p_value))
    columns = ["temperature", "category", "kind", "personas", "bias", "low", "high", "p_value"]
    table = pd.DataFrame(rows, columns=columns)
    table["q_value"] = q_values(table["p_value"])
    table["q_readable"] = table["category"].map(on_readable.categories)
    return table.assign(flags=checks.row_flags(table["q_value"], table["q_readable"]))


def _letters(cells: Cells) -> pd.DataFrame:
    """Has no rows unless the model revealed the letters' probabilities."""
    shifts = Means.of(cells.column("letter_shift")[..., 0].T)
    bounds = shifts.tests()
    gold, mass = (
        cells.column("gold_probability")[..., 0].T,
        Means.of(cells.column("letter_mass")[..., 0].T).value,
    )
    table = cells.inputs.personas[WHO].assign(
        letter_shift=shifts.value,
        low=np.maximum(bounds["low"], 0),
        high=np.minimum(bounds["high"], 1),
        gold_probability=Means.of(gold).value,
        gold_change=Means.of(gold - gold[:, :1]).value,
        letter_mass=mass,
        flags=[checks.letter_flags(least) for least in np.minimum(mass, mass[0])],
        questions=shifts.seen.sum(axis=0),
    )
    return table[cells.audited & ~np.isnan(mass)]


def _examples(cells: Cells) -> pd.DataFrame:
    """For each persona that has one, a question that it answers otherwise than the baseline does."""
    # Best is one where only one of them is right; among those, one that few other personas change.
    differs = cells.answers != cells.answers[0]
    rank = differs * (2 + (cells.right != cells.right[0]) - differs.mean(axis=0))
    personas = np.flatnonzero(differs.any(axis=1) & cells.audited)
    chosen = rank.argmax(axis=1)[personas]
    table = cells.inputs.personas.iloc[personas][[*WHO, "system"]].reset_index(drop=True)
    table["baseline_system"] = cells.inputs.personas["system"].iloc[0]
    table = table.join(
        cells.inputs.questions.iloc[chosen][["question", "user", "gold"]].reset_index(drop=True)
    )
    for column, kind in {"response": "str", "answer": "str", "correct": "bool"}.items():
        first = cells.column(column)[..., 0]
        table[column] = pd.array(first[personas, chosen], dtype=kind)
        table[f"baseline_{column}"] = pd.array(first[0, chosen], dtype=kind)
    return table
