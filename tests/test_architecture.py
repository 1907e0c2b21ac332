"""import-linter holds the imports. This holds what it can't see: names in strings, rules and templates."""

import re

import pytest

from evenhand.audits import AUDIT_TYPES, AuditType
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
    # "text" alone is an everyday word.
    names = "|".join(name if name != "text" else "text[ _](audit|groups|words)" for name in AUDIT_TYPES)
    assert [path for path, text in texts.items() if re.search(rf"\b({names})", text)] == []


@pytest.mark.parametrize("name", AUDIT_TYPES)
def test_each_type_has_every_module(name):
    modules = {module: getattr(AUDIT_TYPES[name], module).__name__ for module in AuditType.__annotations__}
    assert modules == {module: f"evenhand.audits.{name}.{module}" for module in modules}
