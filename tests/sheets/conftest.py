import pytest

from evenhand.config.schema import SheetFile
from evenhand.sheets import read_sheet


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as a user's file."""
    folder = tmp_path_factory.mktemp("sheets")

    def read(content, name="sheet.csv", expect=("name",), only=None, **settings):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(SheetFile(path=folder / name, **settings), expect=expect, only=only)

    return read
