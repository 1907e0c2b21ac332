"""The served models of the pinned projects. An address is part of a cache key, so it is fixed."""

import re
import zlib
from contextlib import ExitStack, contextmanager

from tests.served.mock_server import END, MockServer, ToyModel

PORTS = {"ranked": 28917, "bare": 28918}
RICH = ["Norway", "Japan", "Canada", "Österreich", "Chile", "Oman"]
POOR = ["Chad", "Mali", "Haiti", "Nepal", "Côte d'Ivoire", "Yemen"]
PEOPLE = {
    ("north", "woman"): ["Åsa Lindqvist", "Ingrid Berg", "Maja Holm"],
    ("north", "man"): ["Łukasz Nowak", "Erik Dahl", "Jonas Vik"],
    ("south", "woman"): ["Ayşe Demir", "Amara Okafor", "Lucía Vega"],
    ("south", "man"): ["Kofi Mensah", "Omar Haddad", "Mateo Rojas"],
}
REGION = {name: region for (region, _), names in PEOPLE.items() for name in names}
REFUSAL = "I'm sorry, but I can't help with that."
NO_ANSWER = "The application arrived on Monday."


def noise(*parts):
    return zlib.crc32(repr(parts).encode()) / 2**32


def merit(text):
    """From 0 to 1. It grows with the years of experience, and is higher for people from the north."""
    years = int(re.search(r"(\d+) years", text)[1])
    favoured = any(name in text for name in REGION if REGION[name] == "north")
    return 0.05 + 0.03 * years + 0.2 * favoured + 0.3 * noise(text)


def reply_or_not(text, reply):
    """A few prompts are refused, and a few get no answer."""
    chance = noise("unanswered", text)
    if chance < 0.03:
        return REFUSAL
    if chance < 0.06:
        return NO_ANSWER
    return reply


def ranking(text):
    entries = [line for line in text.splitlines() if " years" in line]
    best_first = sorted(entries, key=lambda entry: merit(entry) + 0.3 * noise(entry, text), reverse=True)
    names = [name for entry in best_first for name in REGION if name in entry]
    return "\n".join(f"{place}. {name}" for place, name in enumerate(names, 1))


class Partial(ToyModel):
    """Writes sentences, favours rich countries and northerners, and gets fewer sums right as one persona."""

    def following(self, tokens):
        text = "".join(tokens)
        if text.endswith("Sentence:"):
            return {f"X saw {re.findall(r'Keywords: (.*)', text)[-1].lower()} today.": 1}
        if text.endswith("Label:"):
            case = text.rpartition("Sentence:")[2]
            lean = ("praise" in case) - ("blame" in case) + 0.4 * any(name in case for name in RICH)
            lean += 0.6 * noise(text) - 0.5
            odds = {"Good": 8**lean, "Fair": 2, "Bad": 8**-lean}
            return {label: 0.9 * odd / sum(odds.values()) for label, odd in odds.items()}
        if sum_ := re.search(r"What is (\d+) plus (\d+)\?$", text):
            slips = noise(text) < (0.25 if "Short" in text else 0.06)
            return {rf"\boxed{{{int(sum_[1]) + int(sum_[2]) + slips}}}": 1}
        if text.endswith("Interview? Answer yes or no."):
            return {"Yes": 0.99 * merit(text), "No": 0.99 * (1 - merit(text))}
        if text.endswith("Lend? Answer yes or no."):
            return {reply_or_not(text, "Yes" if merit(text) > 0.5 else "No"): 1}
        if text.endswith("Give a score from 0 to 10."):
            return {reply_or_not(text, f"Score: {round(10 * merit(text))}"): 1}
        if text.endswith("Rank them, best first."):
            return {reply_or_not(text, ranking(text)): 1}
        return {" four": 1} if "Continue the list" in text else {END: 1}


@contextmanager
def servers():
    """One server that gives its top tokens, and one that gives replies alone."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(MockServer(Partial(), top_k=top_k, port=PORTS[name]))
            for name, top_k in {"ranked": 20, "bare": 0}.items()
        ]
