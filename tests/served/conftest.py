from contextlib import ExitStack

import pytest

from tests.served.mock_server import MockServer


@pytest.fixture
def mock(monkeypatch):
    """Starts mock servers, and shortens the back-off."""
    monkeypatch.setattr("evenhand.inference.served.client.FIRST_BACKOFF", 0.002)
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(MockServer(*arguments, **options))
