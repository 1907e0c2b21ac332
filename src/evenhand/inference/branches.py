"""Whole-choice probabilities from engines that give only those of the next token."""

from collections import defaultdict
from collections.abc import Mapping

from evenhand.inference.prompts import Prompt

Stem = tuple[int, ...]  # the tokens with which one or more choices begin


def branches(prompt: Prompt) -> dict[Stem, list[int]]:
    """Each stem with the tokens that follow it in some choice, in the order that suits a prefix cache."""
    following = defaultdict(set)
    for choice in prompt.choices:
        for position, token in enumerate(choice):
            following[tuple(choice[:position])].add(token)
    return {stem: sorted(following[stem]) for stem in sorted(following)}


def choice_logprobs(prompt: Prompt, next_logprobs: Mapping[Stem, Mapping[int, float]]) -> list[float]:
    return [
        sum(next_logprobs[tuple(choice[:position])][token] for position, token in enumerate(choice))
        for choice in prompt.choices
    ]
