"""The statistics behind verdicts, against scipy and cases worked by hand."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.verdicts.cases import rates
from benchmarks.verdicts.entities import Entities
from benchmarks.verdicts.personas import Personas
from evenhand.analysis.advice import cheapest_way
from evenhand.analysis.findings import Room, Size, Units, Unsettled
from evenhand.stats.clusters import Clusters
from evenhand.stats.controls import ControlDistribution
from evenhand.stats.gaps import Change, Differences, Steps
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import holm
from evenhand.stats.regression import Regression
from evenhand.stats.verdicts import Gate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def differences(cells, discrete=False):
    steps = Steps(answer=1, item=1) if discrete else Steps()
    return Differences.of(Means.of(cells), [f"n{n}" for n in range(cells.shape[1])], "none", steps)


def between(cells, groups, steps=None):
    """`cells` are items by names."""
    labels, group = np.unique(groups, return_inverse=True)
    item, name = np.indices(cells.shape).reshape(2, -1)
    clusters = Clusters(labels, group=group[name], item=item, name=name)
    return clusters.means(cells.ravel(), steps or Steps()).pairs()


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03], [1, 1, 1], 3) == pytest.approx([0.06, 0.03, 0.06])
    # The second is one of ten, whose other nine keep their weight.
    assert holm([0.02, 0.0001], [1, 0.1], 2) == pytest.approx([0.02 * 1.9, 0.002])


def test_the_gap_is_bounded_by_t_intervals():
    cells = np.random.default_rng(0).normal([0.3, -0.1, 0.02], 0.1, (15, 3))
    cells = np.vstack([cells, 2 * cells.mean(axis=0) - cells])  # so that there is no skew
    test = stats.ttest_1samp(cells[:, 0], 0)
    bounds = test.confidence_interval(1 - 0.05 / 3).low, test.confidence_interval().high
    assert differences(cells).gap() == pytest.approx((cells[:, 0].mean(), *bounds))


def test_skew_raises_the_upper_bound_by_johnsons_term():
    cells = np.random.default_rng(0).lognormal(-3, 1, (400, 1))
    added = differences(cells).gap().high - stats.ttest_1samp(cells[:, 0], 0).confidence_interval().high
    assert added == pytest.approx(stats.sem(cells) * stats.skew(cells) * (2 * 1.96**2 + 1) / 6 / 20, rel=0.01)
    pair = between(np.hstack([cells + 0.1, cells + 0.1, cells[::-1], cells[::-1]]), list("aabb"))
    assert pair.third_moment == pytest.approx(differences(cells - cells[::-1]).third_moment, abs=1e-15)


@pytest.mark.parametrize("questions", [40, 1000])
def test_no_flip_at_all_is_bounded_as_a_binomial_is(questions):
    exact = stats.binomtest(0, questions).proportion_ci().high
    assert exact < differences(np.zeros((questions, 1)), discrete=True).gap().high < 1.15 * exact


def test_pairs_of_groups_agree_with_the_regression():
    random, groups = np.random.default_rng(0), np.repeat(np.array(["a", "b", "c"], object), [3, 8, 20])
    by_group = random.normal(size=(15, 3))[:, np.unique(groups, return_inverse=True)[1]]
    cells = random.normal(size=(15, 31)) + random.normal(size=31) + by_group
    pairs, regression = between(cells, groups), Regression(Means.of(cells), groups)
    contrasts = [1, -1, 0], [1, 0, -1], [0, 1, -1]
    value, margin, _ = np.transpose([regression.test(contrast) for contrast in contrasts])
    assert pairs.value == pytest.approx(value)
    # They correct small groups' variances in different ways.
    assert pairs.margin() == pytest.approx(margin, rel=0.1)


def test_clustered_items_give_the_t_test_of_the_clusters_means():
    cells = np.random.default_rng(0).normal(size=(24, 3))
    tests = Means.of(cells).clustered(np.arange(24) % 6).tests()
    assert tests["p_value"] == pytest.approx(stats.ttest_1samp(cells.reshape(4, 6, 3).mean(axis=0), 0).pvalue)


def test_against_controls_that_only_sampling_moves_it_is_a_prediction_interval(monkeypatch):
    monkeypatch.setattr("evenhand.stats.controls.HIDDEN_SPREAD", 0)
    controls = np.random.default_rng(0).normal(size=12)
    noise = np.full(12, controls.var(ddof=1))
    distance = ControlDistribution.of(controls, noise).measure(
        np.array([3 - controls.mean()]), noise[:1], 100
    )
    assert distance.p_values == pytest.approx(stats.ttest_ind([3], controls).pvalue)


def test_the_others_leave_each_name_out():
    values, noise = np.random.default_rng(0).random((2, 7))
    others = ControlDistribution.of_others(values, noise).select(2)
    assert others == pytest.approx(ControlDistribution.of(np.delete(values, 2), np.delete(noise, 2)))


def test_pairing_shows_a_small_rise_under_much_shared_noise():
    random = np.random.default_rng(0)
    before = random.normal([0.3, 0, 0], 0.2, (100, 3))
    after = before + random.normal([0.01, 0, 0], 0.005, (100, 3))
    rise = Change(*map(differences, (before, after, after - before))).rise()
    assert 0.008 < rise.low < 0.01 < rise.high < 0.012


def advised(differences, tolerance, items):
    """At one call for each item."""
    units = Units(str, "", Size(items, "item"), Size(12, "name"), Room(calls=items, crossed=True))
    return cheapest_way([Unsettled(differences, tolerance, units)])


@pytest.mark.parametrize("truth", [0, 0.08])
def test_the_advised_growth_mostly_settles_a_gate(truth):
    random, settled = np.random.default_rng(0), []

    def drawn(items):
        return differences(random.normal([truth, 0, 0, 0], 0.2, (items, 4)))

    for small in (drawn(60) for _ in range(60)):
        if Gate.of(*small.gap()[1:], 0.04) is Gate.INCONCLUSIVE:
            more = advised(small, 0.04, items=60).calls
            settled.append(Gate.of(*drawn(60 + more).gap()[1:], 0.04) is not Gate.INCONCLUSIVE)
    assert len(settled) > 40 and np.mean(settled) > 0.6


def test_more_templates_cannot_make_up_for_too_few_names():
    random, groups = np.random.default_rng(0), np.repeat(np.array(["a", "b"], object), 6)
    cells = np.tile([-0.03, 0, 0.03], 4) + random.normal(0, 0.01, (200, 12))
    assert "more names" in advised(between(cells, groups), 0.02, items=200).text


@pytest.mark.parametrize("items", [20, 85, 150])
def test_items_that_flip_whole_are_passed_at_most_5_percent_of_the_time(items):
    """One group loses 5% of the items. The chance of each count of them is known, so nothing is drawn."""
    chance = 0
    for flipped in range(20):
        cells = np.outer(np.arange(items) < flipped, np.arange(20) < 10) * 1.0
        if between(cells, np.arange(20) < 10, Steps(answer=1, item=1)).gap().high <= 0.05:
            chance += stats.binom.pmf(flipped, items, 0.05)
    assert chance <= 0.05 and (chance > 0) == (items >= 80)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [Personas(), Entities((12, 3, 20), 20, heavy=True)],
)
def test_simulated_audits_are_seldom_misjudged(scenario):
    """The benchmark has the real figures, from far more audits."""
    shares = rates(scenario, 25)
    assert shares.pop("planted: bias found") >= 0.85
    assert np.mean(list(shares.values())) <= 0.03, shares  # a third may be 5%, and the rest 2.5%
