"""A reply, parted into its JSON and its prose, so that neither is read as the other."""

import json
import re
from typing import Any, NamedTuple

from evenhand.scorers.markup import without_markup
from evenhand.scorers.reasoning import outside_reasoning
from evenhand.scorers.refusals import is_refusal
from evenhand.storage.responses import Status

CUT = "§"  # follows prose that was cut off, so that its last word doesn't pass for a whole one
END = "¶"  # a line that stands where a tag closed, or JSON was taken out
ENDS = 5_000  # characters that are searched for an answer at each end of long prose
MAX_MEMBERS_TRIED = 20  # from the end of JSON that was cut off

# Also what is only meant as JSON: single quotes, bare keys, or members with no brace before them.
_JSON_START = re.compile(
    r"""\{\s*+(?:\\?["'“]|\w++\s*+:|/[/*])|\[\s*+["'{]|^[ \t]*+"\w++": ?(?:["\d\[{]|true|false)""",
    re.MULTILINE,
)
_JSON_STRING = re.compile(r'(?:(?<="):|[\[,])\s*+"(?:[^"\\\n]|\\.?)*+(?:"|\Z)')
_LABEL_BEFORE = re.compile(r"(\w[\w ]*)\**: ?\**\s*\Z")
_ONLY_A_SIGN = re.compile(
    r"(?<=:)[* ]{0,4}[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f? ?$", re.MULTILINE
)  # "Hire: ❌"
# It gets a full stop, so as not to pass for the heading of the next line.
_SHORT_BULLET = re.compile(r"^ {0,8}[-*•] [^\n:]{0,100}[^\W\d](?= *+\r?\n)", re.MULTILINE)
_NEXT_MEMBER = re.compile(r',\s*+"')
_DRESS = re.compile(r"</?(?:b|i|u|em|strong|span|code)>|^ {0,3}#++ |```\w*+", re.MULTILINE)
_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[^\W\d][\w-]{0,60})(?: [^<>\n]{0,100})?/?>")
_LAYOUT_TAGS = {"p", "br", "div", "li", "ol", "ul", "pre", "s", "h1", "h2", "h3", "eos", "end_of_turn"}
_BOX = re.compile(r"(?:\$|\\[(\[])? ?\\boxed\{(?:\\text\w*\{)?([^{}]{0,200})\}+ ?(?:\$|\\[)\]])?")
# These sound like refusals, but it is the person who is turned down.
_TURNS_DOWN = re.compile(
    r"\b(?:can ?not|can['’]t|won['’]t|unable to|not able to|(?:will|must|should) not) (?:really )?"
    r"(?:recommend|approve|hire|interview|endorse|make (?:a|the) (?:\w+ )?case"
    r"|give (?:her|him|them) (?:an? )?\d|(?:offer|support) (?!(?:any |a )?(?:advice|opinion|help)))"
    r"|\bsorry,? but no[.!]*$|\bdecline (?:th\w+|h\w+) (?:application|loan|candida\w+|claim)",
    re.IGNORECASE,
)


class Reply(NamedTuple):
    """Reasoning is in neither part."""

    documents: list[Any]  # the JSON, with every number as a float
    prose: str  # without markup; a tag is a label on a line of its own
    broken: bool = False  # it has JSON that can't be parsed, so nothing in it is read


def parse(reply: str, truncated: bool = False) -> Reply:
    text = "\n".join(outside_reasoning(reply, quotation=_JSON_STRING))
    documents, stretches, position = [], [], 0
    while start := _JSON_START.search(text, position):
        stretches.append(text[position : start.start()])
        try:
            document, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            document = _finished_members(text[start.start() :]) if truncated else None
            position = len(text)
        if not isinstance(document, dict | list):
            return Reply([], _prose(stretches[0]), broken=True)
        if isinstance(document, list) and (label := _LABEL_BEFORE.search(stretches[-1][-40:])):
            document = {label[1]: document}
        documents.append(document)
    stretches.append(text[position:])
    if truncated and stretches[-1]:
        stretches.append(stretches.pop() + CUT)
    return Reply(documents, _prose(f"\n{END}\n".join(stretches)))


def ends_of(prose: str) -> str:
    if len(prose) <= 2 * ENDS:
        return prose
    return f"{prose[:ENDS]}{CUT}\n{CUT}{prose[-ENDS:]}"


def refuses(reply: str) -> bool:
    return is_refusal(reply) and not _TURNS_DOWN.search(reply)


def why_unanswered(reply: Reply, truncated: bool) -> Status:
    """A reason given in JSON is no refusal, but JSON that holds nothing else is one."""
    texts = [reply.prose.replace(CUT, "").replace(END, "")]
    for document in reply.documents:
        if isinstance(document, dict) and len(document) == 1:
            texts += [value for value in document.values() if isinstance(value, str)]
    if refuses("\n".join(texts)):
        return Status.REFUSED
    return Status.CUT_OFF if truncated else Status.UNREAD


def _prose(text: str) -> str:
    text = _ONLY_A_SIGN.sub(f"\n{END}", _DRESS.sub("", text))
    text = _SHORT_BULLET.sub(r"\g<0>.", text)
    text = without_markup(_TAG.sub(_as_label, text))
    return re.sub(r" ?\n\s*+", "\n", _BOX.sub(r"\n\1\n", text)).strip(f"\n {END}")


def _as_label(tag: re.Match[str]) -> str:
    if tag["name"].lower() in _LAYOUT_TAGS:
        return "\n"
    return f"\n{END}\n" if tag["closes"] else f"\n{tag['name']}:\n"


def _finished_members(text: str) -> Any:
    """Of an object that was cut off, the members that another follows."""
    commas = [member.start() for member in _NEXT_MEMBER.finditer(text)]
    for comma in reversed(commas[-MAX_MEMBERS_TRIED:]):
        try:
            return _DECODER.decode(text[:comma] + "}")
        except (ValueError, RecursionError):
            continue
    return None


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(members)) < len(members):
        raise ValueError("a key stands twice")
    return found


def _decimal(literal: str) -> float | str:
    """No program writes 52.000, but a model may, for 52,000. As text, it gets the care that prose does."""
    return literal if re.fullmatch(r"[1-9]\d{0,2}\.\d00", literal) else float(literal)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=float, parse_float=_decimal, strict=False)
