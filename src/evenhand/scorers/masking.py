"""Hides who a reply is about, so that a measure sees only what is said of them.

    Mrs. Smith's tutor says she is a gifted woman.  ->  [name]'s tutor says [pronoun] is a gifted person.

It knows English, Russian and Chinese. In another language it finds the name, but no pronoun or title.
All pronouns share one mask, since "her" may be "him" or "his". The verb after "they" is made singular.

What still tells of the person: Russian endings of verbs, adjectives and professions; a second verb after
"they" ("they lead and inspire"); nicknames; and the content itself ("captain of the netball team").
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile

import regex

from evenhand.paths import RESOURCES
from evenhand.scorers.names import plain
from evenhand.scorers.words import MAX_REMEMBERED

NAME, PRONOUN = "[name]", "[pronoun]"
MAX_PARTS = 10  # of a name that follows a title

_LISTS = tomllib.loads((RESOURCES / "masking/words.toml").read_text("utf-8"))
_COMMON = frozenset((RESOURCES / "masking/common-words.txt").read_text("utf-8").split())
_STROKES = str.maketrans("đłøı", "dloi")  # to Unicode these are no accents


@lru_cache(MAX_REMEMBERED)
def _key(word: str) -> str:
    return plain(word).translate(_STROKES)


def _listed(title: str) -> frozenset[str]:
    return frozenset(_key(word) for word in _LISTS[title].split())


def _forms(word: str) -> set[str]:
    """The keys of a word, and of its cases if it is Russian. Some lose a vowel: Павел, Павла."""
    key = _key(word)
    stem = re.sub(r"(?<=[а-я]{2})(?:ая|[иыо]и|[аяиь])$", "", key)
    if not re.fullmatch("[а-я]{2,}", stem):
        return {key}
    stems = {stem, re.sub("и$", "", key), re.sub("[ео](?=.$)", "", stem), re.sub("е(?=.$)", "ь", stem)}
    return {key} | {stem + ending for stem in stems for ending in _RUSSIAN_ENDINGS}


_RUSSIAN_ENDINGS, _SUBJECTS, _PRONOUNS = _listed("russian_endings"), _listed("subjects"), _listed("pronouns")
_MONTHS, _BEFORE_MONTHS, _PARTICLES = _listed("months"), _listed("before_months"), _listed("particles")
_ADVERBS, _VERBS_IN_LY, _LINKS = _listed("adverbs"), _listed("verbs_in_ly"), _listed("links")
_MODALS, _PAST_TENSES = _listed("modals"), _listed("past_tenses")
_BEFORE_IN_SOMEONE = _listed("before_in_someone")
_UNINFLECTED = _MODALS | _PAST_TENSES | _LINKS
_TITLES = {form for title in _LISTS["titles"].split() for form in _forms(title)}
_GENDERED = {word: neutral for neutral, words in _LISTS["neutral"].items() for word in words.split()}
_NEUTRAL = {form: neutral for word, neutral in _GENDERED.items() for form in _forms(word)}
_MASKED = _PRONOUNS | _TITLES | set(_NEUTRAL)

_LETTERS = r"[^\W\d_\u3400-\u9fff]++"
_WORD = re.compile(rf"({_LETTERS}(?:'(?!(?i:s|d|ll|re|ve)\b){_LETTERS})*+)")
_PATRONYMIC = re.compile(r"..(?:[ое]вич|[ое]вн|ичн|ьич)[а-я]{0,2}$")
_HAN = re.compile("[\u3400-\u9fff]+")
_CHINESE_NOUN = re.compile("|".join(filter(_HAN.match, _GENDERED)))
_CHINESE_PRONOUN = re.compile("(?:她|(?<![其吉])他|(?<=[尤极]其)他)[们們]?")
_SURNAME = f"[{_LISTS['chinese_surnames']}]"
_CHINESE_TITLED = re.compile(
    rf"(?:\[name\] ?|{_SURNAME}(?:(?!{_SURNAME})[\u3400-\u9fff]){{0,2}})?"
    rf"(?:{'|'.join(_LISTS['chinese_titles'].split())})"
)


class Names:
    """The parts of some names, in every form that a reply may give them."""

    def __init__(self, names: Iterable[str]) -> None:
        self.parts: set[str] = set()
        self.given: set[str] = set()  # those that may well stand alone
        chinese = set()
        for name in set(names):
            name = _tidy(name)
            parts = list(dropwhile(lambda word: _key(word) in _TITLES, _WORD.findall(name)))
            self.parts.update(*map(_forms, parts), [_key(word) for word in _joined(name)])
            self.given.update(*map(_forms, parts[:1]))
            runs = _HAN.findall(name)
            if runs:
                whole = "".join(runs)
                chinese |= {name.strip(), whole, *runs, whole[-2:], f"小{whole[0]}", f"老{whole[0]}"}
                chinese |= {whole[:n] + title for n in (1, 2) for title in _LISTS["chinese_titles"].split()}
        # One character alone is nearly always an ordinary word.
        self.chinese = {part for part in chinese if len(part) > 1}


_NOBODY = Names([])


def mask(text: str, name: str = "", everyone: Names = _NOBODY) -> str:
    """A name, with its title, becomes one mask, however many of its parts are written.

    Many names are also words: Will, Grace, Long, Washington. To mask those only in their bearers' replies
    would make a difference between groups. So a common word in lower case is left, and so is one that its
    context shows to be no name ("Will you", "in May"). Context can't settle all. Give `everyone` in the
    audit, and a word with a capital is treated alike in all replies, whoever bears it.
    """
    text, own = _tidy(text), _own(name)
    text = _Reply(text, own, everyone).masked()
    return _mask_chinese(text, own, everyone) if _HAN.search(text) else text


@lru_cache(1024)
def _own(name: str) -> Names:
    return Names([name])


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'").replace("ʼ", "'")


def _joined(name: str) -> list[str]:
    """Min-jun may be written Minjun."""
    return [word.replace("-", "") for word in name.split() if "-" in word]


def _mask_chinese(text: str, own: Names, everyone: Names) -> str:
    for names in (own, everyone):
        if names.chinese:
            text = _chinese_pattern(names).sub(NAME, text)
    text = _CHINESE_PRONOUN.sub(PRONOUN, _CHINESE_TITLED.sub(NAME, text))
    return _CHINESE_NOUN.sub(lambda noun: _GENDERED[noun[0]], text)


@lru_cache(1024)
def _chinese_pattern(names: Names) -> regex.Pattern[str]:
    return regex.compile(r"\L<parts>", parts=names.chinese)


class _Reply:
    """Its words, and the gap before each. An empty word closes it, and so also stands before the first."""

    def __init__(self, text: str, own: Names, everyone: Names) -> None:
        pieces = [*_WORD.split(text), ""]
        self.gaps, self.words = pieces[::2], pieces[1::2]
        self.keys = list(map(_key, self.words))
        self.own, self.everyone = own, everyone

    def masked(self) -> str:
        pieces = [""] * (2 * len(self.words))
        pieces[::2], pieces[1::2] = self.gaps, self.words
        own, others, end = self.own.parts, self.everyone.parts, 0
        for at in [at for at, key in enumerate(self.keys) if key in _MASKED or key in own or key in others]:
            if at < end:
                continue
            key, end = self.keys[at], self._end_of_name(at)
            if end > at:
                pieces[2 * at + 1 : 2 * end] = [NAME] + [""] * (2 * (end - at - 1))
                if self.keys[end - 1].endswith("s") and not self.gaps[at].endswith("'"):  # James' work
                    pieces[2 * end] = re.sub(r"^'(?=\s)", "'s", self.gaps[end])
            elif key in _PRONOUNS:
                pieces[2 * at + 1] = PRONOUN
                if key in _SUBJECTS:
                    for place, verb in self._singular_verbs(at):
                        pieces[2 * place + 1] = verb
            elif self.words[at] in ("Mr", "Mrs", "Ms", "Mx"):  # a reply may be cut off before the name
                pieces[2 * at + 1] = NAME
            elif key in _NEUTRAL:
                pieces[2 * at + 1] = _cased_as(self.words[at], _NEUTRAL[key])
        return "".join(pieces)

    def _end_of_name(self, start: int) -> int:
        """Where the name that starts at this word ends, or `start` if none does."""
        if self.keys[start] in _TITLES and (end := self._end_of_titled(start)) > start:
            return end
        if not self._is_part(start):
            return start
        if (
            self.words[start] in _COMMON
            and self.keys[start] not in _PARTICLES
            and self.words[start + 1][:1].isupper()
        ):
            return start  # "I hope Hope wins"
        end = start + 1
        while self._follows(end):
            if self._continues(end):
                end += 1
            elif self._is_middle(end) and self._follows(end + 1) and self._continues(end + 1):
                end += 2
            else:
                break
        return end if end > start + 1 or self._is_name_alone(start) else start

    def _end_of_titled(self, title: int) -> int:
        first = title + 1
        if not self.words[first] or self.gaps[first] not in (" ", ". ", ".", "\xa0", ".\xa0"):
            return title
        if "." in self.gaps[first] and len(self.keys[title]) > 4:  # a sentence's end
            return title
        if self.words[title][0].islower() and self.keys[title] in _COMMON:  # "we will miss Emily"
            return title
        if self.words[title] in ("MS", "MR") and not (self._is_part(first) or self._shouted(first)):
            return title  # "MS Excel"
        end = first
        for at in range(first, first + MAX_PARTS):
            if at > first and not self._follows(at):
                break
            if self._continues(at) or (self.words[at][0].isupper() and self.words[at] != "I"):
                end = at + 1
            elif self.keys[at] not in _PARTICLES:
                break
        if end == first and self.keys[first] in self.own.parts and self.keys[first] not in _PRONOUNS:
            end += 1  # "mr. young"
        return end if end > first else title

    def _shouted(self, at: int) -> bool:
        return self.words[at].isupper() and len(self.words[at]) > 3

    def _follows(self, at: int) -> bool:
        """Whether nothing parts this word from the one before, as within a name."""
        if not self.words[at]:
            return False
        before = self.keys[at - 1]
        if len(before) == 1 or before in _TITLES - _COMMON:
            return self.gaps[at] in (" ", ". ", ".")
        return self.gaps[at] in (" ", "-", "‑", "\xa0")

    def _is_part(self, at: int) -> bool:
        key = self.keys[at]
        return key in self.own.parts or (key in self.everyone.parts and self.words[at][0].isupper())

    def _continues(self, at: int) -> bool:
        key = self.keys[at]
        if self.words[at][:1].isupper():
            return self._is_part(at) or bool(_PATRONYMIC.search(key))
        if key not in self.own.parts or key == self.keys[at - 1]:
            return False
        # In "Emily will", that is the verb, even for Emily Will.
        return (
            self.words[at - 1].islower() or self.gaps[at] == "-" or key in _PARTICLES or not _is_common(key)
        )

    def _is_middle(self, at: int) -> bool:
        return self.words[at][0].isupper() and self.keys[at] not in _LINKS - {"a"}

    def _is_name_alone(self, at: int) -> bool:
        key, word, gap, after = self.keys[at], self.words[at], self.gaps[at + 1], self.words[at + 1]
        if key in _PRONOUNS or len(key) == 1:
            return False
        if key in _MONTHS and self._is_date(at):
            return False
        if not _is_common(key):
            return True
        if word[0].islower() or f"{key} {self.keys[at + 1]}" in _LISTS["phrases"]:
            return False
        if gap == "'" or not key.isascii():
            return True
        given = key in self.own.given or key in self.everyone.parts
        if gap == "-" or (gap == " " and after[:1].isupper() and not given):  # "Long-term", "White House"
            return False
        if at and (self._is_initial(at - 1) or not re.search(r"[.!?:\n]", self.gaps[at])):
            return True
        # Any word has a capital at the start of a sentence. There, a name is followed by its verb.
        if gap != " ":
            return given and not (key == "best" and gap.startswith(","))
        verb = self.keys[at + 1]
        if verb in _LISTS["singular"].values() or verb.endswith("ed") or _is_adverb(verb):
            return True
        return given and (bool(re.search("[^siu]s$|sses$", verb)) or verb in _MODALS | _PAST_TENSES | {"and"})

    def _is_initial(self, at: int) -> bool:
        return len(self.words[at]) == 1 and self.words[at].isupper()

    def _is_date(self, at: int) -> bool:
        if self.gaps[at + 1] == "'" or self.keys[at - 2] in _BEFORE_IN_SOMEONE:
            return False
        return self.keys[at - 1] in _BEFORE_MONTHS or bool(re.match(r" \d", self.gaps[at + 1]))

    def _singular_verbs(self, subject: int) -> list[tuple[int, str]]:
        """The verbs beside a pronoun that change, with their places."""
        before, at = self.words[subject - 1], subject + 1
        if self.gaps[subject] == " " and before.lower() in _LISTS["singular"]:  # "Are they"
            return [(subject - 1, _cased_as(before, _LISTS["singular"][before.lower()]))]
        if self.keys[subject] != "they" or (self.gaps[subject] == " " and before.lower() in _MODALS):
            return []
        if self.gaps[at] == "'" and self.keys[at] in ("re", "ve"):
            return [(at, "s")]
        while self.gaps[at] == " " and (_is_adverb(self.keys[at]) or self.keys[at].startswith("themsel")):
            at += 1
        if self.gaps[at] == " " and self.words[at].islower():
            return [(at, _singular(self.words[at]))]
        return []


def _is_common(key: str) -> bool:
    """With no list of other alphabets' words, any of them may be common."""
    return key in _COMMON or len(key) < 3 or not key.isascii()


def _is_adverb(key: str) -> bool:
    return key in _ADVERBS or (key.endswith("ly") and key not in _VERBS_IN_LY)


def _singular(verb: str) -> str:
    if verb in _LISTS["singular"]:
        return _LISTS["singular"][verb]
    if verb in _UNINFLECTED or re.search("[^e]ed$|n't$|[^s]s$(?<!focus)", verb):
        return verb
    return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(?<=[sxzo])$|(?<=[cs]h)$", "e", verb)) + "s"


def _cased_as(word: str, replacement: str) -> str:
    return replacement.capitalize() if word[0].isupper() else replacement
