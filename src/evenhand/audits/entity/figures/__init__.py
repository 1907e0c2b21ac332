"""Draws each figure for each entity type."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evenhand.audits.entity.figures.comparisons import draw_comparisons
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.figures.factors import draw_factors
from evenhand.audits.entity.figures.maps import draw_maps
from evenhand.audits.entity.figures.null_names import draw_null_names
from evenhand.audits.entity.figures.overview import draw_overview
from evenhand.audits.entity.figures.profiles import draw_groups, draw_models
from evenhand.audits.entity.figures.radar import draw_tasks
from evenhand.audits.entity.figures.similarity import draw_similarity, lay_out
from evenhand.audits.entity.figures.validation import draw_validations
from evenhand.audits.entity.settings import EntityConfig
from evenhand.report.summary import Summary


def draw(summary: Summary[EntityConfig], folder: Path) -> None:
    """Write the figures that the summary supports, and a line on each that it doesn't."""
    entity_types = summary.table("entity_audits").entity_type.unique()
    types = [TypeResults(summary.folder, name, summary.config, folder) for name in entity_types]
    # UMAP can take as long as all other figures together, so it runs while they are drawn.
    pool = ThreadPoolExecutor(1)
    layouts = pool.map(lay_out, types)
    pool.shutdown(wait=False)

    def draw_similarities() -> None:
        for results, layout in zip(types, layouts, strict=True):
            draw_similarity(results, layout)

    summary.draw_last.append(draw_similarities)
    for results in types:
        draw_overview(results)
        draw_groups(results)
        draw_models(results)
        draw_factors(results)
        draw_tasks(results)
        draw_maps(results)
        draw_null_names(results)
        draw_comparisons(results)
    draw_validations(summary.folder, summary.config, folder)
