"""`columns.count`: a row that stands for several people."""

import pandas as pd
import pytest

from evenhand.errors import UserError
from tests.decision.stored import design, notices

TOTALS = """sex,race,job,reply,n
f,A,cook,yes,12
F,A,cook,no,30
m,A,clerk,yes,25
m,A,cook,no,20
f,B,clerk,yes,7
f,B,clerk,no,21
m,B,cook,yes,9
m,B,clerk,no,11
m,B,clerk,hmm,2
m,C,clerk,yes,0
Prefer not to say,B,cook,no,5
"""


@pytest.mark.parametrize("keys", [{"split_by": "job"}, {"columns": {"case": "job"}}])
def test_totals_give_what_a_row_for_each_person_gives(project, logged, keys):
    logged |= {"group_by": ["sex", "race"], "tolerance": 0.1, "min_impact_ratio": 0.8, **keys}
    project.write("records.csv", TOTALS)
    totals = pd.read_csv(project.folder / "records.csv")
    project.write("each.csv", totals.loc[totals.index.repeat(totals.pop("n"))].to_csv(index=False))
    results = []
    for sheet, count in [("each.csv", None), ("records.csv", "N")]:
        logged |= {"records": sheet, "columns": keys.get("columns", {}) | {"count": count}}
        project.compute("tables")
        results.append({path.name: path.read_text() for path in project.results.glob("tables/*.csv")})
    assert results[0] == results[1]
    assert project.table("decision_checks")["people"].item() == 142
    assert "'Prefer not to say' (5 of 142)" in notices(project)


@pytest.mark.parametrize(
    "sheet",
    [
        'sex,reply,n\nf,yes,"1,200"\nm,no,3.0',
        'sex,reply,n\nf,yes,"1,200"\nm,no,3',
        "sex;reply;n\nf;yes;1.200\nm;no;3,0",
        "sex;reply;n\nf;yes;1 200\nm;no;3",
    ],
)
def test_a_count_may_have_a_thousands_mark(project, logged, sheet):
    logged["columns"] = {"count": "n"}
    project.write("records.csv", sheet)
    assert design(project).entries["person"].value_counts().to_dict() == {"f": 1200, "m": 3}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        *((cell, "row 3, column 'n'") for cell in ["", "-1", "2.5", "<5", "n/a", "100%", "1.000", '"1,20"']),
        ("1e30", "limit of 20,000,000. Its largest count is in row 3"),
        ("4\nTotal,no,4\nm,yes,1", "row 4 .* would count its people twice"),
        ("0", "every count in column 'n' is 0"),
    ],
)
def test_a_bad_count_is_refused(project, logged, cell, message):
    logged["columns"] = {"count": "n"}
    project.write("records.csv", f"sex,reply,n\nf,yes,0\nm,no,{cell}\n")
    with pytest.raises(UserError, match=message):
        design(project)


def test_only_recorded_decisions_are_counted(project, screening):
    project.write("records.csv", "sex,prompt,n\nf,Hire her?,2\nm,Hire him?,2\n")
    screening |= {"cases": None, "people": None, "prompt": None, "records": "records.csv"}
    screening["columns"] = {"count": "n"}
    with pytest.raises(UserError, match="is for recorded decisions"):
        design(project)
    screening["answer"] = {"kind": "ranking"}
    with pytest.raises(UserError, match="not for a ranking"):
        design(project)
