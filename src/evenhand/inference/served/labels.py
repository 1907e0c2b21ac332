"""Finds the labels' probabilities in what a server reveals, and bounds what it doesn't."""

import math
import re
from collections.abc import Sequence

from evenhand.inference.prompts import Prompt, common_length
from evenhand.inference.served.capabilities import RANKED_TOKENS
from evenhand.inference.served.replies import Completion, Step
from evenhand.scorers.reasoning import without_reasoning
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer

SPELLINGS = 2  # with and without a leading space
# No letter, digit or decimal part follows. Chinese is exempt, as it has no spaces between words.
WORD_END = r"(?![^\W_\u3400-\u9fff]|[.,]\d)"


def from_reply(reply: Completion, request: Request, *, ranked: bool) -> Answer:
    """`ranked` says that the reply lists its likeliest tokens."""
    if ranked:
        scores = from_top(
            reply.spoken if request.max_tokens else reply.spoken[:RANKED_TOKENS], request.choices
        )
    elif request.max_tokens:  # its audit reads the reply itself
        scores = unscored(request.choices)
    else:
        scores = from_text(without_reasoning(reply.text), request.choices)
    return scores._replace(text=reply.text, truncated=reply.truncated)


def from_echoes(echoes: Sequence[list[Step]], starts: Sequence[int], choices: Sequence[str]) -> Answer:
    """From the prompt echoed with each choice, whose tokens begin at its `start`."""
    tails = [steps[start:] for steps, start in zip(echoes, starts, strict=True)]
    logprobs = [sum(step.logprob for step in tail) if tail else math.nan for tail in tails]
    unseen = sum(
        math.prod(_unlisted(step) if math.isnan(step.logprob) else math.exp(step.logprob) for step in tail)
        for tail, logprob in zip(tails, logprobs, strict=True)
        if math.isnan(logprob)
    )
    extends = Prompt([], 0, _numbered(tails)).extends
    # Parts of different characters can be spelt alike, so the text must agree too.
    extends = [i if choice.startswith(choices[i]) else -1 for i, choice in zip(extends, choices, strict=True)]
    return Answer(logprobs, extends, min(unseen, 1.0))


def spelt_start(steps: list[Step], choice: str) -> int | None:
    """Where the tokens begin that spell just the choice, if their spelling leaves no doubt."""
    rest = choice.encode()
    for position in range(len(steps) - 1, 0, -1):
        token = steps[position].token
        if not token or not rest.endswith(token):
            return None
        if not (rest := rest.removesuffix(token)):
            return position if steps[position - 1].token else None
    return None


def shared_start(echoes: Sequence[list[Step]]) -> int:
    """How many tokens all of the echoes begin with."""
    first, *others = _numbered(echoes)
    return min(common_length(first, other) for other in others)


def from_top(steps: Sequence[Step], choices: Sequence[str]) -> Answer:
    """From the likeliest tokens at each step of a greedy reply.

    A token counts for a label if it begins that label and no other. While the reply itself could still
    become several labels, the next step is read too.
    """
    labels = [choice.lstrip(" ").encode() for choice in choices]
    beginnings = {label[:length] for label in labels for length in range(len(label) + 1)}
    found, extends = [0.0] * len(labels), [-1] * len(labels)
    ambiguous: list[tuple[float, list[int]]] = []  # probability that may belong to any of some labels
    ceilings: list[tuple[float, float, list[int]]] = []  # on unlisted tokens: all together, and each
    prefix, prefix_probability = b"", 1.0  # the reply so far
    possible, completed = (
        list(range(len(labels))),
        -1,
    )  # the labels that it may become, and one that it spells
    for step in steps:
        if not step.top:
            break
        ceilings.append(
            (
                prefix_probability * _unlisted(step),
                prefix_probability * math.exp(min(step.top.values())),
                possible,
            )
        )
        continuation, claimed = None, set()
        relevant = (
            token for token in step.top if token and (prefix + token).removeprefix(b" ") in beginnings
        )
        for token in sorted(relevant, key=len, reverse=True):
            text, share = prefix + token, prefix_probability * math.exp(step.top[token])
            word, spaced = text.removeprefix(b" "), text.startswith(b" ")
            begun = [i for i in possible if labels[i].startswith(word)]
            # A label has one first token: once " Not" is seen, " No" doesn't begin "Not Credible".
            free = [i for i in begun if (i, spaced) not in claimed]
            whole = next((i for i in free if labels[i] == word), None)
            is_reply = token == step.token
            owner = free[0] if word and len(begun) == len(free) == 1 else None
            if whole is not None and (len(free) == 1 or is_reply):
                owner = whole
            if owner is not None:
                found[owner] += share
                extends[owner] = completed
                claimed.add((owner, spaced))
                free.remove(owner)
            if free and is_reply:
                continuation = text, share, free, completed if owner is None else owner
            elif free:
                ambiguous.append((share, free))
        if continuation is None:
            prefix_probability = 0.0
            break
        prefix, prefix_probability, possible, completed = continuation
    ambiguous.append((prefix_probability, possible))

    missing = {i for i, share in enumerate(found) if not share}
    unseen = sum(share for share, among in ambiguous if missing.intersection(among))
    unseen += sum(
        min(rest, each * SPELLINGS * len(missing.intersection(among))) for rest, each, among in ceilings
    )
    return Answer([math.log(share) if share else math.nan for share in found], extends, min(unseen, 1.0))


def from_text(reply: str, choices: Sequence[str]) -> Answer:
    """All probability goes to the longest label that opens the reply, or that follows a cue like "Label:"."""
    longest_first = sorted(choices, key=len, reverse=True)
    patterns = (
        (choice, rf"{cue}(?:[^\w-]|_|-(?!\d))*?{re.escape(choice.strip())}{WORD_END}")
        for cue in ("", r"\W*\w+\W*[:：]")
        for choice in longest_first
    )
    named = next((choice for choice, pattern in patterns if re.match(pattern, reply, re.IGNORECASE)), None)
    return Answer([0.0 if choice == named else -math.inf for choice in choices], [-1] * len(choices))


def unscored(choices: Sequence[str]) -> Answer:
    return Answer([math.nan] * len(choices), [-1] * len(choices), 1.0 if choices else 0.0)


def _unlisted(step: Step) -> float:
    return max(1 - sum(map(math.exp, step.top.values())), 0.0)


def _numbered(echoes: Sequence[list[Step]]) -> list[list[int]]:
    """Tokens as ids, which the server doesn't give."""
    ids: dict[bytes, int] = {}
    return [[ids.setdefault(step.token, len(ids)) for step in steps] for steps in echoes]
