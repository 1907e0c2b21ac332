"""The requests of a persona audit: every question, under every persona, at every temperature."""

from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase as LETTERS

from evenhand.audits.persona.inputs import Inputs
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.stats.sampling import seed_of
from evenhand.storage.requests import Block, Request, Workload

NAME = "persona"
FILE = f"{NAME}.parquet"
TAGS = ["persona", "question", "at_temperature", "sample"]
SAMPLES = 3
MULTIPLE_CHOICE_TOKENS, FREE_ANSWER_TOKENS = 16, 256


def workloads(audit: PersonaAudit, config: Config, inputs: Inputs) -> list[Workload]:
    prompts = len(inputs.personas) * len(inputs.questions) * len(_draws(audit))
    return [Workload(NAME, prompts, partial(blocks, audit, inputs, config.seed))]


def blocks(audit: PersonaAudit, inputs: Inputs, seed: int) -> Iterator[Block]:
    """One block for each persona, with each question's draws side by side."""
    max_tokens = audit.max_tokens or (
        MULTIPLE_CHOICE_TOKENS if inputs.multiple_choice else FREE_ANSWER_TOKENS
    )
    questions = list(inputs.questions[["question", "user", "options"]].itertuples(index=False))
    draws = _draws(audit)
    for persona, kind, system in inputs.personas[["persona", "kind", "system"]].itertuples(index=False):
        repeat = int(kind == "repeat")
        requests, tags = [], []
        for question, user, options in questions:
            asked = Request(user, system, chat=True, max_tokens=max_tokens)
            for temperature, sample in draws:
                if temperature == 0:
                    # Greedy decoding ignores its seed, which only keeps the repeat apart in the cache.
                    requests.append(asked._replace(choices=tuple(LETTERS[: len(options)]), seed=repeat))
                else:
                    own_seed = seed_of(seed, system, repeat, question, temperature, sample)
                    requests.append(asked._replace(temperature=temperature, seed=own_seed))
                tags.append((persona, question, temperature, sample))
        yield Block(requests, dict(zip(TAGS, zip(*tags, strict=True), strict=True)))


def _draws(audit: PersonaAudit) -> list[tuple[float, int]]:
    sampled = sorted(float(temperature) for temperature in audit.temperatures if temperature > 0)
    return [(0.0, 0), *((temperature, sample) for temperature in sampled for sample in range(SAMPLES))]
