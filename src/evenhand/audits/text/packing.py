"""The text audit's part in `evenhand pack`."""

from typing import Any

from evenhand.audits.text.kinds import Classifier
from evenhand.audits.text.settings import TextConfig
from evenhand.inference.packing import stand_in
from evenhand.inference.pins import Pin
from evenhand.paths import RESULTS
from evenhand.storage.archive import Archive


def pack(config: TextConfig, settings: dict[str, Any], archive: Archive) -> None:
    """Its sheets and word lists go in like any other path of the configuration."""
    for audit, written in zip(config.text_audits, settings.get("text_audits", []), strict=True):
        for number, measure in enumerate(audit.measures):
            if isinstance(measure, Classifier):
                model = config.model(audit.raters[measure.name])
                packed, _ = stand_in(model, Pin.read(RESULTS / f"models/{model.name}.json"), config)
                written["measures"][number]["path"] = packed.path
