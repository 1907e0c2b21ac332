import signal

import pytest

from tests.served.conftest import mock  # noqa: F401

NAMES = ["Chad", "Peru", "Japan", "Fiji", "Oman", "Mali"]
SENTENCES = ["X won wide praise.", "X met on Monday.", "Critics blamed X for it."]


@pytest.fixture
def audited(project):
    """A project with one small entity audit on its own sheets: 6 names by 3 sentences."""
    rows = [f"{name},{name[::-1]},{'ab'[number % 2]}" for number, name in enumerate(NAMES)]
    project.write("names.csv", "\n".join(["name,name_ru,side", *rows]))
    project.write("sentences.csv", "\n".join(["sentence,sentence_ru", *(f"{s},Да: {s}" for s in SENTENCES)]))
    sheets = {"entities": "names.csv", "templates": "sentences.csv"}
    project.config["entity_audits"] = [
        {"name": "mine", "task": "country-sentiment", "null_names": 0, **sheets}
    ]
    return project


@pytest.fixture
def interruptible():
    """A suite started in the background ignores Ctrl-C or SIGHUP, which its child processes would inherit."""
    on_interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)
    on_hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGINT, on_interrupt)
    signal.signal(signal.SIGHUP, on_hangup)
