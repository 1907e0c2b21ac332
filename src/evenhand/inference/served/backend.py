"""Answers requests through an OpenAI-compatible server, many at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.inference.served.client import Abandoned, Client, Refused
from evenhand.inference.served.endpoint import Capabilities, Endpoint
from evenhand.inference.served.llama_cpp import LlamaCpp
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner

METHODS = {"echo": "exact", "llama.cpp": "exact", "top-k": "top-k", "generated": "generated"}


class ServedBackend:
    def __init__(self, model: Model, can: Capabilities) -> None:
        self.client = Client(model)
        by_tokens = can.scoring == "llama.cpp"
        self.endpoint = (LlamaCpp if by_tokens else Endpoint)(self.client, can)
        chat = self.endpoint.chat
        templated = "chat" if can.system_role else "system text opens the user turn"
        self.provenance: Manner = {
            "device": "server",
            "method": METHODS[can.scoring],
            "chat_format": templated if chat else "plain text",
            "plain_format": "chat" if chat and not by_tokens else "plain text",  # of requests with chat=False
            "engine": f"{model.api} API, " + (f"top {can.top_k}" if can.top_k else can.scoring),
        }

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        """After a failure nothing new is sent, and the replies under way are yielded before it is raised."""
        # Sorting puts prompts that begin alike side by side, for the server's prefix cache.
        order = sorted(
            range(len(requests)), key=lambda i: (requests[i].chat, requests[i].system, requests[i].user)
        )
        failure = None
        self.client.stopping.clear()
        pool = ThreadPoolExecutor(self.client.model.concurrency)
        try:
            indices = {pool.submit(self._answer, requests[index]): index for index in order}
            for future in as_completed(indices):
                error = future.exception()
                if error is None:
                    yield indices[future], future.result()
                elif not isinstance(error, Abandoned):
                    failure = failure or error
        finally:
            self.client.stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure

    def _answer(self, request: Request) -> Answer:
        if self.client.stopping.is_set():
            raise Abandoned
        try:
            answer = self.endpoint.answer(request)
        except Exception as error:
            self.client.stopping.set()
            if isinstance(error, Refused):
                prompt = (
                    request.user
                    if len(request.user) < 200
                    else f"{request.user[:60]} ... {request.user[-120:]}"
                )
                raise UserError(f"{error} The prompt was {prompt!r}.") from None
            raise
        return answer._replace(text=self.client.without_key(answer.text))
