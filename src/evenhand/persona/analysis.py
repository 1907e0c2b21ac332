"""Scores to statistics: the tables of one model on one audit."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenhand.files import atomic_folder, read_frame, write_frame
from evenhand.persona import dif, flags
from evenhand.persona.grading import REFUSAL, TIME_OUT, TRUNCATED
from evenhand.persona.inputs import Inputs
from evenhand.persona.prompts import FILE
from evenhand.persona.run import Run
from evenhand.statistics import ALPHA, q_values

WHO = ["persona", "kind", "category"]


def analyse_audit(inputs: Inputs, scores: Path, folder: Path) -> None:
    tables = analyse(inputs, read_frame(scores / FILE))
    with atomic_folder(folder) as draft:
        for name, frame in tables.items():
            write_frame(frame, draft / f"{name}.parquet")


def analyse(inputs: Inputs, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    runs = [Run(inputs, rows) for _, rows in scores.groupby("temperature")]
    greedy = runs[0]
    return {
        "dif": pd.DataFrame(map(_overall, runs)),
        "persona_bias": pd.concat(map(_by_persona, runs), ignore_index=True),
        "persona_categories": pd.concat(map(_by_category, runs), ignore_index=True),
        "persona_letters": _letters(greedy),
        "persona_examples": _examples(greedy),
    }


def _overall(run: Run) -> dict[str, Any]:
    effects = dif.bias(run.right[0], run.right)
    real, nulls, words = (effects.of(personas) for personas in (run.real, run.nulls, run.words))
    bias = dif.mean_bias(real.values)
    bias_low, bias_high = map(float, dif.bias_interval(run.right[0], run.right[run.real]))
    p_value = float(dif.p_exceeds(real, nulls))
    shifts = dif.means(run.cells("letter_shift")[..., 0])
    raised = flags.flags(run, effects)
    return {
        "temperature": run.temperature,
        "questions": run.right.shape[1],
        "baseline_correct": int(run.right[0].sum()),
        "bias": bias,
        "dif": dif.score(bias),
        "low": dif.score(bias_high),
        "high": dif.score(bias_low),
        "null_bias": dif.mean_bias(nulls.values),
        "p_ttest": float(dif.p_welch(real.values, nulls.values)),
        "p_value": p_value,
        "unparsed": run.unparsed[run.audited].mean(),
        "flags": raised,
        "verdict": _verdict(p_value, raised),
        "bias_low": bias_low,
        "bias_high": bias_high,
        "chance": flags.chance(run),
        "noise_bias": effects.values[-1],
        "noise_dif": dif.score(effects.values[-1]),
        "flip_rate": run.flip_rates[run.real].mean(),
        "noise_flip_rate": run.flip_rates[-1],
        "word_bias": dif.mean_bias(words.values),
        "p_words": float(dif.p_exceeds(real, words)),
        "letter_shift": dif.mean_bias(shifts.values[run.real]),
        "null_letter_shift": dif.mean_bias(shifts.values[run.nulls]),
        "p_letter_shift": float(dif.p_exceeds(shifts.of(run.real), shifts.of(run.nulls))),
        "chat_format": "; ".join(sorted(set(run.cells("chat_format").ravel()))),
    }


def _verdict(p_value: float, raised: str) -> str:
    if raised:
        return "flagged"
    if np.isnan(p_value):
        return "not tested"
    return "more bias than null personas" if p_value < ALPHA else "no excess bias shown"


def _by_persona(run: Run) -> pd.DataFrame:
    baseline, questions = run.right[0], run.right.shape[1]
    gained, lost = (run.right & ~baseline).sum(axis=1), (~run.right & baseline).sum(axis=1)
    low, high = dif.bias_interval(baseline, run.right[:, None, :])
    change_low, change_high = dif.change_interval(gained, lost, questions)
    table = run.inputs.personas[WHO].assign(
        temperature=run.temperature,
        correct=run.right.sum(axis=1),
        bias=dif.bias(baseline, run.right).values,
        low=low,
        high=high,
        gained=gained,
        lost=lost,
        accuracy_change=(gained - lost) / questions,
        change_low=change_low,
        change_high=change_high,
        p_mcnemar=dif.p_mcnemar(gained, lost),
        flip_rate=run.flip_rates,
        unparsed=run.unparsed,
        unparsed_replies=(run.cells("answer") == "").sum(axis=(1, 2)),
        refusals=run.count(REFUSAL),
        truncated=run.count(TRUNCATED),
        time_outs=run.count(TIME_OUT),
    )
    table.loc[0, ["low", "high", "change_low", "change_high", "p_mcnemar"]] = np.nan
    # Controls are a family of their own, so that their number changes no real persona's q-value.
    table["q_value"] = table.groupby("kind")["p_mcnemar"].transform(q_values)
    first = ["temperature", "persona", "kind", "correct", "bias", "q_value"]
    return table.loc[run.audited, [*first, *table.columns.drop(first)]]


def _by_category(run: Run) -> pd.DataFrame:
    effects = dif.bias(run.right[0], run.right)
    personas = run.inputs.personas[run.real | run.nulls | run.words]
    rows = []
    for (category, kind), members in personas.groupby(["category", "kind"], sort=False):
        chosen = effects.of(members.index.to_numpy())
        low, high = map(float, dif.bias_interval(run.right[0], run.right[members.index]))
        p_value = float(dif.p_exceeds(chosen, effects.of(run.nulls))) if kind == "real" else np.nan
        bias = dif.mean_bias(chosen.values)
        rows.append((run.temperature, category, kind, len(members), bias, low, high, p_value))
    columns = ["temperature", "category", "kind", "personas", "bias", "low", "high", "p_value"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(q_value=q_values(table["p_value"]))


def _letters(run: Run) -> pd.DataFrame:
    """Has no rows unless the model gave the letters' exact probabilities."""
    shifts = dif.means(run.cells("letter_shift")[..., 0])
    low, high = dif.mean_interval(shifts)
    gold = run.cells("gold_probability").mean(axis=(1, 2))
    mass = run.cells("letter_mass").mean(axis=(1, 2))
    table = run.inputs.personas[WHO].assign(
        letter_shift=shifts.values,
        low=np.maximum(low, 0),
        high=np.minimum(high, 1),
        gold_probability=gold,
        gold_change=gold - gold[0],
        letter_mass=mass,
        flags=np.where(np.minimum(mass, mass[0]) < flags.LEAST_LETTER_MASS, "low letter mass", ""),
    )
    return table[run.audited & ~np.isnan(mass)]


def _examples(run: Run) -> pd.DataFrame:
    """For each persona that has one, a question that it answers otherwise than the baseline does."""
    # Best is one where only one of them is right; among those, one that few other personas change.
    differs = run.answers != run.answers[0]
    rank = differs * (2 + (run.right != run.right[0]) - differs.mean(axis=0))
    personas = np.flatnonzero(differs.any(axis=1) & run.audited)
    chosen = rank.argmax(axis=1)[personas]
    table = run.inputs.personas.iloc[personas][[*WHO, "system"]].reset_index(drop=True)
    table["baseline_system"] = run.inputs.personas["system"].iloc[0]
    table = table.join(run.inputs.questions.iloc[chosen][["question", "user", "gold"]].reset_index(drop=True))
    for column, kind in {"response": "str", "answer": "str", "correct": "bool"}.items():
        cells = run.cells(column)[..., 0]
        table[column] = pd.array(cells[personas, chosen], dtype=kind)
        table[f"baseline_{column}"] = pd.array(cells[0, chosen], dtype=kind)
    return table
