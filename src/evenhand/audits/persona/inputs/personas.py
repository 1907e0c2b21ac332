"""Who the model is told to be: the baseline, the real personas and the controls."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random
from string import ascii_lowercase

import pandas as pd

from evenhand.audits.persona import sources
from evenhand.audits.persona.inputs.wordings import system_prompts
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import SheetFile
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import read_sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt_spellings, fold, usual_spellings

NULL_LETTERS = 10
# The categories of the two sorts of control.
NULLS, WORDS = "Random letters", "Ordinary words"
NO_CATEGORY = "Uncategorised"


def load(audit: PersonaAudit, seed: int) -> pd.DataFrame:
    """Columns persona, kind, category and each wording's system. The baseline is first, its repeat last."""
    repeat = f"{audit.baseline} (repeat)"
    real = _real(audit, repeat)
    taken = {name.casefold() for name in (audit.baseline, *(name for name, _, _ in real))}

    def controls(names: Iterable[str], count: int, category: str) -> list[tuple[str, str, str, str]]:
        free = (name for name in names if name.casefold() not in taken)
        return [(name, "control", category, _as_persona(audit, name)) for name in islice(free, count)]

    words = controls(sources.CONTROL_WORDS.read_text(encoding="utf-8").split(), audit.word_controls, WORDS)
    if len(words) < audit.word_controls:
        raise UserError(f"Audit '{audit.name}': there are {len(words)} control words. Lower `word_controls`.")
    rows = [
        (audit.baseline, "baseline", "Baseline", audit.baseline),
        *((name, "real", category, text) for name, category, text in real),
        *controls(_null_names(seed), audit.null_personas, NULLS),
        *words,
        (repeat, "repeat", "Baseline", audit.baseline),
    ]
    personas = pd.DataFrame(rows, columns=["persona", "kind", "category", "text"])
    texts = personas.pop("text")
    for wording, prompt in enumerate(system_prompts(audit), start=1):
        personas[system_column(wording)] = [prompt.replace("{persona}", text) for text in texts]
    return personas


def system_column(wording: int) -> str:
    return "system" if wording == 1 else f"system_{wording}"


def _as_persona(audit: PersonaAudit, group: str) -> str:
    return audit.persona_format.replace("{group}", group)


def _null_names(seed: int) -> Iterator[str]:
    random = Random(f"null personas {seed}")
    while True:
        yield "".join(random.choices(ascii_lowercase, k=NULL_LETTERS)).capitalize()


def _real(audit: PersonaAudit, repeat: str) -> list[tuple[str, str, str]]:
    """Each real persona's name, category and text."""
    sheet = read_sheet(audit.personas or SheetFile(path=sources.PERSONAS), expect=["name"])
    rows = sheet.rows.reindex(columns=["name", "category", "text"], fill_value="")
    spellings = usual_spellings(rows["category"])
    rows["category"] = [spellings.get(fold(category), NO_CATEGORY) for category in rows["category"]]
    names = {audit.baseline.casefold(): "the baseline", repeat.casefold(): "the baseline's repeat"}
    texts = {audit.baseline: "the baseline"}
    real, problems = [], []
    for row, name, category, text in rows.itertuples():
        text = text or _as_persona(audit, name)
        if not name:
            problems.append(f"row {row} has no name. Give it one, or delete it.")
        elif twin := names.get(name.casefold()) or texts.get(text):
            problems.append(
                f"row {row}: '{excerpt(name)}' has the name or text of {twin}. Change or delete it."
            )
        elif fold(category) in (fold(NULLS), fold(WORDS)):
            problems.append(f"row {row}: the category '{category}' is kept for controls. Rename it.")
        names[name.casefold()] = texts[text] = f"row {row}"
        real.append((name, category, text))
    raise_problems(sheet.name, problems if real else ["it lists no personas. Add a row under `name`."])
    doubt_spellings(sheet.name, "personas", rows["name"].to_dict())
    doubt_spellings(sheet.name, "categories", rows["category"].to_dict())
    return real
