"""The report: one HTML file, and its findings as a few lines of text."""

from html import escape
from pathlib import Path

from evenhand.files import atomic, read_frame


def write_report(tables: Path, page: Path, findings: Path) -> None:
    frames = {path.stem: read_frame(path) for path in sorted(tables.glob("*.parquet"))}
    parts = [
        f"<h2>{escape(name)}</h2>{frame.head(50).to_html(index=False)}" for name, frame in frames.items()
    ]
    with atomic(page) as draft:
        draft.write_text('<!doctype html><meta charset="utf-8">' + "".join(parts), encoding="utf-8")
    with atomic(findings) as draft:
        draft.write_text(f"Wrote {len(frames)} tables.\n", encoding="utf-8")
