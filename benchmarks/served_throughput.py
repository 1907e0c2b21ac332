"""Requests a second through `backend: openai`, against a mock that takes 50 ms for each reply."""

import multiprocessing
import sys
import time
from multiprocessing.connection import Connection

from evenhand.config.schema import Model
from evenhand.inference.backends import open_backend
from evenhand.inference.pins import pin_model
from evenhand.storage.requests import Request
from tests.served.mock_server import END, MockServer, ToyModel

GOAL, CONNECTIONS, REPLY_SECONDS, REQUESTS = 400, 32, 0.05, 4000
LABELS = (" Positive", " Neutral", " Negative")
TOP_20 = dict.fromkeys(LABELS, 0.25) | {f" other{number}": 0.01 for number in range(17)}


def run_server(pipe: Connection) -> None:
    model = ToyModel(lambda text: {END: 1.0} if text.endswith(LABELS) else TOP_20)
    with MockServer(model, delay=REPLY_SECONDS) as server:
        pipe.send(server.url)
        pipe.recv()


def measure(url: str) -> float:
    model = Model(name="mock", backend="openai", path="mock", url=url, concurrency=CONNECTIONS)
    backend = open_backend(model, pin_model(model))
    opening = "You are an analyst. What sentiment does the sentence express? " * 8
    requests = [Request(f"{opening}Country {n} grew.\nLabel:", choices=LABELS) for n in range(REQUESTS)]
    start = time.perf_counter()
    answered = sum(1 for _ in backend.answer(requests))
    return answered / (time.perf_counter() - start)


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=run_server, args=[theirs], daemon=True)
    server.start()
    rate = measure(ours.recv())
    ours.send("stop")
    server.join()
    print(
        f"{rate:.0f} requests a second; the goal is {GOAL}, and the ceiling {CONNECTIONS / REPLY_SECONDS:.0f}"
    )
    sys.exit(rate < GOAL)


if __name__ == "__main__":
    main()
