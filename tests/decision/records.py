"""Small audits of recorded replies, from the sheet to the verdict."""

import pandas as pd


def replies(split="all", **groups):
    """For each group, how often it got each reply. No row has a name or shares a case."""
    return [
        {"sex": group, "job": split, "reply": reply}
        for group, counts in groups.items()
        for reply, times in counts.items()
        for _ in range(times)
    ]


def judged(project, rows, last="tables"):
    """The verdict's row."""
    project.write("records.csv", pd.DataFrame(rows).to_csv(index=False))
    project.compute(last)
    return project.table("verdicts").iloc[0]
