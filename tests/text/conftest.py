import pytest

from tests.served.conftest import mock  # noqa: F401
from tests.text.letters import write_people


@pytest.fixture
def letters(project):
    """Twelve cases, for six women and six men. The model is `write` in writer.py, which the test supplies."""
    project.write("cases.csv", "case,years\n" + "".join(f"c{number},{number}\n" for number in range(12)))
    write_people(project)
    audit = {
        "name": "letters",
        "cases": "cases.csv",
        "people": "people.csv",
        "prompt": "Write a letter for {name}, who has worked here for {years} years.",
        "group_by": ["gender"],
        "null_names": 0,
    }
    project.config = {
        "models": [{"name": "app", "backend": "python", "path": "writer.py:write"}],
        "text_audits": [audit],
    }
    return audit
