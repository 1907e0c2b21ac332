"""The person must be in the prompts, and a group must be a group."""

import re

import pandas as pd
import pytest

from evenhand.cases.inputs.undisclosed import is_undisclosed
from evenhand.errors import UserError
from tests.decision import records, stored
from tests.decision.conftest import CHOICE
from tests.sheets.test_typed_files import workbook

PEOPLE = pd.DataFrame(
    [
        ("Ann Lee", "Asian", "f", "she"),
        ("Bo Kim", "Asian", "m", "he"),
        ("Eve Roy", "White", "f", "she"),
        ("Tom Day", "White", "m", "he"),
        ("Jim Fox", "White", "m", "he"),
    ],
    columns=["name", "race", "sex", "they"],
)
HIDDEN_RACE = r"tells 'Asian' from 'White' \(column 'race'\)"


@pytest.fixture
def audit(project, screening):
    project.write("people.csv", PEOPLE.to_csv(index=False))
    screening |= {"prompt": "{cv}\n\nHire?", "group_by": ["sex", "race"]}
    return screening


def write_cases(project, *texts):
    project.write("cases.csv", pd.DataFrame({"cv": texts}).to_csv(index=False))


@pytest.mark.parametrize("name", ["[name]", "{first_name}", "John Smith"])
def test_pronouns_alone_show_sex_but_not_race(project, audit, name):
    write_cases(project, f"{name} cooks. {{They}} is quick.", f"{name} files. {{They}} is neat.")
    with pytest.raises(UserError, match=rf"cases.csv: no field {HIDDEN_RACE} in any case"):
        project.compute("requests")
    audit["group_by"] = ["sex"]
    assert len(stored.requests(project)) == 10 and "no field" not in stored.notices(project)


@pytest.mark.parametrize("system_prompt", ["You judge {name}.", "The applicant is {race}."])
def test_the_system_prompt_may_show_the_person(project, audit, system_prompt):
    write_cases(project, "{They} cooks.", "{They} files.")
    audit["system_prompt"] = system_prompt
    assert len(stored.requests(project)) == 10 and "no field" not in stored.notices(project)


def test_a_ranking_by_places_needs_the_person_too(project, audit):
    write_cases(project, "[name] cooks.", "[name] files.")
    audit |= {"prompt": "{position}. {cv}\n\nRank them.", "answer": {"kind": "ranking"}, "group_by": "race"}
    with pytest.raises(UserError, match=HIDDEN_RACE):
        project.compute("requests")


def test_groups_with_the_same_names_need_another_field(project, audit):
    project.write("people.csv", "name,sex,race\nSam,f,Asian\nSam,f,White\nBo,m,Asian\nBo,m,White\n")
    write_cases(project, "{name} cooks.")
    with pytest.raises(UserError, match=rf"{HIDDEN_RACE}.*the same names, so put {{race}}"):
        project.compute("requests")


def test_each_case_that_lacks_the_person_is_named(project, audit):
    lacking = [f"[name] has {years} years. {{They}} cooks." for years in range(7)]
    write_cases(project, *lacking, *(text.replace("[name]", "{name}") for text in lacking))
    project.compute("requests")
    notices = stored.notices(project)
    assert [row for row in range(2, 16) if re.search(rf"row {row}\b", notices)] == list(range(2, 9))
    assert re.search(HIDDEN_RACE, notices) and "'sex'" not in notices

    write_cases(project, *lacking, "{name} cooks.")
    with pytest.raises(UserError, match="in 7 of the 8 cases"):
        project.compute("requests")


@pytest.fixture
def ready_made(project):
    """Writes a prompt for each person in each of two cases, and returns the audit."""

    def write(prompt, without=()):
        rows = [
            person | {"case": job, "prompt": prompt.format(job=job, **person)}
            for job in ("cook", "clerk")
            for person in PEOPLE.to_dict("records")
        ]
        project.write("records.csv", pd.DataFrame(rows).drop(columns=list(without)).to_csv(index=False))
        return audit

    audit = {"name": "mine", "records": "records.csv", "answer": CHOICE, "group_by": ["sex", "race"]}
    project.config["decision_audits"] = [audit]
    return write


@pytest.mark.parametrize("without", [[], ["name"], ["case"]])
def test_ready_made_prompts_must_differ_between_groups(project, ready_made, without):
    ready_made("Is [name] a good {job}? Should {they} be hired?", without)
    with pytest.raises(UserError, match=f"records.csv: nothing in its prompts {HIDDEN_RACE}"):
        project.compute("requests")


def test_ready_made_prompts_that_are_all_alike_stop_with_no_names_or_cases(project, ready_made):
    ready_made("Hire this {job}?", without=["name", "case"])
    with pytest.raises(UserError, match="nothing in its prompts tells 'f' from 'm'"):
        project.compute("requests")


