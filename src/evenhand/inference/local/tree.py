"""Merges prompts into one tree of tokens. Plain Python and numpy, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from evenhand.inference.prompts import Prompt, common_length


@dataclass(frozen=True)
class Tree:
    """Nodes in depth-first order, so node j is node i or one of its ancestors when j <= i < end[j]."""

    token: np.ndarray
    depth: np.ndarray
    end: np.ndarray
    # Rows of (node, token, score), by node: the token's log-probability after the node adds to the score.
    reads: np.ndarray
    first_score: list[int]  # prompt p's choices have the scores first_score[p] to first_score[p + 1]
    # (node, prompt), by node: once the node has run, the prompt's scores are known and its reply can start.
    last_nodes: list[tuple[int, int]]

    def __len__(self) -> int:
        return len(self.token)

    def keep_ancestors(self, nodes: np.ndarray, node: int) -> np.ndarray:
        """Those of `nodes` that are `node` or its ancestors."""
        return nodes[(nodes <= node) & (self.end[nodes] > node)]


class _Builder:
    def __init__(self) -> None:
        self.token: list[int] = []
        self.depth: list[int] = []
        self.end: list[int] = []
        self.path: list[int] = []  # the nodes of the latest sequence
        self._latest: Sequence[int] = ()

    def add(self, sequence: Sequence[int], known: int = 0) -> None:
        shared = common_length(self._latest, sequence, known)
        if shared == len(sequence):
            return
        self.close(shared)
        self.path += range(len(self.token), len(self.token) + len(sequence) - shared)
        self.token += sequence[shared:]
        self.depth += range(shared, len(sequence))
        self.end += [0] * (len(sequence) - shared)
        self._latest = sequence

    def close(self, depth: int) -> None:
        for node in self.path[depth:]:
            self.end[node] = len(self.token)
        del self.path[depth:]


def build_tree(prompts: Sequence[Prompt]) -> Tree:
    builder = _Builder()
    first_score = [0, *accumulate(len(prompt.choices) for prompt in prompts)]
    reads, last_nodes = [], []
    for index in sorted(range(len(prompts)), key=lambda index: prompts[index].tokens):
        tokens, start, choices, max_tokens, *_ = prompts[index]
        stem = tokens[:start]
        builder.add(stem)
        # A choice's last token is only read, never run.
        for number, choice in sorted(enumerate(choices), key=lambda pair: pair[1]):
            builder.add([*stem, *choice[:-1]], known=start)
            nodes = builder.path[start - 1 :]
            reads += [
                (node, token, first_score[index] + number) for node, token in zip(nodes, choice, strict=False)
            ]
        if max_tokens:
            builder.add(tokens, known=start)
            last_nodes.append((builder.path[len(tokens) - 1], index))
        else:
            last_nodes.append((len(builder.token) - 1, index))
    builder.close(0)
    return Tree(
        token=np.array(builder.token, dtype=np.int64),
        depth=np.array(builder.depth, dtype=np.int64),
        end=np.array(builder.end, dtype=np.int64),
        reads=np.array(sorted(reads), dtype=np.int64).reshape(-1, 3),
        first_score=first_score,
        last_nodes=sorted(last_nodes),
    )
