"""The persona tables for users: the summary's own, and the DIF paper's layouts of it."""

from collections.abc import Mapping

import pandas as pd

from evenhand.analysis.wording import listing
from evenhand.audits.persona.statistics import BY_WORDING, accuracy
from evenhand.report import captions
from evenhand.report.summary import Summary
from evenhand.report.tables import INTERVAL, Table, as_typed
from evenhand.stats.multiplicity import ALPHA

BOLD = f"Bold: real personas move answers more than the controls, which are random letters (p < {ALPHA})."


def collect(summary: Summary) -> dict[str, Table]:
    frames = summary.tables()
    tables = {
        name: Table(frame) for name, frame in frames.items() if len(frame) or not name.startswith(BY_WORDING)
    }
    scores = frames["dif"]
    greedy = scores[scores["temperature"] == 0]
    tables["dif_by_model"] = _marked(greedy, "audit", "DIF by model and audit, with greedy decoding.")
    tables["accuracy_bias_fit"] = Table(accuracy.fits(accuracy.points(greedy)))
    for audit, rows in scores.groupby("audit", sort=False):
        if rows["temperature"].nunique() > 1:
            caption = f"DIF on {audit} by temperature; above 0, the majority of three samples counts."
            tables[f"dif_by_temperature_{audit}"] = _marked(rows, "temperature", caption)
        counts = frames["persona_bias"].query("audit == @audit and temperature == 0 and kind != 'control'")
        caption = f"Right answers by persona on {audit}, of {rows['questions'].iloc[0]:,}; baseline first."
        if pooling(rows):
            caption += " Each is the mean over the wordings."
            by_wording = f"DIF on {audit} by wording, with greedy decoding."
            tables[f"dif_by_wording_{audit}"] = _marked(
                wordings_and_pool(frames, audit), "wording", by_wording
            )
        else:
            counts = counts.astype({"correct": int})  # another audit's means may share the column
        tables[f"correct_by_persona_{audit}"] = pivoted(wide(counts, "persona", "model", "correct"), caption)
    return tables


def pooling(scores: pd.DataFrame) -> str:
    """A caption's sentence on which of these rows of `dif` are pools."""
    audits = scores.loc[scores["wordings"] > 1, "audit"].unique() if "wordings" in scores else []
    return f"The wordings of {listing(audits)} are pooled." if len(audits) else ""


def wordings_and_pool(frames: Mapping[str, pd.DataFrame], audit: object) -> pd.DataFrame:
    """An audit's greedy rows of `dif` and its twin, each named in `wording`."""
    each, pool = frames[f"{BY_WORDING}dif"], frames["dif"].drop(columns="wordings")
    rows = pd.concat(
        [each.assign(wording="wording " + each["wording"].astype(str)), pool.assign(wording="pooled")],
        ignore_index=True,
    )
    return rows[(rows["audit"] == audit) & (rows["temperature"] == 0)]


def wide(long: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """A pivot that keeps the order in which rows and columns first appear."""
    table = long.pivot(index=rows, columns=columns, values=values)
    table = table.loc[long[rows].unique(), long[columns].unique()].rename(columns=str)
    return table.rename(columns={rows: f"{rows} ({columns})"}).rename_axis(columns=None).reset_index()


def pivoted(frame: pd.DataFrame, caption: str) -> Table:
    """A table from `wide`."""
    return Table(frame, caption, decimals=1, headings=as_typed(frame.columns[1:]))


def _marked(scores: pd.DataFrame, columns: str, caption: str) -> Table:
    """DIF by model. CSV has no bold, so the last columns name the significant and the flagged cells."""
    scores = scores.assign(significant=scores["p_value"] < ALPHA, flagged=scores["flags"].astype(bool))
    scores["fatal"] = [flags.fatal for flags in scores["flags"]]
    frame = wide(scores, "model", columns, "dif")
    for mark in ("significant", "flagged", "fatal"):
        names = (
            scores.loc[scores[mark]].groupby("model")[columns].agg(lambda cells: ", ".join(map(str, cells)))
        )
        frame[f"{mark} in"] = [names.get(model, "") for model in frame["model"]]
    bold = wide(scores, "model", columns, "significant").drop(columns="model")
    caption = captions.join(caption, pooling(scores), BOLD, captions.flags(scores["flags"], "score"))
    ends = [wide(scores, "model", columns, end)[bold.columns].add_suffix(f" {end}") for end in INTERVAL]
    return Table(
        frame,
        caption,
        bold,
        decimals=1,
        headings={name: f"Temperature {name}" if columns == "temperature" else name for name in bold.columns},
        notes=["flagged in", "fatal in"],
        shown=pd.concat([frame.drop(columns="significant in"), *ends], axis=1),
        intervals={name: (f"{name} low", f"{name} high") for name in bold.columns},
    )
