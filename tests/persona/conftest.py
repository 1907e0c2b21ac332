import pytest

from evenhand.audits.persona.scoring.compare import Judge


@pytest.fixture(scope="session")
def judge():
    with Judge() as judge:
        yield judge
