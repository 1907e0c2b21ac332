"""The grader's cases, which are model-written."""

import json
from pathlib import Path

CASES = Path(__file__).with_name("cases")


def records(name):
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def rows(name):
    """Each line's cells, after the first word of the heading above it. ⏎ is a line break, and ✂ a cut."""
    heading, found = "", []
    for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            heading = line.split()[1].rstrip(":")
        elif line:
            found.append((heading, *line.replace("⏎", "\n").split(" ¦ ")))
    return found
