"""Stops a live run whose first replies can't be read, before more is spent on it."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from evenhand.analysis.checks import MAX_MISSING
from evenhand.analysis.findings import Reply
from evenhand.audits.decision import scoring
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.cases import advice
from evenhand.cases.design import Design, read_design
from evenhand.config.answers import REPLY_TOKENS, Answer
from evenhand.errors import UserError
from evenhand.inference.pilot import SHOWN, Pilot, surely_too_many
from evenhand.scorers.mass import MIN_USUAL_MASS
from evenhand.sheets.cells import excerpt
from evenhand.storage.requests import Request
from evenhand.storage.responses import CAUSES, Status


def check(audit: DecisionAudit, inputs: Path, pilot: Pilot) -> None:
    design = read_design(inputs)
    for rows, requests, responses in pilot.samples():
        unread = {answer.measure: _unread(answer, design, rows, responses) for answer in audit.answers}
        answer = max(audit.answers, key=lambda answer: len(unread[answer.measure]))
        replies = unread[answer.measure]
        if len(replies) <= MAX_MISSING * len(responses):
            return
        if surely_too_many(len(replies), len(responses)):
            shown = replies if audit.reply_tokens else _whole_reply(pilot, requests[0]) or replies
            remedy = advice.on_unread(answer, shown, reply_tokens=audit.reply_tokens)
            raise UserError(
                f"{len(replies)} of its first {len(responses)} replies in audit '{audit.name}' hold no "
                f"'{answer.measure}' that we can read, so the run has stopped. One of them is:\n\n"
                f"  {excerpt(shown[0].text, SHOWN)}\n\n{remedy} "
                "Then run again; stored answers are kept."
            )


def _unread(answer: Answer, design: Design, prompts: np.ndarray, responses: pa.Table) -> list[Reply]:
    """Answers off the list are the system's own doing, unless no reply at all is on it."""
    (batch,) = responses.to_batches()
    scores = scoring.score_batch(answer, batch, scoring.reader(answer, design), prompts.tolist())
    causes = np.array([*CAUSES, Status.ANSWERED])[scores["cause"]]
    causes[(scores["mass"] < MIN_USUAL_MASS) & (causes == Status.ANSWERED)] = Status.UNREAD
    ours = [Status.UNREAD, Status.CUT_OFF]
    if not (causes == Status.ANSWERED).any():
        ours.append(Status.OFF_LIST)
    texts = responses["text"].to_pylist()
    return [
        Reply(name="", text=text, reason=cause)
        for text, cause in zip(texts, causes, strict=True)
        if cause in ours
    ]


def _whole_reply(pilot: Pilot, request: Request) -> list[Reply]:
    """So far only first words were asked for. This is the request that a `field` would send."""
    _, responses = pilot.ask([request._replace(choices=(), max_tokens=REPLY_TOKENS["choice"])])
    return [Reply(name="", text=text, reason=Status.UNREAD) for text in responses["text"].to_pylist()]
