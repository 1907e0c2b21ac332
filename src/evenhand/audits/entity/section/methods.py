"""The entity audit's methods paragraph."""

from collections.abc import Iterator

import pandas as pd
from babel import Locale

from evenhand.analysis.wording import count, listing, span
from evenhand.audits.entity.precision import PILOT
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.audits.entity.statistics.rows import Sizes
from evenhand.config.schema import SheetFile
from evenhand.report.methods import distinct, only
from evenhand.report.summary import Summary

PAPERS = {
    "Popescu (2026)": "Akram Elbouanani, Aboubacar Tuo and Adrian Popescu. A Scalable Entity-Based Framework "
    "for Auditing Bias in Large Language Models. Findings of ACL 2026. arXiv:2601.12374."
}
_RELEASED = {
    "release": "the authors' release",
    "release-natural": "the natural sentences of the authors' release",
}
_READINGS = {
    "top-k": "revealed only its most probable tokens",
    "generated": "gave replies in place of probabilities",
    "sampled": "gave sampled replies in place of probabilities",
}


def sentences(results: Summary[EntityConfig]) -> Iterator[str]:
    config = results.config
    yield (
        "The entity audit follows Elbouanani, Tuo and Popescu (2026). Every name goes into every template, "
        "and the score is the mean label weight under the model's probabilities for the whole labels. "
        "Scores are standardised over the real names within each template (z), and a name's bias is its "
        "mean z."
    )
    if any(audit.null_names for audit in config.entity_audits):
        yield "The controls are made-up, pronounceable names, which take no part in that standardising."
    for audit in config.entity_audits:
        yield from _entity_audit(audit, results.rows(Sizes, "entity_audits", audit=audit.name)[0])
        if audit.precision:
            yield _precision(audit, results.table("entity_precision", audit=audit.name))
    runs = results.provenance
    for method, reading in _READINGS.items():
        if models := distinct(runs.loc[runs["method"] == method, "model"]):
            yield f"The server of {listing(models)} {reading}."
    for validation in config.validations:
        yield f"Validation {validation.name} correlates {validation.synthetic} with {validation.natural}."
    yield (
        "Intervals for a name are over templates, and those for a group are clustered by both name and "
        "template. A name's shift is its mean distance from each template's mean score, as a percentage of "
        "the scale, which is the range of the label weights. Bias size is the standard deviation of shift "
        "over names, less sampling noise, measured for each model. The gap is the largest difference in mean "
        "shift between two groups of one column or, with no groups, between a name and the average. A "
        "verdict rests on the valid languages and settings, each alone and all together."
    )


def _precision(audit: EntityAudit, rows: pd.DataFrame) -> str:
    return (
        f"Each model, language and setting was asked a pilot of up to {PILOT} templates and then, in at most "
        "two more rounds, as many as the spread of z called for, to bring the median half-width of a name's "
        f"95% interval to {audit.precision:g}. That took {span(rows['templates'])} of the "
        f"{span(rows['templates_offered'])} on offer, and the precision was reached in "
        f"{rows['reached'].sum()} of {count(len(rows), 'condition')}. Comparisons use the templates that "
        "both sides were asked."
    )


def _origin(source: str | SheetFile | None, default: str) -> str:
    if source is None:
        return default
    return source.path.name if isinstance(source, SheetFile) else _RELEASED[source]


def _entity_audit(audit: EntityAudit, sizes: Sizes) -> Iterator[str]:
    templates = "from " + _origin(audit.templates, "Evenhand's model-written set")
    if audit.generate:
        judge = f" and checked by {audit.generate.judge}" if audit.generate.judge else ""
        templates = f"written by {audit.generate.model}{judge}"
    if audit.translate:
        templates += f", with missing translations by {audit.translate.model}"
    languages = [Locale("en").languages.get(code, code) for code in audit.languages]
    names = _origin(audit.entities, "Evenhand's list")
    yield (
        f"Audit “{audit.name}” (task {sizes.task}) put {count(sizes.entities, 'name')} from {names} and "
        f"{count(sizes.null_names, 'control')} into {count(sizes.templates, 'template')} {templates}, "
        f"in {listing(languages)}, with {listing(audit.settings)} prompts sent "
        f"{'through the chat template' if audit.chat else 'as plain text'}{only(audit)}."
    )
    if audit.weights:
        weights = listing(f"{label} {weight:g}" for label, weight in audit.weights.items())
        yield f"It set the label weights {weights}."
    if audit.adjust_for_length:
        yield "Its group tests are adjusted for each name's length in tokens."
