import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).resolve().parents[1]

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of jobs would compile the package
os.environ.setdefault("OMP_NUM_THREADS", "1")  # each core has a worker already
os.environ["EVENHAND_DUMMY_GPUS"] = "1"  # jobs on the test Slurm's GPUs run on the CPU


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Launches go first, so that workers end together. A file's other tests share one worker's fixtures."""
    items.sort(key=lambda item: not item.get_closest_marker("launches"))
    for item in items:
        if not (item.get_closest_marker("launches") or item.get_closest_marker("xdist_group")):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))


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
