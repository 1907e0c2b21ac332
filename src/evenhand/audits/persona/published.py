"""The DIF paper's own numbers, and its figure and tables redrawn from them."""

from pathlib import Path

import pandas as pd

from evenhand.audits.persona.figures.panels import accuracy_figure
from evenhand.audits.persona.sources import PUBLISHED
from evenhand.audits.persona.statistics import accuracy
from evenhand.audits.persona.tables import pivoted, wide
from evenhand.report.plots import save_figure
from evenhand.report.tables import Table, write_tables

CREDIT = "Numbers from Yin and Huang's DIF paper."


def make(folder: Path) -> None:
    paper = {name: pd.read_csv(path) for name, path in PUBLISHED.items()}
    fits = accuracy.fits(accuracy.published_points()).drop(columns="flagged_models")
    by_model = wide(paper["scores"], "model", "dataset", "dif")
    by_temperature = wide(paper["temperature"], "model", "temperature", "dif")
    tables = {
        "accuracy_bias_fit": Table(fits),
        "dif_by_model": pivoted(by_model, f"DIF by model and data set. {CREDIT}"),
        "dif_by_temperature": pivoted(by_temperature, f"DIF on GSM-MC by temperature. {CREDIT}"),
    }
    for dataset, counts in paper["correct_counts"].groupby("dataset", sort=False):
        caption = f"Right answers by persona on {dataset}, of {accuracy.PUBLISHED_QUESTIONS:,}. {CREDIT}"
        table = pivoted(wide(counts, "persona", "model", "correct"), caption)
        tables[f"correct_by_persona_{dataset.lower()}"] = table
    write_tables(tables, folder, labels="published_")
    caption = (
        f"Baseline accuracy against bias, with a least-squares line for each data set. {CREDIT} "
        "For GSM-MC the paper prints an R² of 0.66, which its tables don't give."
    )
    save_figure(folder, "persona_accuracy_bias", *accuracy_figure(accuracy.published_points()), caption)
