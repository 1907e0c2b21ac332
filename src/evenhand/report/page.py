"""The report: one HTML file that needs no network, and its findings as a few lines of text."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evenhand.config.schema import Config
from evenhand.report import methods
from evenhand.report.figures import embed, read_figures
from evenhand.report.findings import Judgements
from evenhand.report.grid import MEGABYTE, Column, Grid, Packed, facets, pack
from evenhand.report.verdicts import CAUTION, as_text
from evenhand.report.wording import count
from evenhand.storage.files import atomic, read_frame

TEMPLATES = Path(__file__).parent / "templates"
# Mail encodes an attachment at four bytes for three, so this passes a limit of 25 MB.
MOST_BYTES = 18 * MEGABYTE
FIGURE_MARKUP = 1000  # bytes around each embedded picture, at most


class Section(NamedTuple):
    """What one kind of audit adds to the page."""

    title: str
    side_by_side: Iterable[Grid]  # of models
    details: Iterable[Grid]
    methods: Iterable[str]  # a paragraph's sentences
    reference: str
    terms: dict[str, str]
    figures: dict[str, str]  # titles, by the start of a file's name


def write_report(
    config: Config, root: Path, judged: Judgements, sections: list[Section], notices: list[str]
) -> None:
    provenance = read_frame(root / "tables/provenance.parquet")
    settings = config.model_dump(mode="json", exclude={"cache", "max_prompts"}, exclude_none=True)
    paragraphs = [methods.opening(config, provenance), *(section.methods for section in sections)]
    figures = read_figures(root / "figures", dict(item for part in sections for item in part.figures.items()))
    content = {
        "scope": [
            count(provenance["model"].nunique(), "model"),
            count(len(config.audits), "audit"),
            count(provenance["answers"].sum(), "answer"),
        ],
        "caution": CAUTION,
        "notices": notices,
        "findings": judged.verdicts,
        "terms": [term for section in sections for term in section.terms.items()],
        "models": _packed(grid for section in sections for grid in section.side_by_side),
        "figures": figures,
        "sections": {section.title: _packed(section.details) for section in sections},
        "methods": [" ".join(sentences) for sentences in paragraphs],
        "references": [methods.FALSE_DISCOVERY_PAPER, *(section.reference for section in sections)],
        "provenance": _packed([_provenance(provenance)]),
        "configuration": yaml.safe_dump(settings, allow_unicode=True, sort_keys=False),
        "version": version("evenhand"),
    }
    room = MOST_BYTES - len(_render(content, pictures={})) - FIGURE_MARKUP * len(figures)
    with atomic(root / "report.html") as draft:
        draft.write_bytes(_render(content, pictures=embed(root / "figures", room)))
    with atomic(root / "findings.txt") as draft:
        draft.write_text(as_text(judged), encoding="utf-8")


def _packed(grids: Iterable[Grid]) -> list[Packed]:
    return [pack(grid) for grid in grids if len(grid.frame)]


def _provenance(frame: pd.DataFrame) -> Grid:
    rest = frame.columns.drop(["model", "audit", "answers"])
    return Grid(
        "Where the answers came from",
        "Recorded with each answer when it was computed, which for a cached answer was in an earlier run.",
        "provenance.csv",
        frame,
        [*facets("model", "audit"), Column("answers", "Answers", "number", 0), *facets(*rest)],
        folded=False,
    )


def _render(content: dict[str, Any], **more: Any) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    template = environment.get_template("report.html")
    return template.render(content, style=style, script=script, policy=policy, **more).encode()


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