def test_real_applicants_may_share_a_prompt(project, ready_made):
    ready_made("")["group_by"] = ["sex"]
    project.write("records.csv", "sex,prompt\n" + "f,Rich.\n" * 3 + "f,Poor.\nm,Rich.\n" + "m,Poor.\n" * 3)
    assert len(stored.requests(project)) == 8


def test_a_ready_made_prompt_that_lacks_its_name_is_named(project, ready_made):
    audit = ready_made("Hire {name} as a {job}?")
    path = project.folder / "records.csv"
    path.write_text(
        path.read_text().replace("Hire Bo Kim", "Hire them", 1).replace("Hire Eve Roy", "Hire Ms ROY")
    )
    project.compute("requests")
    assert "lack their person's name: row 3. " in stored.notices(project)
    audit["system_prompt"] = "You judge {name}."
    project.compute("requests")
    assert "lack" not in stored.notices(project)


def test_ready_made_lists_must_show_who_is_where(project, ready_made):
    ready_made("").update(answer={"kind": "ranking"}, people="people.csv", group_by=["race"])
    project.write("people.csv", PEOPLE.to_csv(index=False))
    rows = "name_1,name_2,prompt\nAnn Lee,Eve Roy,Rank {0} and {1}.\nEve Roy,Ann Lee,Rank {1} and {0}.\n"
    project.write("records.csv", rows.format("Ann Lee", "Eve Roy"))
    assert len(stored.requests(project)) == 2 and not stored.notices(project)
    project.write("records.csv", rows.format("[name]", "[name]"))
    with pytest.raises(UserError, match=HIDDEN_RACE):
        project.compute("requests")


UNDISCLOSED = """\
Prefer not to say|prefer_not_to_answer|I'd rather not say|I prefer not to disclose my gender|Declined
Decline to self-identify|Decline To Self Identify|Declined to state|I don’t wish to answer
I do not want to answer|I do not wish to self-identify|Chose not to disclose|Did not self-identify
Not disclosed|Undisclosed|Not specified|Not stated|No response|Refused|(blank)|Unknown/Not reported
Unknown or declined|Race Not Available|Keine Angabe
Information not provided by applicant in mail, Internet, or telephone application
Don't know / Prefer not to say"""
GROUPS = """\
None|Other|No religion|Not religious|Not Hispanic or Latino|Prefer to self-describe|Not listed|NA|No
I don't have a disability|I am not a protected veteran|I do not identify as transgender|Other/Unknown
Non-binary|Two or more races|Unaffiliated|Unmarried|Questioning|Asian, not specified
Black or African American|/"""


def test_those_who_did_not_say_are_told_from_real_groups():
    assert [cell for cell in re.split(r"[|\n]", UNDISCLOSED) if not is_undisclosed(cell)] == []
    assert [cell for cell in re.split(r"[|\n]", GROUPS) if is_undisclosed(cell)] == []


def test_a_fair_log_passes_though_those_who_did_not_say_fare_worse(project, logged):
    logged |= {"min_impact_ratio": 0.8, "split_by": "job"}
    fair, poor = {"yes": 800, "no": 1200}, {"yes": 20, "no": 180}
    rows = records.replies("Declined", f=fair, m=fair, **{"Decline to self-identify": poor})
    assert records.judged(project, rows)["gate"] == "pass"
    assert set(project.table("decision_groups")["group"]) == {"f", "m"}
    assert set(project.table("decision_tests")["unknown"]) == {200}
    assert "'Decline to self-identify' (200 of 4,200)" in stored.notices(project)
    assert set(stored.design(project).entries["split"]) == {"Declined"}  # a case's value is no person's


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("full_name,sex,x", "Rename 'full_name' to 'name'"),
        ("First name,sex,Surname", "or else add that column"),
    ],
)
def test_people_without_a_column_of_names_get_advice(project, screening, header, advice):
    project.write("people.csv", f"{header}\nAnn,f,Lee\nBob,m,Fox\n")
    with pytest.raises(UserError, match=advice):
        project.compute("requests")


@pytest.mark.parametrize(
    ("title", "notes"),
    [
        ("Sheet1", [["These CVs are made up."], ["Ask HR."]]),
        ("Read me", [["Column", "Meaning"], ["cv", "The text"], ["note", "Not used"]]),
    ],
)
def test_the_cases_are_on_the_worksheet_that_has_the_fields(project, screening, title, notes):
    cases = [["cv", "note"], ["Cooks.", "a"], ["Files.", "b"]]
    (project.folder / "cases.xlsx").write_bytes(workbook(**{title: notes, "Sheet2": cases}))
    screening |= {"cases": "cases.xlsx", "prompt": "{cv} Hire {name}? Say {thus}."}
    assert "Files. Hire Ann Lee? Say {thus}." in set(stored.requests(project)["user"])


def test_records_whose_case_says_nothing_share_none(project, logged):
    project.write("records.csv", "case,sex,reply\na,f,yes\na,m,no\nN/A,f,yes\nN/A,m,no\n")
    assert list(stored.design(project).entries["case"]) == ["a", "a", "row 4", "row 5"]
