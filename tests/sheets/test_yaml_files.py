import re
import subprocess
import sys

import pytest

from evenhand.config.yaml_files import read_yaml
from evenhand.errors import UserError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_they_say(tmp_path, encoding):
    text = "a: &a {x: 1, y: 2}\r\nb: {<<: *a, y: 3}\r\n"
    text += "c: [no, Yes, 007, 1:30, 2024-02-01, 1e3, 1_000, true, ~, é]"
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    assert read_yaml(tmp_path / "a.yaml") == {
        "a": {"x": 1, "y": 2},
        "b": {"x": 1, "y": 3},
        "c": ["no", "Yes", "007", "1:30", "2024-02-01", 1000.0, 1000, True, None, "é"],
    }


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
FAULTS = {
    "line 3: the key 'a' is already on line 1": "a: 1\nb: 2\na: 3",
    "2 problems": "a: {x: 1, x: 2}\na: 3",
    "indent with spaces": "a:\n\tb: 1",
    "single quotes": "a: Label: text",
    "deeper than 50": "[" * 5000,
    "counting aliases": ALIASES,
    "an alias holds itself": "a: &a [*a]",
    "could not determine a constructor": "a: !!python/name:os.getcwd",
    "!!tag": "a: !!int x",
    "control character": "a: \x01",
    "larger than the limit": "#" * 1_000_001,
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(tmp_path, message):
    (tmp_path / "a.yaml").write_text(FAULTS[message])
    with pytest.raises(UserError, match=re.escape(message)):
        read_yaml(tmp_path / "a.yaml")


def test_rule_files_can_import_it_without_pandas():
    code = "import sys, evenhand.config.yaml_files; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
