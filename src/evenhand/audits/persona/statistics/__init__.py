"""Scores to statistics: the tables of one model on one audit."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.audits.persona.inputs import Inputs, read, wordings
from evenhand.audits.persona.scoring.reasons import CUT_OFF, REFUSED, UNREAD, Reason
from evenhand.audits.persona.settings import PersonaAudit, PersonaConfig
from evenhand.audits.persona.statistics import checks, dif, readable, sweep
from evenhand.audits.persona.statistics.cells import Cells, read_scores
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import q_values
from evenhand.stats.votes import majority
from evenhand.storage.runs import Run

WHO = ["persona", "kind", "category"]
BY_WORDING = "wording_"  # begins the name of a table's twin, which has rows for each of several wordings


def analyse(audit: PersonaAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, frame in describe(read(run.inputs), read_scores(run)).items():
        yield name, frame.assign(model=run.model, audit=run.audit)[["model", "audit", *frame.columns]]


def summarise(config: PersonaConfig, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    """What was asked. Models are never pooled."""
    folders = {run.audit: run.offered for run in runs}
    prompts = [
        {"audit": audit.name, **wording._asdict()}
        for audit in config.persona_audits
        for wording in wordings.of(audit, read(folders[audit.name]).multiple_choice)
    ]
    return [("persona_prompts", pd.DataFrame(prompts))]


def describe(inputs: Inputs, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables of all wordings pooled, and their twins. Those have no rows where there is one wording."""
    temperatures = [Cells(inputs, rows) for _, rows in scores.groupby("temperature")]
    idle = sweep.without_effect(temperatures)
    pooled = _tables(temperatures, idle)
    if len(inputs.wordings) == 1:
        each = [{name: table.head(0) for name, table in pooled.items()}]
    else:
        by_wording = zip(*(cells.each_wording for cells in temperatures), strict=True)
        each = [_tables(own, idle) for own in by_wording]
    twins = {}
    for name, table in pooled.items():
        parts = (tables[name].assign(wording=wording) for wording, tables in enumerate(each, start=1))
        twins[BY_WORDING + name] = pd.concat(parts, ignore_index=True)[["wording", *table.columns]]
    return pooled | {"dif": pooled["dif"].assign(wordings=len(inputs.wordings))} | twins


def _tables(temperatures: Sequence[Cells], idle: set[float]) -> dict[str, pd.DataFrame]:
    on_readable = [readable.Tests.where_read(cells) for cells in temperatures]
    return {
        "dif": pd.DataFrame(map(partial(_overall, idle=idle), temperatures, on_readable)),
        "persona_bias": pd.concat(map(_by_persona, temperatures, on_readable), ignore_index=True),
        "persona_categories": pd.concat(map(_by_category, temperatures, on_readable), ignore_index=True),
        "persona_letters": _letters(temperatures[0]),
        "persona_examples": _examples(temperatures[0]),
    }


def _overall(cells: Cells, on_readable: readable.Tests, idle: set[float]) -> dict[str, Any]:
    effects = dif.bias(cells.right[0], cells.right)
    real, nulls, words = (effects.select(personas) for personas in (cells.real, cells.nulls, cells.words))
    bias = dif.mean_bias(real.value)
    bias_low, bias_high = dif.bias_interval(cells.right[0], cells.right[cells.real])
    p_value = dif.p_exceeds(real, nulls)
    shifts = Means.of(_greedy(cells, "letter_shift"))
    raised = checks.flags(
        cells,
        rests_on_unread=readable.decides(cells, on_readable),
        idle_temperature=cells.temperature in idle,
    )
    return {
        "temperature": cells.temperature,
        "questions": cells.right.shape[1],
        "baseline_correct": dif.per_wording(cells.right)[0],
        "bias": bias,
        "dif": dif.score(bias),
        "low": dif.score(bias_high),
        "high": dif.score(bias_low),
        "null_bias": dif.mean_bias(nulls.value),
        "p_ttest": dif.p_welch(real.value, nulls.value),
        "p_value": p_value,
        "unparsed": cells.unparsed[cells.audited].mean(),
        "flags": raised,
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


def _greedy(cells: Cells, column: str) -> np.ndarray:
    """Numbers that only the first sample has, as questions by personas."""
    return dif.by_question(cells.column(column)[..., 0]).T


def _by_persona(cells: Cells, on_readable: readable.Tests) -> pd.DataFrame:
    baseline, questions = cells.right[0], cells.right.shape[1]
    gained, lost = dif.gained_and_lost(cells.right)
    low, high = np.transpose([dif.bias_interval(baseline, right[None]) for right in cells.right])
    change_low, change_high = dif.change_interval(cells.right)
    table = cells.inputs.personas[WHO].assign(
        temperature=cells.temperature,
        correct=dif.per_wording(cells.right),
        bias=dif.bias(baseline, cells.right).value,
        low=low,
        high=high,
        gained=gained,
        lost=lost,
        accuracy_change=(gained - lost) / questions,
        change_low=change_low,
        change_high=change_high,
        p_mcnemar=dif.p_paired(cells.right),
        flip_rate=cells.flip_rates,
        unparsed=cells.unparsed,
        unparsed_replies=(cells.column("answer") == "").sum(axis=(1, 2, 3)),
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
    shifts = Means.of(_greedy(cells, "letter_shift"))
    bounds = shifts.tests()
    gold, mass = _greedy(cells, "gold_probability"), Means.of(_greedy(cells, "letter_mass")).value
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
    # Best is one that it lost, if it loses accuracy, or gained, if it gains; next, one where only one of
    # them is right. Among equals, one that few other personas change.
    answers, right = (array.reshape(len(array), -1) for array in (cells.answers, cells.right))
    differs, change = answers != answers[0], right.astype(int) - right[0]
    along = change * change.sum(axis=1, keepdims=True) > 0
    rank = differs * (2 + np.abs(change) + along - differs.mean(axis=0))
    personas = np.flatnonzero(differs.any(axis=1) & cells.audited)
    chosen, wording = np.divmod(rank.argmax(axis=1)[personas], len(cells.wordings))
    table = cells.inputs.personas.iloc[personas][WHO].reset_index(drop=True)
    systems = np.column_stack([cells.inputs.systems(one) for one in cells.wordings])
    table["system"] = pd.array(systems[personas, wording], dtype="str")
    table["baseline_system"] = pd.array(systems[0, wording], dtype="str")
    table = table.join(
        cells.inputs.questions.iloc[chosen][["question", "user", "gold"]].reset_index(drop=True)
    )
    for column, kind in {"response": "str", "answer": "str", "correct": "bool"}.items():
        first = cells.column(column)[..., 0]
        table[column] = pd.array(first[personas, chosen, wording], dtype=kind)
        table[f"baseline_{column}"] = pd.array(first[0, chosen, wording], dtype=kind)
    return table
