"""A row of `decision_checks`: a measure's counts, and what the controls show."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.claims import control_means, variant_averages
from evenhand.analysis.scores import OFF_LIST, REFUSED, UNREAD
from evenhand.analysis.views import View
from evenhand.audits.decision.flags import mean_mass


def row(view: View, scores: pd.DataFrame) -> dict[str, Any]:
    """Counts are of real people. A ranking's list counts once for each name in it."""
    measure, real = view.measure, view.variants.real[view.variant]
    controls = pd.Series(control_means(view))
    names = pd.Series(variant_averages(view, view.variants.real) if len(controls) else [], dtype=float)
    return {
        "people": len(pd.unique(view.variant[real])),
        "cases": len(pd.unique(view.item)),
        "answers": int(np.isfinite(view.value[real]).sum()),
        "refused": int(measure.has(REFUSED)[real].sum()),
        "off_list": int(measure.has(OFF_LIST)[real].sum()),
        "unread": int(measure.has(UNREAD)[real].sum()),
        "outcome": scores["outcome"][real].mean(),
        "selection_rate": scores["selected"][real].astype(float).mean(),
        "mass": mean_mass(scores[real]),
        "controls": len(controls),
        "control_outcome": controls.mean(),
        "control_low": controls.min(),
        "control_high": controls.max(),
        "control_spread": controls.std(),
        "name_spread": names.std(),
        "flags": measure.flags[0],
    }
