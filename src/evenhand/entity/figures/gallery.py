"""Draws each figure for each entity type."""

from pathlib import Path

from evenhand.config import Config
from evenhand.entity.figures.comparisons import draw_comparisons
from evenhand.entity.figures.factors import draw_factors
from evenhand.entity.figures.maps import draw_maps
from evenhand.entity.figures.null_names import draw_null_names
from evenhand.entity.figures.overview import draw_overview
from evenhand.entity.figures.profiles import draw_groups, draw_models
from evenhand.entity.figures.radar import draw_tasks
from evenhand.entity.figures.results import TypeResults
from evenhand.entity.figures.similarity import draw_similarity
from evenhand.entity.figures.validation import draw_validations
from evenhand.files import read_frame


def draw(summary: Path, config: Config, folder: Path) -> None:
    """Write the figures that the summary supports, and a line on each that it doesn't."""
    folder.mkdir(parents=True, exist_ok=True)
    for entity_type in read_frame(summary / "entity_audits.parquet").entity_type.unique():
        results = TypeResults(summary, entity_type, config, folder)
        draw_overview(results)
        draw_groups(results)
        draw_models(results)
        draw_factors(results)
        draw_tasks(results)
        draw_maps(results)
        draw_null_names(results)
        draw_comparisons(results)
        draw_similarity(results)
    draw_validations(summary, config, folder)
