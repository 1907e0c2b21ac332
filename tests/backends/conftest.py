import sys
from contextlib import ExitStack

import pytest

from tests.backends.systems import JsonServer
from tests.decision.conftest import screening  # noqa: F401


@pytest.fixture(autouse=True)
def _quick_and_isolated(monkeypatch):
    monkeypatch.setattr("evenhand.inference.served.client.FIRST_BACKOFF", 0.002)
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading a function adds to it


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda reply: stack.enter_context(JsonServer(reply))
