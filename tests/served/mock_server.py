"""An OpenAI-compatible server on loopback, with a toy model whose probabilities are known."""

import json
import math
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from typing import NamedTuple

END = "<end>"


class Fault(NamedTuple):
    status: int = 500
    body: str = '{"error": {"message": "the mock is unwell"}}'
    headers: tuple = ()
    trickle: float = 0.0  # seconds between the body's bytes


class ToyModel:
    """A word is a token. `table(text)` gives the probabilities of the tokens that follow the text."""

    FLOOR = 1e-9

    def __init__(self, table=lambda text: {" Yes": 0.6, " No": 0.3, END: 0.1}):
        self.table = table

    def split(self, text):
        return re.findall(r" ?[^\W\d]+|\d|\s|.", text)

    def following(self, tokens):
        return self.table("".join(tokens))

    def logprobs(self, tokens):
        return [
            math.log(self.following(tokens[:i]).get(tokens[i], self.FLOOR)) for i in range(1, len(tokens))
        ]

    def join(self, tokens):
        return "".join(tokens)


class MockServer(ThreadingHTTPServer):
    """`fault(number, body)` may return a Fault to send instead, and `edit(reply)` may spoil a reply."""

    request_queue_size = 128

    def __init__(
        self,
        model=None,
        *,
        top_k=20,  # 0 gives no log-probabilities
        echo="refused",  # or scored, ignored, text only or nulls
        chat_shape=False,  # for completions too
        system="read",  # or refused or dropped
        refuses=(),  # keys of the request
        key=None,
        delay=0,
        port=0,
    ):
        super().__init__(("127.0.0.1", port), Handler)
        self.model, self.top_k, self.echo, self.chat_shape = model or ToyModel(), top_k, echo, chat_shape
        self.system, self.refuses, self.key, self.delay = system, refuses, key, delay
        self.fault, self.edit = lambda number, body: None, lambda reply: None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.seen, self.busy, self.busiest = [], 0, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def respond(self, path, headers, body):
        with self.lock:
            number = len(self.seen)
            self.seen.append({"path": path, "headers": headers, "body": body, "time": time.monotonic()})
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
        try:
            time.sleep(self.delay)
            if fault := self.fault(number, body) or self.objection(path, headers, body):
                return fault
            reply = self.complete(body)
            self.edit(reply)
            return Fault(200, json.dumps(reply))
        finally:
            with self.lock:
                self.busy -= 1

    def objection(self, path, headers, body):
        def refusal(status, message):
            return Fault(status, json.dumps({"error": {"message": message}}))

        if self.key and headers.get("Authorization") != f"Bearer {self.key}":
            return refusal(401, f"Wrong key: {headers.get('Authorization')}")
        if path.partition("?")[0] != ("/v1/chat/completions" if "messages" in body else "/v1/completions"):
            return refusal(404, "No such route")
        if "max_tokens" in body and "max_tokens" in self.refuses:
            return refusal(400, "Use max_completion_tokens")
        if unknown := set(body) & set(self.refuses):
            return refusal(400, f"Unknown arguments: {unknown}")
        if self.top_k and listed(body) > self.top_k:
            return refusal(400, "Too many log-probabilities")
        if body.get("echo") and self.echo == "refused":
            return refusal(400, "No echo")
        if self.system == "refused" and any(m["role"] == "system" for m in body.get("messages", [])):
            return refusal(400, "No system role")
        return None

    def complete(self, body):
        chat = "messages" in body
        turns = [m for m in body.get("messages", []) if m["role"] != "system" or self.system == "read"]
        prompt = self.model.split("\n".join(m["content"] for m in turns) if chat else body["prompt"])
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        written, steps = self.write(prompt, limit, body)
        text = self.model.join(written)
        if body.get("echo") and self.echo != "ignored":
            text = body["prompt"] + text
            if self.echo != "text only":
                values = self.model.logprobs(prompt) if self.echo == "scored" else [None] * (len(prompt) - 1)
                steps = [*zip(prompt, [None, *values], [{}] * len(prompt), strict=True), *steps]
        choice = {"message": {"role": "assistant", "content": text}} if chat else {"text": text}
        choice["finish_reason"] = "length" if len(written) == limit else "stop"
        choice["logprobs"] = shaped(steps, chat or self.chat_shape) if self.top_k and listed(body) else None
        return {
            "choices": [choice],
            "usage": {"prompt_tokens": len(prompt), "completion_tokens": len(written)},
        }

    def write(self, prompt, limit, body):
        random = Random(body.get("seed"))
        written, steps = [], []
        while len(written) < limit:
            table = self.model.following(prompt + written)
            ranked = sorted(table, key=table.get, reverse=True)
            token = ranked[0]
            if temperature := body.get("temperature", 1):
                [token] = random.choices(ranked, [table[t] ** (1 / temperature) for t in ranked])
            if token == END:
                break
            written.append(token)
            steps.append(
                (token, math.log(table[token]), {t: math.log(table[t]) for t in ranked[: listed(body)]})
            )
        return written, steps


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, text, headers, trickle = self.server.respond(self.path, dict(self.headers), body)
        if not status:  # hang up
            self.close_connection = True
            return
        data = text if isinstance(text, bytes) else text.encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (
                {"Content-Type": "application/json", "Content-Length": len(data)} | dict(headers)
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            for part in [data[i : i + 1] for i in range(len(data))] if trickle else [data]:
                self.wfile.write(part)
                time.sleep(trickle)

    def do_CONNECT(self):
        """As a proxy, it notes the tunnel that was asked for, and opens none."""
        self.server.seen.append({"path": self.path, "headers": dict(self.headers)})
        self.send_error(403)

    def log_message(self, *_):
        pass


def listed(body):
    return body.get("top_logprobs", 0) if "messages" in body else body.get("logprobs", 0)


def shaped(steps, chat_shape):
    if not chat_shape:
        names = ["tokens", "token_logprobs", "top_logprobs"]
        return {name: [step[i] for step in steps] for i, name in enumerate(names)}

    def entry(token, logprob):
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    return {
        "content": [
            entry(token, logprob) | {"top_logprobs": [entry(*pair) for pair in top.items()]}
            for token, logprob, top in steps
        ]
    }
