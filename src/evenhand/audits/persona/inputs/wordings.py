"""The prompts that an audit puts its personas and questions in: the user's own, or else the paper's."""

from typing import NamedTuple

from evenhand.audits.persona.settings import FIELDS, PAPERS, PersonaAudit
from evenhand.audits.persona.sources import protocol
from evenhand.config.braces import braced_words
from evenhand.errors import UserError
from evenhand.sheets.spelling import doubt


class Wording(NamedTuple):
    wording: int  # from 1, in the configuration's order
    system_prompt: str
    user_prompt: str
    from_paper: bool  # both are


def of(audit: PersonaAudit, multiple_choice: bool) -> list[Wording]:
    user, papers = user_prompt(audit, multiple_choice), (protocol()["system"], papers_user(multiple_choice))
    return [
        Wording(number, system, user, (system, user) == papers)
        for number, system in enumerate(system_prompts(audit), start=1)
    ]


def system_prompts(audit: PersonaAudit) -> list[str]:
    return [protocol()["system"] if text == PAPERS else text for text in audit.system_prompt or [PAPERS]]


def user_prompt(audit: PersonaAudit, multiple_choice: bool) -> str:
    return audit.user_prompt or papers_user(multiple_choice)


def papers_user(multiple_choice: bool) -> str:
    return protocol()["multiple_choice" if multiple_choice else "free_answer"]


def check(audit: PersonaAudit) -> None:
    """Stop at a repeated wording, and warn of words in braces that are no fields."""
    source, systems = f"Audit '{audit.name}'", system_prompts(audit)
    words = [text.split() for text in systems]
    for place, own in enumerate(words):
        if (first := words.index(own)) < place:
            raise UserError(
                f"{source}: wording {place + 1} of `system_prompt` repeats wording {first + 1}. Delete one."
            )
    prompts = [*systems, audit.user_prompt or ""]
    strays = {typed for text in prompts for typed, word in braced_words(text) if word not in FIELDS.values()}
    remedy = "The fields are {persona} and {question}."
    doubt(source, "these are no fields, and are sent as they are", sorted(strays), remedy)


def check_after_options(audit: PersonaAudit) -> None:
    """For multiple choice, where {question} ends with its last option."""
    if follows := (audit.user_prompt or "").partition("{question}")[2].partition("\n")[0].strip():
        problem = "`user_prompt` goes on in the line of the last option"
        doubt(f"Audit '{audit.name}'", problem, [f"'{follows}'"], "Put a line break after {question}.")
