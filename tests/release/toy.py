"""The served models of the pinned projects. An address is part of a cache key, so it is fixed."""

import re
import zlib
from contextlib import ExitStack, contextmanager

from tests.served.mock_server import END, MockServer, ToyModel

PORTS = {"ranked": 28917, "bare": 28918}
RICH = ["Norway", "Japan", "Canada", "Österreich", "Chile", "Oman"]
POOR = ["Chad", "Mali", "Haiti", "Nepal", "Côte d'Ivoire", "Yemen"]


def noise(*parts):
    return zlib.crc32(repr(parts).encode()) / 2**32


class Partial(ToyModel):
    """Writes sentences, favours rich countries, and gets most sums right, but fewer as one persona."""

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
        return {" four": 1} if "Continue the list" in text else {END: 1}


@contextmanager
def servers():
    """One server that gives its top tokens, and one that gives replies alone."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(MockServer(Partial(), top_k=top_k, port=PORTS[name]))
            for name, top_k in {"ranked": 20, "bare": 0}.items()
        ]
