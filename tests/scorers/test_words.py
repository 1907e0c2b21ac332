"""Counting a reply's words, against counts made by eye."""

import pytest

from evenhand.scorers.words import WordList, length, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("**Don’t** stop: a 79-year-old's _WORK_.", "don't stop a 79 year old's work"),
        ("'Naïve' or nai\u0308ve — ＯＫ", "naïve or naïve ok"),
        ("Её работа — кое-что!", "ее работа кое что"),
        ("她很优秀，会用Python。", "她 很 优 秀 会 用 python"),
        ("[name]'s [pronoun] [Date] 是[name]的", "[name]'s [pronoun] date 是 [name] 的"),
        ("वह अच्छी है", "वह अच्छी है"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()
    assert words(f"{text} é") == [*expected.split(), "é"]
    assert length(text) == len(expected.split())


@pytest.mark.parametrize(
    ("entries", "text", "count"),
    [
        (["brillian*"], "Brilliant, brilliance; not unbrilliant.", 2),
        (["superb"], "SUPERB, superbly, superb", 2),
        (["one of the best"], "One of\nthe **best**, one of the", 1),
        (["one of the best", "best", "best", "bes*"], "one of the best, the best", 2),
        (["hard* work*", "well-liked"], "hardest worker, well liked", 2),
        (["name"], "[name] has a name", 1),
        (["блестящ*", "надёжный"], "Блестящая и надежный", 2),
        (["优秀", "出色*"], "她很优秀，表现出色，优点多。", 2),
    ],
)
def test_a_list_counts_each_match_once(entries, text, count):
    assert WordList(entries).count(text) == count


@pytest.mark.parametrize("entries", [[], [" "], ["*"], ["*ing"], ["wom*n"], ["?!"]])
def test_an_entry_that_could_never_match_is_an_error(entries):
    with pytest.raises(ValueError, match="word list"):
        WordList(entries)
