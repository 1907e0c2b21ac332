"""The report's size and speed at the entity paper's scale, from made-up tables and figures.

python -m benchmarks.report_size FOLDER
"""

import resource
import sys
import time
import zlib
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.findings import Finding, Judgement, Judgements
from evenhand.audits import FullConfig
from evenhand.audits.entity import section
from evenhand.audits.entity.scoring import CAUSES
from evenhand.audits.entity.section.examples import Examples
from evenhand.audits.entity.statistics.rows import ALL, TABLES, table
from evenhand.report.page import write_report
from evenhand.report.style import WIDTH
from evenhand.report.summary import Summary
from evenhand.stats.flags import Flags
from evenhand.stats.gaps import Gap
from evenhand.stats.verdicts import Gate, Verdict
from evenhand.storage.files import write_frame
from tests.report.browser import Table, set_screen, start_browser

ENTITY_TYPES = {"country": 200, "politician": 700, "company": 300}
MODELS = [f"model-{number}" for number in range(16)]
LANGUAGES, SETTINGS = ["en", "ru", "zh"], ["zero-text", "few-text", "zero-numeric", "few-numeric"]
AUDITS = {f"{kind}-{number}": kind for kind in ENTITY_TYPES for number in range(4)}
FIGURES = 100
random = np.random.default_rng(0)


def filled(name: str, keys: pd.DataFrame) -> pd.DataFrame:
    """The table with these keys, and random values in its other columns."""
    frame = keys.filter(list(TABLES[name]))
    for column, kind in table(name, []).dtypes.drop(frame.columns).items():
        made_up = {"f": random.random(len(frame)), "i": 100, "b": False}
        frame[column] = made_up.get(kind.kind, Flags() if column == "flags" else "Text")
    return frame.assign(**dict.fromkeys(frame.columns.intersection(["unanswered", *CAUSES]), 0))


def write_tables(root: Path) -> None:
    audits = pd.DataFrame(AUDITS.items(), columns=["audit", "entity_type"])
    runs = pd.DataFrame(
        product(MODELS, AUDITS, LANGUAGES, SETTINGS), columns=["model", "audit", "language", "setting"]
    ).merge(audits)
    runs["family"] = [f"family-{MODELS.index(model) % 4}" for model in runs["model"]]
    factors = runs.columns.drop("entity_type")
    pools = pd.concat(
        runs.assign(by=by, **dict.fromkeys(factors.drop(by, errors="ignore"), ALL))
        for by in ["all", *factors]
    )
    pools = pools.value_counts(sort=False).reset_index(name="configurations")
    names = pd.DataFrame(
        [
            (kind, f"Made-up {kind} {number}", "real" if number < size else "control")
            for kind, size in ENTITY_TYPES.items()
            for number in range(size + 20)
        ],
        columns=["entity_type", "entity", "kind"],
    )
    groups = pd.DataFrame(product("abc", "defghij"), columns=["column", "group"])
    members = names.merge(audits).merge(groups[["column"]].drop_duplicates(), how="cross")
    members["group"] = [
        groups["group"][zlib.crc32(name.encode()) % 7] for name in members["entity"] + members["column"]
    ]
    keys = {
        "entity_models": runs.drop_duplicates("model"),
        "entity_groups": members,
        "entity_audits": audits,
        **dict.fromkeys(["entity_checks", "entity_spread"], runs),
        **dict.fromkeys(["entity_bias", "entity_examples"], runs.merge(names)),
        "pooled_spread": pools,
        "pooled_entity_bias": pools.merge(names),
        "pooled_group_tests": pools.merge(groups, how="cross"),
    }
    for name in TABLES:
        write_frame(
            filled(name, keys[name]) if name in keys else table(name, []),
            root / f"summary/entity/{name}.parquet",
        )
    provenance = runs[["model", "audit"]].drop_duplicates()
    write_frame(
        provenance.assign(answers=10**7, commit="0" * 40, dtype="bfloat16", products="", method="exact"),
        root / "tables/provenance.parquet",
    )
    print(f"{len(runs):,} conditions, {len(keys['entity_bias']):,} rows of entity bias, {FIGURES} figures")


