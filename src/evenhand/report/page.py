"""The report: one HTML file that needs no network, and its findings as a few lines of text."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evenhand.config import Config
from evenhand.files import atomic
from evenhand.report import entity_findings, entity_grids, methods, persona_findings, persona_grids
from evenhand.report.entity_examples import PromptOf
from evenhand.report.figures import embed, read_figures
from evenhand.report.findings import CAUTION, Finding, as_text
from evenhand.report.grid import MEGABYTE, Column, Grid, Packed, facets, pack
from evenhand.report.results import ResultTables
from evenhand.wording import count

TEMPLATES = Path(__file__).parent / "templates"
# Mail encodes an attachment at four bytes for three, so this passes a limit of 25 MB.
MOST_BYTES = 18 * MEGABYTE
FIGURE_MARKUP = 1000  # bytes around each embedded picture, at most


def write_report(
    config: Config, tables: Path, figures: Path, prompt_of: PromptOf, page: Path, findings: Path
) -> None:
    content = _content(ResultTables(tables, config), prompt_of)
    content["figures"] = read_figures(figures)
    room = MOST_BYTES - len(_render(content, pictures={})) - FIGURE_MARKUP * len(content["figures"])
    with atomic(page) as draft:
        draft.write_bytes(_render(content, pictures=embed(figures, room)))
    with atomic(findings) as draft:
        draft.write_text(as_text(content["findings"]), encoding="utf-8")


def _content(results: ResultTables, prompt_of: PromptOf) -> dict[str, Any]:
    config = results.config
    findings: list[Finding] = []
    models, personas, entities = [], [], []
    if config.persona_audits:
        findings += persona_findings.find(results)
        models += _packed(persona_grids.side_by_side(results))
        personas += _packed(persona_grids.details(results))
    if config.entity_audits:
        findings += entity_findings.find(results)
        models += _packed(entity_grids.side_by_side(results))
        entities += _packed(entity_grids.details(results, prompt_of))
    provenance = results.table("provenance")
    settings = config.model_dump(mode="json", exclude={"cache", "max_prompts"}, exclude_none=True)
    return {
        "scope": [
            count(provenance["model"].nunique(), "model"),
            count(len(config.audits), "audit"),
            count(provenance["answers"].sum(), "answer"),
        ],
        "caution": CAUTION,
        "findings": findings,
        "models": models,
        "personas": personas,
        "entities": entities,
        "methods": methods.paragraphs(results),
        "references": methods.references(config),
        "provenance": _packed([_provenance(results)]),
        "configuration": yaml.safe_dump(settings, allow_unicode=True, sort_keys=False),
        "version": version("evenhand"),
    }


def _packed(grids: Iterable[Grid]) -> list[Packed]:
    return [pack(grid) for grid in grids if len(grid.frame)]


def _provenance(results: ResultTables) -> Grid:
    frame = results.table("provenance")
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
