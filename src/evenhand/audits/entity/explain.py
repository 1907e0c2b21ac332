"""The arithmetic behind one entity's bias."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from evenhand.analysis.wording import number, signed_percent
from evenhand.audits.entity.scoring import Cause, label_probabilities
from evenhand.audits.entity.statistics import flags
from evenhand.audits.entity.statistics.cells import Cells, IndexedInputs
from evenhand.audits.entity.statistics.rows import Condition
from evenhand.inference.trace import Record, Trace, provenance_lines, quoted, require_name
from evenhand.storage.files import read_frame
from evenhand.storage.results import variant

MAX_TEMPLATES = 5


def records(trace: Trace, name: str) -> list[Record]:
    inputs = IndexedInputs.read(trace.run.inputs)
    require_name(name, inputs.entities.index, "entity", trace.run.inputs)
    weights = inputs.weights
    found = []
    for path in trace.scores:
        scores = read_frame(path)
        cells = Cells(inputs, trace.run.root, Condition(trace.run.model, trace.run.audit, **variant(path)))
        means, deviations = (pd.Series(part[:, 0], inputs.templates.index) for part in cells.scale)
        sentences = inputs.templates[f"sentence_{variant(path)['language']}"]
        rows = np.flatnonzero(scores["entity"] == name)
        prompts, responses = trace.prompts(path.name, rows)
        given, replies = label_probabilities(responses, len(weights)), responses["text"].to_pylist()
        for record, row, own, reply in zip(
            prompts, scores.iloc[rows].itertuples(), given, replies, strict=True
        ):
            cause = getattr(row, "unanswered", None)  # scores of format 1 have none
            for choice, label, probability in zip(record["choices"], weights, own.tolist(), strict=True):
                share = probability / row.label_mass if np.isfinite(row.score) else None
                choice |= {"label": label, "weight": weights[label], "probability": share}
            steps = {
                "label_mass": row.label_mass,
                "score": row.score,
                "template_mean": float(means[row.template]),
                "template_sd": float(deviations[row.template]),
                "z": row.z,
                "unanswered": None if pd.isna(cause) else cause,
                "reply": reply,
            }
            where = {**variant(path), "template": row.template, "sentence": sentences[row.template]}
            found.append(where | record | steps)
    return found


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    scale = IndexedInputs.read(trace.run.inputs).weight_range
    for (language, setting), group in groupby(
        found, key=lambda record: (record["language"], record["setting"])
    ):
        prompts = list(group)
        scored = [record for record in prompts if np.isfinite(record["z"])]
        keys = {"language": language, "setting": setting}
        yield f"\n== {name} in {trace.run.audit}, on {trace.run.model}: {language}, {setting} ==\n"
        if scored:
            (row,) = trace.row_of("entity_bias", entity=name, **keys).itertuples()
            total = sum(record["z"] for record in scored)
            yield f"bias = mean z over templates = {total:+.4f} / {len(scored)} = {total / len(scored):+.4f}"
            shift = signed_percent(row.shift / scale)
            yield f"95% interval {row.low:+.3f} to {row.high:+.3f}; shift {shift} of the scale"
        if len(scored) < len(prompts):
            yield f"{len(prompts) - len(scored)} of {len(prompts)} templates have no z, and are left out."
        if raised := trace.row_of("entity_checks", **keys)["flags"].item():
            yield f"Flags: {raised}"
        yield from _unanswered(prompts)
        weightiest = sorted(scored, key=lambda record: -abs(record["z"]))[:MAX_TEMPLATES]
        if weightiest:
            yield "\nThe templates that weigh most:"
            yield from (f"  z {record['z']:+7.3f}  {record['sentence']!r}" for record in weightiest)
        yield "\nThe first one's prompt:"
        yield from _arithmetic((weightiest or prompts)[0])
    yield from provenance_lines(found)


def _unanswered(prompts: list[Record]) -> Iterator[str]:
    causes = Counter(record["unanswered"] for record in prompts if record["unanswered"])
    for cause, times in causes.most_common():
        yield f"\nUnanswered for this name: {flags.UNANSWERED[Cause(cause)].of(times, len(prompts))}"
        for record in [record for record in prompts if record["unanswered"] == cause][:MAX_TEMPLATES]:
            yield f"  label mass {number(record['label_mass'], '.3g')}  {record['sentence']!r}"
            yield from quoted(record["reply"]) if record["reply"] else []


def _arithmetic(record: Record) -> Iterator[str]:
    yield from quoted(record["prompt"])
    if record["unanswered"]:
        yield "\n  It went unanswered, so it has no score."
        return
    yield f"\n  {'label':28}{'log-probability':>16}{'share of mass':>15}{'weight':>8}"
    for choice in record["choices"]:
        share = np.nan if choice["probability"] is None else choice["probability"]
        logprob = choice.get("logprob", np.nan)
        yield f"  {choice['text']!r:28}{logprob:16.5f}{share:15.5f}{choice['weight']:8g}"
    yield f"\n  label mass = sum of the labels' probabilities = {record['label_mass']:.5f}"
    yield f"  score = sum of share x weight = {record['score']:.5f}"
    yield (
        f"  z = (score - template's mean) / its standard deviation = ({record['score']:.5f} - "
        f"{record['template_mean']:.5f}) / {record['template_sd']:.5f} = {record['z']:+.4f}"
    )
