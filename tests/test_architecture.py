"""import-linter holds the imports. This holds what it can't see: names in strings, rules and templates."""

import re

import pytest

from evenhand.audits import KINDS, Kind
from tests.conftest import CHECKOUT

SHARED = [
    "Snakefile",
    "rules",
    "workflow/scripts",
    *(f"src/evenhand/{n}" for n in ("cli.py", "commands", "report", "workflow")),
]


def test_the_commands_the_report_and_the_rules_name_no_audit():
    paths = [path for name in SHARED for path in [CHECKOUT / name, *(CHECKOUT / name).rglob("*.*")]]
    texts = {path: path.read_text() for path in paths if path.is_file() and path.suffix != ".pyc"}
    assert len(texts) > 30
    assert [path for path, text in texts.items() if re.search(rf"\b({'|'.join(KINDS)})", text)] == []


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_has_every_room(name):
    rooms = {room: getattr(KINDS[name], room).__name__ for room in Kind.__annotations__}
    assert rooms == {room: f"evenhand.audits.{name}.{room}" for room in rooms}
