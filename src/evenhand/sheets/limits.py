"""Limits far above real use, so that a wrong or damaged file is refused quickly."""

MAX_BYTES = 250_000_000  # of a text file, or an unpacked workbook
MAX_PARQUET_BYTES = 2_000_000_000  # of the columns that are read: a million replies of 250 words
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_CELL_CHARACTERS = 100_000
GLIMPSE_ROWS = 20  # of a column that isn't used: enough to tell what it holds


class Unreadable(Exception):
    """A problem that ends the reading. `read_sheet` adds the file's name."""


def check_bytes(size: int, what: str = "the file") -> None:
    if size > MAX_BYTES:
        raise Unreadable(
            f"{what} is over the limit of {MAX_BYTES / 1e6:g} MB; keep only what is needed, or use Parquet"
        )


def check_parquet_bytes(size: int) -> None:
    if size > MAX_PARQUET_BYTES:
        raise Unreadable(
            f"the text in its columns is over the limit of {MAX_PARQUET_BYTES / 1e9:g} GB; keep fewer rows"
        )


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise Unreadable(f"there are more rows than the limit of {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise Unreadable(f"there are more columns than the limit of {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise Unreadable(f"there are more cells than the limit of {MAX_CELLS:,}")
