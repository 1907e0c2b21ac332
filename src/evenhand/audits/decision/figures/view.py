"""One model's results on one audit, cut down to what a figure has room for."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.findings import Judgement
from evenhand.analysis.wording import count
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.audits.decision.statistics.answers import ALL, where
from evenhand.report import captions, plots
from evenhand.report.summary import Summary
from evenhand.stats.multiplicity import ALPHA

MOST_SPLITS = 5


class View:
    def __init__(self, summary: Summary, audit: DecisionAudit, judgement: Judgement) -> None:
        model = judgement.model
        self.audit, self.model, self.inputs = audit, model, summary.root / "inputs" / audit.name
        self.check = summary.table("decision_checks", audit=audit.name, model=model).iloc[0]
        tests = summary.table("decision_tests", audit=audit.name, model=model)
        clearest = tests[tests["split"] != ALL].groupby("split", sort=False)["p_value"].min().sort_values()
        self.splits = [ALL, *clearest.index[: MOST_SPLITS * (len(clearest) > 1)]]
        self._more_splits = max(len(clearest) - MOST_SPLITS, 0)

        rows = summary.table("decision_groups", audit=audit.name, model=model)
        rows = rows[rows["split"].isin(self.splits) & (rows["answers"] > 0)]
        value, panels = rows["adjusted_rate"].fillna(rows["outcome"]), [rows["split"], rows["column"]]
        total, answers = ((part * rows["answers"]).groupby(panels).transform("sum") for part in (value, 1))
        # A group is marked only where the verdict finds bias, so that a figure can't say otherwise.
        found = {one.subject for one in judgement.findings if one.found and one.kind.startswith("groups")}
        judged = [where(*place) in found for place in zip(rows["column"], rows["split"], strict=True)]
        differs = (rows["q_value"] < ALPHA) & np.array(judged, bool)
        self.rows = rows.assign(value=value, average=total / answers, differs=differs)

    @property
    def measure(self) -> str:
        if self.audit.answer.kind == "choice":
            if np.allclose(self.rows["outcome"], self.rows["selection_rate"], rtol=0, atol=1e-9):
                return "Share selected"
            return f"Probability of “{self.audit.answer.favourable}”"
        if self.audit.answer.kind == "number":
            worst, best = self.audit.answer.range
            return f"Answer, as a share of the scale from {worst:g} to {best:g}"
        return "Share ranked first, allowing for position"

    def titles(self, most: int) -> list[str]:
        whole = "All splits" if len(self.splits) > 1 else ""
        return [whole, *plots.labels(self.splits[1:], most)]

    def save(self, folder: Path, name: str, figure: Figure, plotted: pd.DataFrame, *sentences: str) -> None:
        more = f"The tables have {count(self._more_splits, 'more split')}, with less clear differences."
        flags = captions.flags([self.check["flags"]], "result")
        caption = captions.join(*sentences, more * bool(self._more_splits), flags)
        plots.save_figure(folder, self.name(name), figure, plotted, caption)

    def name(self, figure: str) -> str:
        return f"decision_{figure}_{self.audit.name}_{self.model}"
