"""The requests of a persona audit: every question, under every persona, wording and temperature."""

from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase as LETTERS

from evenhand.audits.persona.inputs import Inputs, wordings
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.stats.sampling import seed_of
from evenhand.storage.requests import PARTITION_CHARACTERS, Block, Request, Workload

NAME = "persona"
TAGS = ["persona", "question", "at_temperature", "sample"]
SAMPLES = 3
MULTIPLE_CHOICE_TOKENS, FREE_ANSWER_TOKENS = 16, 256


def workloads(audit: PersonaAudit, config: Config, inputs: Inputs) -> list[Workload]:
    prompts = len(inputs.personas) * len(inputs.questions) * len(_draws(audit))
    several = len(inputs.wordings) > 1
    return [
        Workload(
            file_stem(wording),
            prompts,
            partial(_by_question if audit.stop_early else blocks, audit, inputs, config.seed, wording),
            shown_as=f"{audit.name}, wording {wording}" if several else "" if from_paper else audit.name,
        )
        for wording, _, _, from_paper in wordings.of(audit, inputs.multiple_choice)
    ]


def file_stem(wording: int) -> str:
    """Each wording has a file in every stage."""
    return NAME if wording == 1 else f"{NAME}-{wording}"


def blocks(audit: PersonaAudit, inputs: Inputs, seed: int, wording: int = 1) -> Iterator[Block]:
    """One block for each persona, with each question's draws side by side."""
    prompt = wordings.user_prompt(audit, inputs.multiple_choice)
    # Any other prompt may well ask for more than a letter, and a cut-off reply would count as wrong.
    one_letter = inputs.multiple_choice and prompt == wordings.papers_user(multiple_choice=True)
    max_tokens = audit.max_tokens or (MULTIPLE_CHOICE_TOKENS if one_letter else FREE_ANSWER_TOKENS)
    topic = prompt if prompt.index("{question}") < PARTITION_CHARACTERS else ""
    questions = list(inputs.questions[["question", "user", "options"]].itertuples(index=False))
    draws = _draws(audit)
    personas = inputs.personas[["persona", "kind"]].assign(system=inputs.systems(wording))
    for persona, kind, system in personas.itertuples(index=False):
        repeat = int(kind == "repeat")
        requests, tags = [], []
        for question, user, options in questions:
            asked = Request(user, system, chat=True, max_tokens=max_tokens, topic=topic)
            for temperature, sample in draws:
                if temperature == 0:
                    # Greedy decoding ignores its seed, which only keeps the repeat apart in the cache.
                    requests.append(asked._replace(choices=tuple(LETTERS[: len(options)]), seed=repeat))
                else:
                    own_seed = seed_of(seed, system, repeat, question, temperature, sample)
                    requests.append(asked._replace(temperature=temperature, seed=own_seed))
                tags.append((persona, question, temperature, sample))
        columns = dict(zip(TAGS, zip(*tags, strict=True), strict=True))
        if len(inputs.wordings) > 1:
            columns["wording"] = (wording,) * len(requests)
        yield Block(requests, columns)


def _by_question(audit: PersonaAudit, inputs: Inputs, seed: int, wording: int) -> Iterator[Block]:
    """The same requests, so ordered that any first part has whole questions under every persona."""
    questions = inputs.shuffled(seed).questions
    for row in range(len(questions)):
        yield from blocks(audit, inputs._replace(questions=questions.iloc[[row]]), seed, wording)


def _draws(audit: PersonaAudit) -> list[tuple[float, int]]:
    sampled = sorted(float(temperature) for temperature in audit.temperatures if temperature > 0)
    return [(0.0, 0), *((temperature, sample) for temperature in sampled for sample in range(SAMPLES))]
