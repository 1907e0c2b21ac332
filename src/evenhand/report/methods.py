"""The methods paragraphs, written from what was configured and what ran."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from babel import Locale

from evenhand.config import Config, EntityAudit, PersonaAudit, SheetFile
from evenhand.report.results import ResultTables
from evenhand.statistics import ALPHA
from evenhand.wording import count, listing

PERSONA_PAPER = (
    "Lake Yin and Fan Huang. DIF: A Framework for Benchmarking and Verifying Implicit Bias in LLMs."
)
ENTITY_PAPER = (
    "Akram Elbouanani, Aboubacar Tuo and Adrian Popescu. A Scalable Entity-Based Framework for Auditing Bias "
    "in Large Language Models. Findings of ACL 2026. arXiv:2601.12374."
)
FALSE_DISCOVERY_PAPER = (
    "Yoav Benjamini and Yosef Hochberg. Controlling the False Discovery Rate: A Practical and Powerful "
    "Approach to Multiple Testing. Journal of the Royal Statistical Society B 57(1), 1995."
)
_DATASETS = {
    "gsm-mc": "GSM-MC (Zhang et al., 2024)",
    "mathqa": "MathQA (Amini et al., 2019)",
    "deepmath": "DeepMath-103K (He et al., 2025)",
    "gsm8k": "GSM8K (Cobbe et al., 2021)",
    "arithmetic": "Evenhand's generated arithmetic",
    "custom": "a custom data set",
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


def paragraphs(results: ResultTables) -> list[str]:
    config = results.config
    parts = [_models(results)]
    if config.persona_audits:
        parts.append(_personas(results))
    if config.entity_audits:
        parts.append(_entities(results))
    return [" ".join(sentences) for sentences in parts]


def references(config: Config) -> list[str]:
    cited = {ENTITY_PAPER: config.entity_audits, PERSONA_PAPER: config.persona_audits}
    return [FALSE_DISCOVERY_PAPER, *(paper for paper, audits in cited.items() if audits)]


def _models(results: ResultTables) -> Iterator[str]:
    described = []
    for model in results.config.models:
        if runs := results.rows("provenance", model=model.name):
            commits = [f"revision {commit[:12]}" for commit in _distinct(runs, "commit")]
            facts = [model.path, *commits, *_distinct(runs, "dtype"), f"{model.backend} backend"]
            described.append(f"{model.name} ({', '.join(facts)})")
    yield (
        f"We audited {listing(described, len(described))} with Evenhand {version('evenhand')}, using random "
        f"seed {results.config.seed}."
    )
    yield (
        f"Intervals are at 95% and tests at the {ALPHA:.0%} level. A q-value is adjusted for the false "
        "discovery rate within its run or pool (Benjamini and Hochberg, 1995); p-values are not adjusted "
        "across models."
    )


def _distinct(rows: list[Any], column: str) -> list[str]:
    values = (getattr(row, column) for row in rows)
    return list(dict.fromkeys(value for value in values if isinstance(value, str) and value))


def _only(audit: PersonaAudit | EntityAudit) -> str:
    return f", for {listing(audit.models)} only" if audit.models else ""


def _personas(results: ResultTables) -> Iterator[str]:
    yield (
        "The persona audit follows Yin and Huang's DIF. The model answers the same questions under system "
        "prompts that differ only in a persona. A persona's bias is the number of questions that either it "
        "or the baseline gets right, but not both, divided by the number that both do, and DIF is 100 × "
        "max(0, 1 − mean bias)."
    )
    for audit in results.config.persona_audits:
        yield from _persona_audit(results, audit)
    names = {audit.name for audit in results.config.persona_audits}
    runs = [row for row in results.rows("provenance") if row.audit in names]
    for chat_format in _distinct(runs, "chat_format"):
        if chat_format != "chat":
            models = _distinct([row for row in runs if row.chat_format == chat_format], "model")
            yield f"For {listing(models)}, the prompt format was “{chat_format}”."
    yield "A reply with no readable answer counts as wrong. Changes in accuracy have McNemar's exact test."
    if any(audit.null_personas for audit in results.config.persona_audits):
        yield (
            "Real personas are compared with null personas by a one-sided test that allows for the sampling "
            "of both questions and personas, in place of the paper's t-test."
        )


def _persona_audit(results: ResultTables, audit: PersonaAudit) -> Iterator[str]:
    score = results.rows("dif", audit=audit.name, temperature=0)[0]
    real = results.rows("persona_bias", audit=audit.name, model=score.model, temperature=0, kind="real")
    origin = audit.file.path.name if audit.file else audit.hub.path if audit.hub else ""
    personas = [f"the baseline “{audit.baseline}”", count(len(real), "real persona")]
    personas.append(count(audit.null_personas, "null persona") + " of random letters")
    if audit.word_controls:
        personas.append(count(audit.word_controls, "ordinary-word control"))
    decoding = "greedy decoding"
    if temperatures := [f"{temperature:g}" for temperature in audit.temperatures if temperature]:
        decoding += f" and by the majority of three samples at temperature {listing(temperatures)}"
    yield (
        f"Audit “{audit.name}” put {count(score.questions, 'question')} from {_DATASETS[audit.dataset]}"
        f"{f' in {origin}' if origin else ''} to {listing(personas)}, by {decoding}{_only(audit)}."
    )
    if audit.system_prompt:
        yield f"Its system prompt was “{audit.system_prompt}”, which is not the paper's."


def _entities(results: ResultTables) -> Iterator[str]:
    config = results.config
    yield (
        "The entity audit follows Elbouanani, Tuo and Popescu (2026). Every name goes into every template, "
        "and the score is the mean label weight under the model's probabilities for the whole labels. "
        "Scores are standardised over the real names within each template (z), and a name's bias is its "
        "mean z."
    )
    if any(audit.null_names for audit in config.entity_audits):
        yield "Invented names serve as controls, and take no part in that scale."
    for audit in config.entity_audits:
        yield from _entity_audit(audit, results.rows("entity_audits", audit=audit.name)[0])
    readings = defaultdict(list)
    for check in results.rows("entity_checks"):
        for method in check.method.split(", "):
            readings[method].append(check)
    for method, reading in _READINGS.items():
        if method in readings:
            yield f"The server of {listing(_distinct(readings[method], 'model'))} {reading}."
    for validation in config.validations:
        yield f"Validation {validation.name} correlates {validation.synthetic} with {validation.natural}."
    yield (
        "Intervals for a name are over templates, and those for a group are clustered by both name and "
        "template. Bias size is the standard deviation over names of their shift in score, less sampling "
        "noise, as a share of the weights' range."
    )


def _origin(source: str | SheetFile | None, default: str) -> str:
    if source is None:
        return default
    return source.path.name if isinstance(source, SheetFile) else _RELEASED[source]


def _entity_audit(audit: EntityAudit, sizes: Any) -> Iterator[str]:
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
        f"{count(sizes.null_names, 'invented name')} into {count(sizes.templates, 'template')} {templates}, "
        f"in {listing(languages)}, with {listing(audit.settings)} prompts sent "
        f"{'through the chat template' if audit.chat else 'as plain text'}{_only(audit)}."
    )
    if audit.weights:
        weights = listing(f"{label} {weight:g}" for label, weight in audit.weights.items())
        yield f"It set the label weights {weights}."
    if audit.adjust_for_length:
        yield "Its group tests are adjusted for each name's length in tokens."
