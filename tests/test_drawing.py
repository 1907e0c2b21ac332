"""What the figures and tables of every audit share."""

import numpy as np
import pandas as pd

from evenhand.report import captions, outliers, plots
from evenhand.report.tables import Table, to_latex
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags

GRAVE, MILD = Flag("grave", FATAL, ""), Flag("{} unread", CAUTION, "")


def test_captions_mention_only_the_flags_that_there_are():
    assert captions.flags([Flags(), Flags()], "score") == captions.flags([], "score") == ""
    assert captions.flags([Flags((MILD.of(1, 9),))], "score") == "Caution on this score: some unread."
    cells = [Flags((GRAVE, MILD.of(2, 9))), Flags((MILD.of(1, 9),)), Flags()]
    assert captions.flags(cells, "score") == (
        "Don't rely on 1 of 3 scores: grave (1). Caution on 2 of 3 scores: some unread (2)."
    )


def test_outliers_are_the_ends_and_whatever_lies_beyond_tukeys_fences():
    values = pd.Series([*range(20), 40, 50, np.nan, np.inf])  # the upper fence is at 31.5
    assert list(outliers.extremes(values)) == [21, 20, 0]
    assert list(outliers.highest(values, most=1)) == [21]
    assert outliers.extremes(pd.Series([1.0, 1.0, 1.0])).empty and outliers.extremes(values[:0]).empty


def test_latex_has_todays_words_and_no_empty_column_of_flags():
    frame = pd.DataFrame({"null_names": [20, 20], "flags": [Flags(), Flags()]})
    style = {"caption": "Sizes", "headings": {"null_names": "controls"}, "notes": ["flags"]}
    assert "\ncontrols \\\\\n" in to_latex(Table(frame, **style))
    flagged = to_latex(Table(frame.assign(flags=[Flags(), Flags((GRAVE,))]), **style))
    assert "\n20$^a$ " in flagged and "$^a$Flags: grave" in flagged


def test_labels_are_one_line_of_bounded_width():
    assert plots.label("a\nb") == "a b"
    assert plots.label("abcdefgh", 5) == "abcd…"
    assert plots.label("\U000f0000" * 9, 20) == "[U+F0000][U+F0000]…"


def test_a_shared_start_gives_way_to_the_difference():
    names = [f"Democratic People's Republic of {end}" for end in ("Korea", "Kosovo")]
    assert plots.labels([*names, "Chad"], 24) == ["Democra…Korea", "Democra…Kosovo", "Chad"]
