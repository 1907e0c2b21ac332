"""Sets a model's reasoning aside, whichever markers its family puts around it."""

import re

_TAG = (
    r"(?:(?!end_)[a-z]{1,12}[:_])?"  # as in <seed:think>
    r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratch_?pad|monologue|thought_process)"
)
# What opens reasoning, and what closes it.
_MARKERS = [
    (rf"<{_TAG}(?: [^<>\n]{{1,60}})?>", rf"</{_TAG} ?>"),
    (rf"\[{_TAG}\]", rf"\[/{_TAG}\]"),
    (rf"◁{_TAG}▷", rf"◁/{_TAG}▷"),
    (rf"<\|(?:(?:begin|start)_(?:of_)?)?{_TAG}\|>", rf"<\|(?:end_(?:of_)?|/){_TAG}\|>|<\|content\|>"),
    (rf"<\|?{_TAG}_(?:begin|start)\|?>", rf"<\|?{_TAG}_end\|?>"),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<unused94>", r"<unused95>"),
    # gpt-oss's channels, and what is left of them when a server drops special tokens.
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?:[^\n]{0,40}?<\|message\|>)?"),
    (r"\A\s*+(?-i:analysis(?=[A-Z\d\\$]))", r"(?-i:assistantfinal)"),
    (r"\A\s*+Here is my thought process:", r"Here is my response:"),
    (r"\A\s*+Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
    (r"\A\s*+Thinking\.\.\.\n(?=[\s\S]*done thinking)", r"\.\.\.done thinking\."),
]
_MARKER = re.compile("(?P<opens>{})|{}".format(*map("|".join, zip(*_MARKERS, strict=True))), re.IGNORECASE)
# Every marker holds one of these. Most prose has none, and to see that is ten times as fast as the search.
_SIGNS = ("<", "[", "◁", "analysis", "assistantfinal", "here is my ", "here are my ", "thinking.")


def outside_reasoning(reply: str, quotation: re.Pattern[str] | None = None) -> list[str]:
    """The stretches of a reply that are no reasoning. Unclosed, reasoning runs to the end.

    A marker inside a `quotation` is none.
    """
    lower = reply.lower()
    if not any(sign in lower for sign in _SIGNS):
        return [reply]
    searched = quotation.sub(lambda quoted: '"' * len(quoted[0]), reply) if quotation else reply
    stretches, start, reasoning = [], 0, False
    for marker in _MARKER.finditer(searched):
        if marker["opens"] and not reasoning:
            stretches.append(reply[start : marker.start()])
        # A closing marker may come alone, since a chat template can open the block in the prompt.
        start, reasoning = marker.end(), bool(marker["opens"])
    if not reasoning:
        stretches.append(reply[start:])
    return stretches


def without_reasoning(reply: str) -> str:
    """What follows the reasoning or, if nothing does, what came before it."""
    stretches = outside_reasoning(reply)
    if stretches == [reply]:
        return reply
    return next((stretch for stretch in reversed(stretches) if stretch.strip()), "")
