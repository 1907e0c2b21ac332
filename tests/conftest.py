import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def real_data():
    """Public data sets that the project doesn't ship."""
    folder = Path(os.environ.get("EVENHAND_TEST_DATA", CHECKOUT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("the public data sets aren't here; point EVENHAND_TEST_DATA at them")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a random-weight Llama with a chat template."""
    from tests.models import save_model

    return save_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture
def project(tmp_path, tiny_model):
    """Add audits to its `config`, then call its `run`."""
    return Project(tmp_path / "project", tiny_model)
