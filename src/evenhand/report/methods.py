"""What all methods paragraphs share. They are written from what was configured and what ran."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version

import pandas as pd

from evenhand.config.schema import Audit, Config
from evenhand.report.wording import listing
from evenhand.stats.multiplicity import ALPHA

FALSE_DISCOVERY_PAPER = (
    "Yoav Benjamini and Yosef Hochberg. Controlling the False Discovery Rate: A Practical and Powerful "
    "Approach to Multiple Testing. Journal of the Royal Statistical Society B 57(1), 1995."
)


def opening(config: Config, provenance: pd.DataFrame) -> Iterator[str]:
    described = []
    for model in config.models:
        if len(runs := provenance[provenance["model"] == model.name]):
            commits = [f"revision {commit[:12]}" for commit in distinct(runs["commit"])]
            facts = [model.path, *commits, *distinct(runs["dtype"]), f"{model.backend} backend"]
            described.append(f"{model.name} ({', '.join(facts)})")
    yield (
        f"We audited {listing(described, len(described))} with Evenhand {version('evenhand')}, using random "
        f"seed {config.seed}."
    )
    yield (
        f"Intervals are at 95% and tests at the {ALPHA:.0%} level. A q-value is adjusted for the false "
        "discovery rate within its run or pool (Benjamini and Hochberg, 1995); p-values are not adjusted "
        "across models."
    )


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def only(audit: Audit) -> str:
    return f", for {listing(audit.models)} only" if audit.models else ""
