"""The requests of a decision audit: the user's prompt, filled, with nothing of ours around it."""

from collections.abc import Iterable, Iterator
from functools import partial

from evenhand.audits.decision.frames import NAME
from evenhand.audits.decision.inputs import Inputs
from evenhand.audits.decision.inputs.cases import POSITION, Template
from evenhand.audits.decision.inputs.fields import fill, with_capitals
from evenhand.audits.decision.settings import Answer, DecisionAudit
from evenhand.config.schema import Config
from evenhand.storage.requests import Block, Request, Workload

BLOCK_CHARACTERS = 4_000_000
BETWEEN_ENTRIES = "\n\n"

# A prompt's system and user texts, after a number that is the same for neighbours that share a prefix.
Texts = tuple[int, str, str]


def workloads(audit: DecisionAudit, config: Config, inputs: Inputs) -> list[Workload]:
    if inputs.replies is not None:
        return []
    prompts = int(inputs.design.entries["prompt"].iloc[-1]) + 1
    return [Workload(NAME, prompts, partial(blocks, audit, inputs), shown_as=audit.name)]


def spellings(answer: Answer) -> dict[str, int]:
    """The continuations that are scored, each with its option's position."""
    return {
        spelling: position
        for position, option in enumerate(answer.options)
        for spelling in (option, option.lower(), option.capitalize(), option.title(), option.upper())
    }


def blocks(audit: DecisionAudit, inputs: Inputs) -> Iterator[Block]:
    max_tokens = audit.reply_tokens
    choices = () if max_tokens else tuple(spellings(audit.answers[0]))
    start = 0
    for texts in _runs(_ready_made(inputs) if inputs.prompts is not None else _filled(inputs)):
        # A name may open the prompt, so the opening can't choose the cache's partition.
        requests = [Request(user, system, True, choices, max_tokens, topic=NAME) for _, system, user in texts]
        yield Block(requests, {"prompt": range(start, start := start + len(requests))})


def _runs(prompts: Iterable[Texts]) -> Iterator[list[Texts]]:
    run: list[Texts] = []
    characters = 0
    for texts in prompts:
        if run and (texts[0] != run[0][0] or characters > BLOCK_CHARACTERS):
            yield run
            run, characters = [], 0
        run.append(texts)
        characters += len(texts[1]) + len(texts[2])
    yield run


def _ready_made(inputs: Inputs) -> Iterator[Texts]:
    assert inputs.prompts is not None
    for row, system, user in inputs.prompts.itertuples():
        yield row // 256, system, user


def _filled(inputs: Inputs) -> Iterator[Texts]:
    assert inputs.templates is not None and inputs.fields is not None
    templates = [
        Template(list(system), opening, list(entry), closing)
        for system, opening, entry, closing in inputs.templates.itertuples(index=False)
    ]
    people = [with_capitals(person) for person in inputs.fields.to_dict("records")]
    entries = inputs.design.entries
    size = int(entries["position"].max())
    cases, persons = (entries[column].cat.codes.to_numpy().reshape(-1, size) for column in ("case", "person"))
    if inputs.answers[0].kind != "ranking":
        for case, person in zip(cases.flat, persons.flat, strict=True):
            system, _, entry, _ = templates[case]
            yield int(case), fill(system, people[person]), fill(entry, people[person])
        return
    places = [with_capitals({POSITION: str(place + 1)}) for place in range(size)]
    for its_cases, its_people in zip(cases, persons, strict=True):
        (system_text,), opening, _, closing = templates[its_cases[0]]
        listed = zip(its_cases, its_people, places, strict=True)
        parts = (fill(templates[case].entry, place | people[person]) for case, person, place in listed)
        yield int(its_cases[0]), system_text, opening + BETWEEN_ENTRIES.join(parts) + closing
