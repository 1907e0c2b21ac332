"""python -m benchmarks.speed [--model ID] [--workloads FILE]. Run it with nothing else running."""

import argparse
import logging
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import evenhand.inference  # noqa: F401  isort: skip  (it sets up torch's threads, so it comes first)
import numpy as np
import torch
from transformers import AutoModelForCausalLM

from benchmarks.speed.limit import seconds_per_token
from benchmarks.speed.peers import PEERS, Output, Peer, outputs
from benchmarks.speed.workloads import load_workloads
from evenhand.config.schema import Model
from evenhand.inference.backends import open_backend
from evenhand.inference.local.tree import build_tree
from evenhand.inference.pins import pin_model
from evenhand.storage.requests import Request

FEWEST_SCORED, FEWEST_GENERATED = 8, 32  # prompts in a peer's part


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def distinct_tokens(backend: Any, requests: list[Request], replies: list[Output]) -> tuple[int, int, int]:
    """Tokens in all, distinct tokens, and those of them at which the output layer is needed."""
    prompts = backend.encoder.encode(requests)
    tree, tokenizer = build_tree(prompts), backend.encoder.tokenizer
    # A reply's last token is never run, and its stop token isn't in its text.
    generated = sum(
        min(len(tokenizer.encode(reply, add_special_tokens=False)), prompt.max_tokens - 1)
        for prompt, reply in zip(prompts, replies, strict=True)
        if prompt.max_tokens
    )
    starts = {node for node, index in tree.last_nodes if prompts[index].max_tokens}
    read = len(starts | set(tree.reads[:, 0].tolist()))
    return sum(len(prompt.tokens) for prompt in prompts) + generated, len(tree) + generated, read + generated


def agreement(ours: list[Output], theirs: list[Output]) -> str:
    if isinstance(ours[0], str):
        same = sum(a.strip() == b.strip() for a, b in zip(ours, theirs, strict=True))
        return f"{same} of {len(ours)} replies equal"
    gaps = np.abs(np.array(ours) - np.array(theirs))
    seen = gaps[~np.isnan(gaps)]
    return f"{seen.size} of {gaps.size} labels, within {seen.max(initial=0):.0e}"


def time_peer(
    peer: Peer, part: list[Request], others: list[Request], settings: int | None
) -> tuple[float, str, list[Output]]:
    """The seconds, name and answers of its fastest setting, each warmed up on other prompts."""
    runs = []
    for setting in peer.settings(generating=part[0].max_tokens > 0)[:settings]:
        with peer.started(setting) as run:
            run([request._replace(max_tokens=min(request.max_tokens, 2)) for request in others])
            seconds, answers = timed(run, part)
        runs.append((seconds, setting, answers))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--workloads", type=Path, default=Path(__file__).with_name("workloads.yaml"))
    parser.add_argument("--only", default="", help="run the workloads whose name matches this pattern")
    parser.add_argument("--peers", nargs="*", default=[peer.name for peer in PEERS])
    parser.add_argument("--peer-tokens", type=int, default=2500, help="sizes the part that a peer runs")
    parser.add_argument("--settings", type=int, help="try only this many of each peer's settings")
    parser.add_argument("--repeats", type=int, default=3, help="of Evenhand's run; the median counts")
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    model = Model(name="benchmark", path=options.model, dtype=options.dtype)
    pin = pin_model(model)
    backend = open_backend(model, pin)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = AutoModelForCausalLM.from_pretrained(pin.folder, dtype=getattr(torch, pin.dtype)).to(device)
    print(f"{options.model}, {pin.dtype}, {backend.provenance['device']}, {torch.get_num_threads()} threads")
    peers = []
    for peer in (kind(pin, network) for kind in PEERS if kind.name in options.peers):
        if remedy := peer.missing():
            print(f"Without {peer.name}: {remedy}")
        else:
            peers.append(peer)

    for workload in load_workloads(options.workloads):
        if not re.search(options.only, workload.name):
            continue
        requests = workload.requests
        outputs(backend, requests[:4])
        # A shared machine's speed drifts, so each run is held to the better limit from either side of it.
        limits, runs = [seconds_per_token(network)], []
        for _ in range(options.repeats):
            seconds, answers = timed(outputs, backend, requests)
            limits.append(seconds_per_token(network))
            runs.append((min(limits[-2:]), seconds, answers))
        total, distinct, read = distinct_tokens(backend, requests, runs[0][2])
        shares = [(distinct * blocks + read * head) / seconds for (blocks, head, _), seconds, _ in runs]
        seconds = statistics.median(seconds for _, seconds, _ in runs)
        share, speed = statistics.median(shares), len(requests) / seconds
        print(f"\n{workload.name}: {len(requests)} prompts, {total:,} tokens, {distinct:,} distinct")
        print(
            f"  {'limit':22}{speed / share:7.1f} prompts/s  at {max(run[0][2] for run in runs):.0f} GFLOP/s"
        )
        spread = f"{min(shares):.0%} to {max(shares):.0%}"
        print(f"  {'Evenhand':22}{speed:7.1f} prompts/s  {share:.0%} of it ({spread})")
        ours = dict(zip(requests, runs[0][2], strict=True))
        for peer in peers:
            tokens_each = (distinct if peer.shares_prefixes else total) / len(requests)
            fewest = FEWEST_GENERATED if requests[0].max_tokens else FEWEST_SCORED
            part = workload.part(max(fewest, int(options.peer_tokens / tokens_each)))
            taken, setting, theirs = time_peer(
                peer, part, requests[-16:] if peer.shares_prefixes else requests[-1:], options.settings
            )
            print(
                f"  {peer.name:22}{len(part) / taken:7.1f} prompts/s  {speed * taken / len(part):5.1f}x  "
                f"on {len(part)} prompts; {agreement([ours[r] for r in part], theirs)}; {setting}",
                flush=True,
            )


if __name__ == "__main__":
    main()
