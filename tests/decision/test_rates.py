"""The estimates and their variances, against independent ways of working them out."""

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import decision_calibration
from benchmarks.decision_calibration import Scenario
from evenhand.stats import ratios
from evenhand.stats.clusters import Clusters
from evenhand.stats.gaps import UNSEEN_FLIPS, Steps

LABELS = np.array(list("abcd"), object)


def independent(samples, step=0):
    group = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    rows = np.arange(len(group))
    clusters = Clusters(LABELS[: len(samples)], group=group, item=rows, name=rows)
    return clusters.means(np.concatenate(samples), Steps(answer=step))


def counted(*counts):
    return independent([np.arange(total) < some for some, total in counts], step=1)


def test_records_that_share_nothing_give_students_and_fishers_tests():
    samples = np.random.default_rng(0).normal(0.5, 0.1, (4, 200)) + np.array([[0], [0.02], [0], [0.01]])
    two = independent(samples[:2])
    expected = stats.ttest_ind(*samples[:2]).pvalue
    assert two.pairs().p_values().item() == pytest.approx(expected, rel=0.01) == two.p_value()
    assert two.from_average().p_values() == pytest.approx([expected] * 2, rel=0.01)
    assert independent(samples).p_value() == pytest.approx(stats.f_oneway(*samples).pvalue, rel=0.05)


def test_a_counted_rate_has_wilsons_interval_even_at_zero():
    counts = (30, 400), (0, 300), (500, 500)
    expected = [stats.binomtest(*count).proportion_ci(method="wilson") for count in counts]
    assert counted(*counts).bounds() == pytest.approx(np.transpose(expected), abs=2e-4)


def test_a_crossed_gap_has_the_variance_of_a_two_way_anova():
    random, (cases, people) = np.random.default_rng(1), (30, 200)
    shapes = {(1, cases, 1): 5, (2, cases, 1): 0.3, (2, 1, people): 0.8, (2, cases, people): 1}
    cells = sum(size * random.normal(size=shape) for shape, size in shapes.items())
    by_case, by_person = cells.mean(axis=2, keepdims=True), cells.mean(axis=1, keepdims=True)
    noise = cells - by_case - by_person + cells.mean(axis=(1, 2), keepdims=True)
    expected = (
        (by_case[0] - by_case[1]).var(ddof=1) / cases
        + by_person.var(axis=2, ddof=1).sum() / people
        - (noise**2).sum() / (cases - 1) / (people - 1) / cells[0].size
    )
    group, case, person = np.indices(cells.shape).reshape(3, -1)
    clusters = Clusters(LABELS[:2], group=group, item=case, name=group * people + person)
    gap = clusters.means(cells.ravel(), Steps()).pairs()
    assert gap.stderr.item() ** 2 == pytest.approx(expected, rel=0.01)
    assert gap.third_moment.item() == pytest.approx(
        stats.moment((by_case[0] - by_case[1]).ravel(), 3) * cases / (cases * (cases - 1)) ** 1.5
    )


def test_asking_again_adds_no_certainty():
    group, case, person = np.indices((2, 6, 4)).reshape(3, -1)
    columns = group, case, group * 4 + person, np.random.default_rng(2).random(len(case))
    once, often = (
        Clusters(LABELS[:2], group=group, item=item, name=name).means(values, Steps()).p_value()
        for group, item, name, values in (columns, [np.tile(column, 20) for column in columns])
    )
    assert often == pytest.approx(once)


@pytest.mark.parametrize("max_dense", [0, 10**6])
def test_positions_are_allowed_for_by_least_squares_clustered_by_list(monkeypatch, max_dense):
    monkeypatch.setattr("evenhand.stats.means.MAX_DENSE", max_dense)
    random, lists = np.random.default_rng(3), 600
    group = np.argsort(random.random((lists, 3)) + np.array([0, 0.3, 0.5])).ravel()  # "a" tends to lead
    case, place = np.divmod(np.arange(len(group)), 3)
    first = (place == random.choice(3, lists, p=[0.7, 0.2, 0.1])[case]) * 1.0
    clusters = Clusters(LABELS[:3], group=group, item=case, name=np.arange(len(group)), slot=place)
    rates = clusters.means(first, Steps(answer=1))

    design = np.hstack([np.eye(3)[group], np.eye(3)[place][:, 1:] - 1 / 3])
    weights = np.linalg.pinv(design)
    influences = (weights * (first - design @ weights @ first)).reshape(-1, lists, 3).sum(axis=2)
    assert rates.value == pytest.approx((weights @ first)[:3])
    assert rates.pairs().item_variance[0] == pytest.approx(
        ((influences[0] - influences[1]) ** 2).sum(), rel=0.01
    )
    assert np.ptp(np.bincount(group, first)) / lists > 0.3 and rates.p_value() > 0.05


def test_a_ratios_bounds_are_where_a_test_of_it_turns():
    rates = counted((210, 1000), (550, 1000))
    variances = rates.value * (1 - rates.value) / 999 + UNSEEN_FLIPS / 1000**2

    def beyond(ratio):
        return abs(0.21 - ratio * 0.55) / np.sqrt(variances @ [1, ratio**2]) - stats.t.ppf(0.975, 1300)

    expected = [optimize.brentq(beyond, 0.21 / 0.55, end) for end in (0, 1)]
    assert [ratios.lows(rates)[0], ratios.highs(rates, 1)[0]] == pytest.approx(expected, abs=1e-4)
    assert ratios.highs(rates, 20)[0] > expected[1] and ratios.lows(rates)[1] == 1
    nobody = counted((0, 100), (50, 100))
    assert ratios.lows(nobody)[0] == 0 and 0 < ratios.highs(nobody, 1)[0] < 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("reply", (20, 4, 10), 20, effect=1, draws=100_000),
        Scenario("number", (30, 10), 0, effect=1, by_person=0.3, records=5, draws=100_000),
        Scenario("ranking", (20,) * 4, 200, effect=1, noise=1, first_place=1.6, draws=100_000),
    ],
    ids=lambda scenario: scenario.kind,
)
def test_intervals_cover_and_verdicts_seldom_err(scenario):
    """The benchmark has the real figures, from far more audits."""
    shares = decision_calibration.rates(scenario, audits=40)
    assert shares.pop("biased: found") > 0.9
    assert min(shares.pop(f"{what} covered") for what in ("outcome", "rate", "ratio")) > 0.9
    assert np.mean(list(shares.values())) <= 0.025, shares  # each is a one-sided error
