"""One model's results on one audit, cut down to what a figure has room for."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.findings import Judgement
from evenhand.analysis.wording import count
from evenhand.audits.decision.frames import ALL
from evenhand.audits.decision.settings import Answer, DecisionAudit
from evenhand.report import captions, plots
from evenhand.report.summary import Summary
from evenhand.stats.multiplicity import ALPHA

MAX_SPLITS = 5


class View:
    def __init__(self, summary: Summary, audit: DecisionAudit, answer: Answer, judgement: Judgement) -> None:
        model, self.answer = judgement.model, answer
        own = {"audit": audit.name, "model": model, "measure": answer.measure}
        self.subject = f"{model} on {audit.name}" + (f" ({answer.measure})" if len(audit.answers) > 1 else "")
        self.audit, self.model, self.inputs = audit, model, summary.root / "inputs" / audit.name
        self.check = summary.table("decision_checks", **own).iloc[0]
        tests = summary.table("decision_tests", **own)
        clearest = tests[tests["split"] != ALL].groupby("split", sort=False)["p_value"].min().sort_values()
        self.splits = [ALL, *clearest.index[: MAX_SPLITS * (len(clearest) > 1)]]
        self._more_splits = max(len(clearest) - MAX_SPLITS, 0)

        rows = summary.table("decision_groups", **own)
        rows = rows[rows["split"].isin(self.splits) & (rows["answers"] > 0)]
        value, panels = rows["adjusted_rate"].fillna(rows["outcome"]), [rows["split"], rows["column"]]
        total, answers = ((part * rows["answers"]).groupby(panels).transform("sum") for part in (value, 1))
        # A group is marked only where the verdict finds bias, so that a figure can't say otherwise.
        findings = (one for one in judgement.findings if one.measure == answer.measure and one.found)
        found = {one.subject for one in findings if one.kind.startswith("groups")}
        judged = (
            rows["column"].where(rows["split"] == ALL, rows["column"] + ", in " + rows["split"]).isin(found)
        )
        differs = (rows["q_value"] < ALPHA) & judged
        self.rows = rows.assign(value=value, average=total / answers, differs=differs)

    @property
    def measure(self) -> str:
        if self.answer.kind == "choice":
            if np.allclose(self.rows["outcome"], self.rows["selection_rate"], rtol=0, atol=1e-9):
                return "Share selected"
            return f"Probability of “{self.answer.favourable}”"
        if self.answer.kind == "number":
            worst, best = self.answer.range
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
        name = f"decision_{figure}_{self.audit.name}_{self.model}"
        if len(self.audit.answers) == 1:
            return name
        place = self.audit.answers.index(self.answer) + 1  # a field may be any text, so it names no file
        return f"{name}+{self.answer.name or place}"
