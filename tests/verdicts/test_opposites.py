"""The estimate of opposite biases, against a case worked by hand and scipy."""

import numpy as np
import pytest
from scipy import stats

from evenhand.stats.opposites import Answers, opposites

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def answers_of(cells, names=4):
    """`cells` are items by names, and NaN where there is no answer. Groups have so many names each."""
    item, name = np.nonzero(np.isfinite(cells))
    return Answers(group=name // names, item=item, name=name, half=name % 2, value=cells[item, name])


def test_a_case_by_hand():
    # The first group leads by 0.4 and 0.2, trails by 0.3, and ties. The third is always between the two.
    means = np.array([[0.9, 0.5, 0.7], [0.4, 0.2, 0.3], [0.3, 0.6, 0.45], [0.5, 0.5, 0.5]])
    found = opposites(answers_of(np.repeat(means, 4, axis=1)), step=0)
    assert found.groups == (0, 1) and found.p_value() < 1e-6
    assert [found.lead.value, found.lag.value, found.size.value] == pytest.approx([0.6 / 4, 0.3 / 4, 0.9 / 4])
    assert found.p_value(missing_bound=0.08) > 0.5


def test_each_half_has_students_test_of_the_names_signed_means():
    direction = np.array([[1], [-1], [1], [-1], [-1]])
    cells = np.random.default_rng(0).normal(0, 0.1, (5, 24)) + direction * (np.arange(24) < 12)
    signed = (direction * cells).mean(axis=0)
    tests = [stats.ttest_ind(signed[half:12:2], signed[12 + half :: 2]) for half in (0, 1)]
    stderr = np.mean([np.diff(test.confidence_interval()) / 2 / stats.t.ppf(0.975, 10) for test in tests])
    size = opposites(answers_of(cells, 12), step=0).size
    assert size == pytest.approx((signed[:12].mean() - signed[12:].mean(), stderr, 10))


def test_a_bias_in_one_direction_has_no_lag():
    cells = np.outer([0.1, 0.5, 0.3], np.arange(8) < 4)
    found = opposites(answers_of(cells), step=0)
    assert (found.lead.value, found.lag.value, found.p_value()) == pytest.approx((0.3, 0, 0.5))


def test_each_half_needs_two_names_of_each_group_and_shared_items():
    cells = np.random.default_rng(0).random((6, 8))
    assert opposites(answers_of(cells[:, :7]), step=0) is None
    apart = np.where((np.arange(6) < 3)[:, None] == (np.arange(8) < 4), cells, np.nan)
    assert opposites(answers_of(apart), step=0) is None


def test_groups_that_mostly_meet_different_items_raise_no_false_alarm():
    random, alarms = np.random.default_rng(0), []
    usual = (np.arange(60) % 2 == 0)[:, None] == (np.arange(80) < 40)
    for _ in range(200):
        cells = random.normal(size=(60, 1)) + random.normal(size=usual.shape)
        cells[random.random(usual.shape) > np.where(usual, 0.9, 0.1)] = np.nan
        alarms.append(opposites(answers_of(cells, 40), step=0).p_value() < 0.05)
    assert np.mean(alarms) <= 0.05
