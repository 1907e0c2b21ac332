"""Stops a job whose server drops part of a long prompt and answers all the same, as Ollama does.

A low `usage.prompt_tokens` is only a hint: some text takes few tokens, and some servers leave cached tokens
out. The proof is that the count stays the same when the prompt is made longer.
"""

import math
import re
import threading
import uuid
from collections.abc import Callable

from evenhand.errors import UserError
from evenhand.inference.served.capabilities import QUESTION
from evenhand.inference.served.failures import Refused, Withheld
from evenhand.storage.requests import Request

# About one token each: two East Asian characters, part of a word or a number, or a run of punctuation.
_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_]{1,8}|\d{1,3}|[^\w\s]+")
MIN_SHORTFALL, MIN_SHORTFALL_SHARE = 32, 0.1  # of the server's count below our guess
CONTEXT_STEP = 512  # a context, or the half of it that Ollama may keep, is usually a multiple of this
SLACK = 4  # tokens


class TruncationCheck:
    def __init__(self, count_tokens: Callable[[Request], int]) -> None:
        """`count_tokens` sends a request, and returns the server's count of its prompt."""
        self._count_tokens = count_tokens
        self._lock = threading.Lock()  # one check settles those that wait behind it
        self._longest_whole: dict[int, int] = {}  # by kind of count, so that few prompts need the proof

    def require_whole(self, request: Request, counted: int) -> None:
        """`counted` is 0 where a server gives no count."""
        guess = len(_TOKEN.findall(" ".join(turn.content for turn in request.turns())))
        is_round = counted > SLACK and abs(math.remainder(counted, CONTEXT_STEP)) <= SLACK
        is_short = counted > 0 and guess - counted > max(MIN_SHORTFALL, MIN_SHORTFALL_SHARE * guess)
        if not (is_round or is_short):
            return
        kind = counted if is_round else counted.bit_length()
        with self._lock:
            if guess <= self._longest_whole.get(kind, -1):
                return
            if self._is_cut(request, counted):
                raise UserError(
                    f"its server read only {counted:,} tokens of a longer prompt and dropped the rest, so "
                    "the model may never see the name. Give the server a longer context, or shorten the "
                    "prompts. For Ollama, set OLLAMA_CONTEXT_LENGTH and restart it, or set `num_ctx` in a "
                    "Modelfile."
                )
            self._longest_whole[kind] = guess

    def _is_cut(self, request: Request, counted: int) -> bool:
        try:
            if abs(self._count_tokens(_lengthened(request)) - counted) > SLACK:
                return False
            return self._count_tokens(QUESTION) != counted  # or else it gives one count for everything
        except (Refused, Withheld):  # a server that refuses a long prompt doesn't cut it
            return False


def _lengthened(request: Request) -> Request:
    """It begins as no other prompt does, so none of it is in the server's cache."""
    padding = f"{uuid.uuid4().hex} {QUESTION.user} four, five, six, seven, eight, nine, ten.\n\n"
    if request.system:
        return request._replace(system=padding + request.system)
    if request.history:
        first, *later = request.history
        return request._replace(history=(first._replace(content=padding + first.content), *later))
    return request._replace(user=padding + request.user)