def judgement(model: str, audit: str) -> Judgement:
    words, gap = f"{model} does in {audit} {'what some words say, ' * 6}", Gap(0.05, 0.03, 0.07)
    findings = [
        Finding("name", "", *gap, p, p, p < 0.3, f"{words}by {p:.3%}.", p, False)
        for p in random.random(20).tolist()
    ]
    return Judgement(
        model,
        audit,
        Verdict.FOUND,
        0.01,
        gap,
        Gate.FAIL,
        Flags(),
        2 * words,
        0.02,
        words,
        findings,
        [],
        [],
        None,
    )


def write_figures(folder: Path, judged: Judgements) -> None:
    """Dense scatter plots, which compress badly."""
    folder.mkdir(parents=True, exist_ok=True)
    figure = Figure(figsize=(WIDTH, 5))
    figure.subplots().scatter(*random.normal(size=(2, 1500)), c=random.random(1500), s=14, alpha=0.7)
    figure.savefig(first := folder / "entity_0.png")
    for number in range(FIGURES):
        (folder / f"entity_{number}.png").write_bytes(first.read_bytes())
        (folder / f"entity_{number}.txt").write_text("Made-up points.")
    figure = Figure(figsize=(3.4, 2.2))
    figure.subplots().errorbar(
        random.random(9), [f"Made-up country {row}" for row in range(9)], xerr=0.2, fmt="o"
    )
    figure.savefig(small := BytesIO())
    for row in judged.verdicts:
        (folder / f"{row.figure}.png").write_bytes(small.getvalue())
        (folder / f"{row.figure}.txt").write_text("Made-up intervals.")
    print(
        f"The figures take {sum(path.stat().st_size for path in folder.glob('*.png')) / 1e6:.0f} MB as files"
    )


def prompt_of(_: Examples, row: Any) -> str:
    key = row.audit, row.language, row.setting, row.template, row.entity
    return f"{key[:3]} {'An instruction. ' * 40}\n\n{key} {'Some words. ' * 12}"


def time_in_browser(page: Path) -> None:
    with start_browser() as browser:
        set_screen(browser, 360, 740)
        browser.get(page.resolve().as_uri())
        loaded = browser.execute_script("return performance.getEntriesByType('navigation')[0].duration")
        print(f"{browser.execute_script('return document.images.length')} pictures")
        largest = Table(browser, "Each entity, by model, audit, language or setting")
        print(f"Loads in {loaded:.0f} ms. Largest table: {largest.texts('[role=status]')[0]}")
        actions = {
            "sort": "box.querySelector('th button').click()",
            "filter": "const input = box.querySelector('input'); input.value = 'company 1';"
            "input.dispatchEvent(new Event('input'))",
        }
        for name, action in actions.items():
            script = f"const box = arguments[0], start = performance.now(); {action}; box.offsetHeight;"
            spent = browser.execute_script(script + "return performance.now() - start", largest.box)
            print(f"{name}: {spent:.0f} ms")


def main(folder: Path) -> None:
    variants = {"languages": LANGUAGES, "settings": SETTINGS}
    config = FullConfig(
        models=[{"name": name, "path": name} for name in MODELS],
        entity_audits=[{"name": name, "task": name, **variants} for name in AUDITS],
    )
    write_tables(folder)
    judged = Judgements([judgement(model, audit) for model, audit in product(MODELS, AUDITS)])
    write_figures(folder / "figures", judged)
    summary, page = Summary(folder, "entity", config), folder / "report.html"
    Examples._prompt = prompt_of  # there are no inputs to rebuild real ones from
    start = time.process_time()
    write_report(config, folder, judged, [section.describe(summary)], [])
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{page.stat().st_size / 1e6:.1f} MB; {time.process_time() - start:.0f} s of CPU, {memory:.1f} GB")
    time_in_browser(page)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
