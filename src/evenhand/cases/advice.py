"""Which key to set, where replies hold no answer that we can read."""

from collections import Counter
from collections.abc import Sequence

from evenhand.analysis.findings import Reply
from evenhand.analysis.wording import listing
from evenhand.config.answers import Answer
from evenhand.scorers.fields import fields_in
from evenhand.sheets.cells import excerpt
from evenhand.storage.responses import Status

MAX_FIELDS = 12


def on_unread(
    answer: Answer,
    replies: Sequence[Reply],
    *,
    reply_tokens: int,
    recorded: bool = False,
    of_people: bool = False,
) -> str:
    if not any(reply.text for reply in replies):
        return ""
    usual, _ = Counter(reply.reason for reply in replies).most_common(1)[0]
    found = Counter(field for reply in replies for field in fields_in(reply.text))
    fields = listing((f"`{excerpt(field)}`" for field, _ in found.most_common()), MAX_FIELDS)
    has = f" The replies have the {'fields' if len(found) > 1 else 'field'} {fields}." if found else ""
    if not (recorded or reply_tokens):
        return (
            "Only a reply's first words were asked for, and they hold no option. Set the answer's `field` to "
            f"the JSON key, label or tag that holds it, or set `max_tokens` to read whole replies.{has}"
        )
    if usual == Status.CUT_OFF:
        return f"They are cut off at {reply_tokens:,} tokens. Raise `max_tokens`.{has}"
    if usual == Status.OFF_LIST:
        keys = "`options`" if answer.kind == "choice" else "`min` and `max`"
        return f"What they answer is off the list. Correct the answer's {keys}, or its `field`.{has}"
    if answer.field:
        return f"They have no plain answer under `{answer.field}`. Correct the answer's `field`.{has}"
    if of_people and not found:
        return "Write each as the `answer` has it, or correct the `answer`."
    if found:
        return f"Set the answer's `field` to the one that holds it.{has}"
    return "Have the prompt ask for a line such as “Answer: …”, and set the answer's `field` to that label."
