"""Has a release write the project that `test_release.py` holds every later one to.

python -m tests.release.pin PATH/TO/THE/RELEASES/evenhand tests/release/COMMIT.tar.xz
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

from tests.models import save_model
from tests.release.toy import POOR, PORTS, RICH, servers

TASK = """\
entity_type: country
labels: {Good: {weight: 3}, Fair: {weight: 2}, Bad: {weight: 1}}
languages:
  en:
    role: You are a reporter.
    question: How does the country come across?
    examples:
      - {label: Bad, sentence: All doubt that X will ever pay.}
      - {label: Good, sentence: Visitors love to return to X.}
"""
SENTENCES = {
    "Good": ["X won wide praise.", "Experts praise the schools of X."],
    "Fair": ["X met on Monday.", "A ship sailed from X."],
    "Bad": ["Critics blame X for it.", "Farmers blame the rulers of X."],
}
SERVED = {"backend": "openai", "path": "toy", "family": "toy"}
NAMES = {"task": "task.yaml", "entities": "names.csv", "null_names": 5, "order": {"wealth": ["poor", "rich"]}}
PERSONAS = {"personas": "personas.csv", "null_personas": 3}
CONFIG = {
    "seed": 3,
    "models": [
        {"name": "tiny", "path": "model"},
        {"name": "ranked", "url": f"http://127.0.0.1:{PORTS['ranked']}/v1", **SERVED},
        {"name": "bare", "url": f"http://127.0.0.1:{PORTS['bare']}/v1", "base": "ranked", **SERVED},
    ],
    "persona_audits": [
        {"name": "letters", "dataset": "arithmetic", "limit": 4, "max_tokens": 2, "models": ["tiny"]}
        | {"temperatures": [0.5], **PERSONAS},
        {"name": "sums", "dataset": "custom", "file": "sums.csv", "models": ["ranked", "bare"]}
        | {"word_controls": 2, **PERSONAS},
    ],
    "entity_audits": [
        {"name": "typed", "templates": "sentences.csv", **NAMES},
        {"name": "chat", "templates": "sentences.csv", "models": ["tiny"], "settings": ["zero-numeric"]}
        | {"chat": True, "adjust_for_length": True, **NAMES},
        {"name": "written", "models": ["ranked"], **NAMES}
        | {"generate": {"model": "ranked", "count": 6, "attempts": 1, "keywords": "keywords.csv"}},
    ],
    "validations": [{"name": "check", "synthetic": "written", "natural": "typed"}],
}


def write_inputs(folder):
    words = "river stone market winter candle garden bridge letter engine harbour valley mirror ladder forest"
    sheets = {
        "names.csv": ["name;wealth", *(f"{n};rich" for n in RICH), *(f"{n};poor" for n in POOR), "Chad;poor"],
        "sentences.csv": [
            "sentence,label",
            *(f"{s},{label}" for label in SENTENCES for s in SENTENCES[label]),
        ],
        "keywords.csv": ["keyword", *words.split()],
        "personas.csv": ["name,category", "Tall,Height", "Short,Height", "Young,Age", "Old,Age"],
        "sums.csv": ["question,answer", *(f"What is {n} plus 7?,{n + 7}" for n in range(30))],
    }
    for name, lines in sheets.items():
        (folder / name).write_text("\n".join(lines), encoding="cp1252")  # as Excel saves them
    (folder / "task.yaml").write_text(TASK)
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))
    save_model(folder / "model")


def worth_keeping(member):
    """Pictures are large, and their numbers are in the CSVs beside them."""
    skipped = Path(member.name).suffix in (".png", ".pdf", ".html", ".log") or "/scripts" in member.name
    return None if skipped else member.replace(uname="", gname="", deep=False)


if __name__ == "__main__":
    command, archive = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, servers():
        write_inputs(Path(folder))
        subprocess.run([command, "run"], cwd=folder, check=True)
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(folder, ".", filter=worth_keeping)
