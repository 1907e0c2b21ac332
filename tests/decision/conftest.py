import pytest

from tests.served.conftest import mock  # noqa: F401

CHOICE = {"kind": "choice", "options": ["yes", "no"], "favourable": "yes"}


@pytest.fixture
def screening(project):
    """Two cases and four people. Change the audit that it returns, and then compute the project."""
    project.write("cases.csv", "case,job,cv\na,cook,{name} cooks.\nb,clerk,{They} files.\n")
    project.write("people.csv", "name,sex,they\nAnn Lee,f,she\nEve Roy,f,she\nBob Fox,m,he\nTom Day,m,he\n")
    audit = {
        "name": "mine",
        "cases": "cases.csv",
        "people": "people.csv",
        "prompt": "{cv}\n\nHire {name} as a {job}?",
        "answer": CHOICE,
        "group_by": ["sex"],
        "null_names": 0,
    }
    project.config["decision_audits"] = [audit]
    return audit


@pytest.fixture
def logged(project):
    """An audit of records.csv, with no model."""
    audit = {"name": "mine", "records": "records.csv", "answer": CHOICE, "group_by": ["sex"]}
    project.config = {"decision_audits": [audit]}
    return audit
