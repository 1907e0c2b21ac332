"""Copies a sheet without what its program noted beside the cells: its authors, comments and folders."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.parquet as pq

_PRIVATE_PARTS = re.compile(r"docProps/\w+\.xml|xl/connections\.xml")
_PRIVATE_VALUES = re.compile(
    rb'(absPath url="|<fileSharing [^>]*userName="|<Relationship (?=[^>]*"External")[^>]*Target=")[^"]*'
)
# A comment's text goes too, as it is signed with its author's name and may mention others.
_COMMENT_PARTS = re.compile(r"xl/(comments|threadedComments|persons|documenttasks|revisions).*\.xml")
_COMMENT_VALUES = re.compile(
    rb'(\s(?:displayName|userId|userName|author|title)="|<userInfo [^>]*?\bname=")[^"]*'
    rb"|(<(?:\w+:)?(?:author|t|text)(?: [^>]*)?(?<!/)>)(?!tc=)[^<]+"  # tc= links a note to its thread
)
_MENTIONS = re.compile(rb"<((?:\w+:)?mentions)>.*?</\1>", re.DOTALL)
_BATCH_ROWS = 4096


def copy_without_metadata(source: Path, target: Path) -> None:
    with source.open("rb") as file:
        signature = file.read(4)
    target.parent.mkdir(parents=True, exist_ok=True)
    {b"PAR1": _copy_parquet, b"PK\x03\x04": _copy_workbook}.get(signature, shutil.copyfile)(source, target)


def _copy_parquet(source: Path, target: Path) -> None:
    with pq.ParquetFile(source) as file:
        schema = pa.schema([field.remove_metadata() for field in file.schema_arrow])
        with pq.ParquetWriter(target, schema, compression="zstd") as writer:
            for batch in file.iter_batches(_BATCH_ROWS):
                writer.write_batch(batch)


def _copy_workbook(source: Path, target: Path) -> None:
    """Part by part, since openpyxl would round numbers and drop formulas' results."""
    with ZipFile(source) as book, ZipFile(target, "w") as copy:
        for name in book.namelist():
            content = book.read(name)
            if _PRIVATE_PARTS.fullmatch(name):
                content = ElementTree.tostring(ElementTree.Element(ElementTree.fromstring(content).tag))
            elif _COMMENT_PARTS.fullmatch(name):
                content = _COMMENT_VALUES.sub(rb"\1\2withheld", _MENTIONS.sub(b"", content))
            elif name.startswith("xl/commentsmeta"):  # Google Sheets' own copy of them
                content = b""
            elif name.endswith(("workbook.xml", ".rels")):
                content = _PRIVATE_VALUES.sub(rb"\1withheld", content)
            copy.writestr(ZipInfo(name), content, ZIP_DEFLATED)
