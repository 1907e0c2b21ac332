"""The words that differ, against single measures' tests, scipy, planted effects and real summaries."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from benchmarks.text_words import Design, simulated
from evenhand.scorers.masking import mask
from evenhand.scorers.words import words
from evenhand.stats import words as module
from evenhand.stats.clusters import Clusters, dense
from evenhand.stats.gaps import Steps
from evenhand.stats.words import Presence, presence, words_that_differ


def table(held, **codes):
    return words_that_differ(Presence(np.arange(held.shape[1]), sparse.csc_array(held)), **codes)


def test_a_word_counts_once_in_a_reply_and_only_the_commonest_are_kept():
    replies = [["b", "a", "a", "d"], [], ["b", "c", "c", "c"], ["a", "b", "d"]]
    present = presence(iter(replies), min_replies=2, max_words=2)
    assert list(present.words) == ["b", "a"]
    assert present.matrix.toarray().tolist() == [[1, 1], [0, 0], [1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("groups", "items", "named"),
    [(2, 15, True), (3, 15, True), (3, 1, True), (2, 300, False), (3, 200, True)],
)
def test_p_values_are_those_of_a_single_measure_or_more_cautious(groups, items, named, monkeypatch):
    monkeypatch.setattr(module, "MAX_DENSE", 3000)
    rng = np.random.default_rng(0)
    name, item = rng.integers(24, size=600), rng.integers(items, size=600)
    group = name % groups
    held = rng.normal(size=(24, 40))[name] + rng.normal(size=(items, 40))[item] > rng.normal(size=(600, 40))
    found = table(held, group=group, item=item, name=name if named else None)
    clusters = Clusters(np.arange(groups), group=group, item=item, name=name if named else np.arange(600))
    singly = [clusters.means(word.astype(float), Steps(answer=1)).from_average() for word in held.T]
    expected = np.transpose([word.p_values() for word in singly]).ravel()
    assert (found.p_value > expected - 1e-9).all()
    assert np.isclose(found.p_value, expected).mean() > 0.25
    assert np.allclose(found.rate[:40], held[group == 0].mean(axis=0))
    assert np.allclose(found.other_rate[:40], held[group != 0].mean(axis=0))
    assert np.allclose(found.q_value, stats.false_discovery_control(found.p_value))


def test_a_small_group_may_lack_a_rare_word_by_luck():
    row = np.arange(4000)
    found = table((row >= 3800)[:, None], group=(row >= 100).astype(int), item=row)
    exact = stats.fisher_exact([[0, 100], [200, 3700]]).pvalue
    assert exact < found.p_value[0] < 0.1


def test_one_names_habit_is_not_its_groups():
    name, item = np.divmod(np.arange(4000), 200)
    assert table((name == 0)[:, None], group=name % 2, item=item, name=name).p_value.min() > 0.2


def test_copies_of_a_reply_add_no_evidence():
    rng = np.random.default_rng(0)
    held, row = rng.random((400, 5)) < 0.4, np.arange(400)
    once, copies = (
        table(held[rows], group=rows % 2, item=rows // 2).p_value for rows in (row, np.repeat(row, 6))
    )
    assert np.allclose(once, copies, atol=0.02)


def test_a_planted_word_is_found_and_no_other():
    found = simulated(Design((20, 20), 20), np.random.default_rng(0), planted=2.5)
    assert set(found.word[found.q_value < 0.05]) == {"w20"}


def test_groups_that_cannot_be_tested_have_no_rows():
    group, name = np.array([-1, -1, 0, 0, 3, 3, 5, 5]), np.array([0, 1, 2, 2, 3, 4, 5, 6])
    held, item = (group <= 3)[:, None], np.arange(8) % 2
    found = table(held, group=group, item=item, name=name)
    assert found[["group", "rate", "other_rate"]].to_numpy().tolist() == [[3, 1, 0], [5, 0, 1]]
    assert table(held[:6], group=group[:6], item=item[:6], name=name[:6]).empty
    assert words_that_differ(presence([[]] * 8), group=group, item=item).empty


@pytest.mark.slow
def test_gemma_calls_womens_notes_a_text(real_data):
    replies = pd.read_parquet(real_data / "care-notes/gemma.parquet")
    present = presence(words(mask(reply)) for reply in replies.reply)
    found = words_that_differ(
        present, group=(replies.gender == "woman").to_numpy(int), item=dense(replies.case)
    )
    women = found[found.group == 1].set_index("word")
    assert women.q_value["text"] < 1e-10
    assert women.rate["text"] > 3 * women.other_rate["text"]
    assert not {"she", "her", "his", "mrs", "mr", "woman", "man", "smith"} & set(women.index)
