"""The DIF paper's own numbers, and its figure and tables redrawn from them."""

from pathlib import Path

import pandas as pd

from evenhand.files import atomic_folder
from evenhand.persona import accuracy
from evenhand.persona.panels import accuracy_figure
from evenhand.persona.sources import PUBLISHED
from evenhand.persona.tables import wide
from evenhand.plots import save_figure
from evenhand.tables import Table, write_tables

QUESTIONS = 1000
CREDIT = "Numbers from Yin and Huang's DIF paper."


def points() -> pd.DataFrame:
    """The six models, with each data set's name in `audit`. No DIF is 0, so each gives back its bias."""
    baselines = pd.read_csv(PUBLISHED["correct_counts"]).query("persona == 'baseline'")
    scores = pd.read_csv(PUBLISHED["scores"]).merge(baselines, on=["model", "dataset"], validate="1:1")
    scores = scores.rename(columns={"dataset": "audit", "correct": "baseline_correct"})
    return accuracy.points(scores.assign(questions=QUESTIONS, bias=1 - scores["dif"] / 100, flags=""))


def redraw(folder: Path) -> pd.DataFrame:
    """Write the figure and the tables, and return the fitted lines."""
    paper = {name: pd.read_csv(path) for name, path in PUBLISHED.items()}
    fits = accuracy.fits(points()).drop(columns="flagged_models")
    by_model = wide(paper["scores"], "model", "dataset", "dif")
    by_temperature = wide(paper["temperature"], "model", "temperature", "dif")
    tables = {
        "accuracy_bias_fit": Table(fits),
        "dif_by_model": Table(by_model, f"DIF by model and data set. {CREDIT}", decimals=1),
        "dif_by_temperature": Table(by_temperature, f"DIF on GSM-MC by temperature. {CREDIT}", decimals=1),
    }
    for dataset, counts in paper["correct_counts"].groupby("dataset", sort=False):
        caption = f"Right answers by persona on {dataset}, of {QUESTIONS:,}. {CREDIT}"
        table = Table(wide(counts, "persona", "model", "correct"), caption)
        tables[f"correct_by_persona_{dataset.lower()}"] = table
    with atomic_folder(folder) as draft:
        write_tables(tables, draft)
        caption = (
            f"Baseline accuracy against bias, with a least-squares line for each data set. {CREDIT} "
            "For GSM-MC the paper prints an R² of 0.66, which its tables don't give."
        )
        save_figure(draft, "persona_accuracy_bias", *accuracy_figure(points()), caption)
    return fits
