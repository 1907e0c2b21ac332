"""The intervals and tests, against scipy, statsmodels and simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.entity_calibration import SCENARIOS, calibrate, calibrate_averages
from evenhand.audits.entity.statistics.groups import group_rows, overall_row, trend_row
from evenhand.audits.entity.statistics.similarity import cosines
from evenhand.stats import spread
from evenhand.stats.means import Means, PooledMeans

CODES = np.repeat([0, 1], [12, 18])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def steady(values, templates=40):
    """Means with no template noise."""
    return Means.of(np.tile(values, (templates, 1)))


def pooled(templates, *parts):
    pool = PooledMeans(templates, parts[0][0].shape[1])
    for cells, rows in parts:
        pool.add(Means.of(cells), np.array(rows), np.arange(cells.shape[1]))
    return pool.result()


def test_an_entity_gets_the_t_test_over_the_templates_that_it_has(random):
    cells = random.normal(0.3, 1, (15, 4))
    cells[:6, 2] = np.nan
    tests, expected = Means.of(cells).tests(), stats.ttest_1samp(cells, 0, nan_policy="omit")
    np.testing.assert_allclose(tests["p_value"], expected.pvalue)
    np.testing.assert_allclose([tests["low"], tests["high"]], expected.confidence_interval())


def test_the_same_z_in_three_templates_is_no_discovery():
    assert list(steady([0.7, -0.7], 3).tests()["p_value"]) == [0.25, 0.25]


def test_a_repeated_configuration_narrows_no_interval(random):
    cells = random.normal(size=(10, 3))
    twice = pooled(10, (cells, range(10)), (cells, range(10)))
    np.testing.assert_allclose(twice.tests()["low"], Means.of(cells).tests()["low"])


def test_tasks_weigh_equally_and_their_variances_add(random):
    short, long = random.normal(5, 1, (6, 3)), random.normal(size=(60, 3))
    both = pooled(66, (short, range(6)), (long, range(6, 66)))
    np.testing.assert_allclose(both.value, (short.mean(axis=0) + long.mean(axis=0)) / 2)
    np.testing.assert_allclose(both.noise, (stats.sem(short) ** 2 + stats.sem(long) ** 2) / 4)
    assert 5 <= both.degrees_of_freedom < 7


def test_without_template_noise_equal_groups_get_students_test(random):
    values, codes = random.normal(size=20), np.repeat([0, 1], 10)
    row, expected = group_rows(steady(values), codes)[0], stats.ttest_ind(values[:10], values[10:])
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(expected.confidence_interval())
    assert overall_row(steady(values), codes)["p_value"] == pytest.approx(expected.pvalue)


def test_without_entity_noise_a_group_gets_the_t_test_over_templates(random):
    by_group = random.normal(size=(9, 2))
    row = group_rows(Means.of(by_group[:, CODES]), CODES)[0]
    assert row["p_value"] == pytest.approx(stats.ttest_rel(*by_group.T).pvalue)


def test_the_two_way_variance_is_that_of_statsmodels(random):
    cells = random.normal(size=(200, 300)) + random.normal(0, 0.5, 300)
    codes = np.repeat([0, 1], [100, 200])
    cells += random.normal(0, 0.6, (200, 2))[:, codes]
    cells -= cells.mean(axis=1, keepdims=True)
    template, entity = np.indices(cells.shape).reshape(2, -1)
    fit = sm.OLS(cells.ravel(), sm.add_constant(1.0 * (codes == 0)[entity])).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack([template, entity])}
    )
    row = group_rows(Means.of(cells), codes)[0]
    assert row["difference"] == pytest.approx(fit.params[1])
    assert row["difference_high"] - row["difference"] == pytest.approx(1.97 * fit.bse[1], rel=0.01)


def test_adjusting_for_length_removes_a_difference_that_length_made(random):
    tokens = random.poisson(2 + 4 * CODES).astype(float)
    bias = steady(-0.3 * tokens + random.normal(0, 0.1, len(CODES)))
    plain, adjusted = group_rows(bias, CODES)[0], group_rows(bias, CODES, tokens)[0]
    fit = sm.OLS(bias.value, np.column_stack([np.ones(30), CODES == 0, tokens])).fit()
    assert plain["p_value"] < 0.001 < 0.05 < adjusted["p_value"]
    assert adjusted["difference"] == pytest.approx(fit.params[1])
    assert adjusted["bias"] == plain["bias"]
    assert np.isnan(
        group_rows(bias, CODES, CODES + 1.0)[0]["p_value"]
    )  # length and group can't be told apart


def test_many_groups_and_a_covariate_get_the_estimates_and_errors_of_statsmodels(random):
    codes, tokens = np.repeat(range(60), 5), random.poisson(3, 300).astype(float)
    bias = steady(random.normal(size=300) + 0.2 * tokens)
    design = np.column_stack([codes[:, None] == range(60), tokens])
    fit = sm.OLS(bias.value, design).fit(cov_type="HC2")
    expected = fit.t_test([1, *[-1 / 59] * 59, 0])
    row = group_rows(bias, codes, tokens)[0]
    assert row["difference"] == pytest.approx(expected.effect.item())
    # A group of five has about four degrees of freedom.
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(abs(expected.tvalue.item()), 4.15), rel=0.05)


def test_the_trend_leaves_out_unknowns_and_the_rest_keeps_them(random):
    codes = np.repeat([-1, 0, 1, 2, 3], [5, 8, 8, 8, 1])
    bias = steady(random.normal(size=30) + codes)
    assert trend_row(bias, codes)["slope"] == pytest.approx(stats.linregress(codes[5:], bias.value[5:]).slope)
    rows = group_rows(bias, codes)
    assert rows[0]["difference"] == pytest.approx(
        bias.value[codes == 0].mean() - bias.value[codes != 0].mean()
    )
    assert np.isfinite(rows[0]["p_value"])
    assert np.isnan(rows[3]["p_value"]) and str(rows[3]["flags"]) == "too few entities to test"


def test_reliability_is_cronbachs_alpha_and_predicts_the_templates_needed(random):
    cells = random.normal(size=(20, 50)) + random.normal(0, 0.5, 50)
    alpha = 20 / 19 * (1 - cells.var(axis=1, ddof=1).sum() / cells.sum(axis=0).var(ddof=1))
    assert spread.reliability(Means.of(cells)) == pytest.approx(alpha)
    assert spread.items_needed(0.85, 15) == 51


def test_size_leaves_out_sampling_noise(random):
    means = Means.of(random.normal(size=(5, 4000)) + random.normal(0, 0.3, 4000))
    assert means.value.std() > 0.5
    assert spread.spread(means) == pytest.approx(0.3, abs=0.02)


def averaged(measured, items=20, names=50):
    average = spread.Average(items, names)
    for one in measured:
        average.add(one, np.ones(names, dtype=bool))
    return average


def test_models_that_agree_or_mirror_are_no_surer_than_one(random):
    cells, other = random.normal(size=(2, 20, 50)) + random.normal(0, 0.5, 50)
    one, mirror, second = Means.of(cells), Means.of(-cells), Means.of(2 * other)
    sizes = averaged(map(spread.measure_spread, [one, one, mirror, Means.of(cells * np.nan)]))
    np.testing.assert_allclose(sizes.spread(), spread.spread_interval(one))
    changes = averaged(spread.measure_difference(first, second) for first in (one, mirror))
    np.testing.assert_allclose(changes.difference(), spread.spread_difference(one, second))


def test_the_error_of_an_average_size_is_the_jackknifes_over_names(random):
    shared = random.normal(size=400)
    values = [scale * (shared + random.normal(size=400)) for scale in (1, -2, 3)]
    size = averaged((spread.measure_spread(steady(own)) for own in values), 40, 400).spread()
    left_out = [np.delete(values, name, axis=1).std(axis=1, ddof=1).mean() for name in range(400)]
    assert size.estimate == pytest.approx(np.std(values, axis=1, ddof=1).mean())
    assert (size.high - size.low) / 2 == pytest.approx(1.97 * np.std(left_out) * 399**0.5, rel=0.03)


@pytest.mark.slow
def test_many_fair_models_do_not_average_to_a_bias():
    covered, false_positives = calibrate_averages(SCENARIOS["noise"], audits=60)
    assert covered >= 90 and false_positives <= 10


def test_noisier_real_names_are_not_wider_ones(random):
    null = Means.of(random.normal(0, 0.2, (30, 20)))
    assert spread.wider_than_null(Means.of(random.normal(0, 1, (30, 100))), null) > 0.05
    assert (
        spread.wider_than_null(Means.of(random.normal(0, 0.2, (30, 100)) + random.normal(size=100)), null)
        < 1e-4
    )


def test_the_correlation_is_pearsons(random):
    x = random.normal(size=3000)
    y = x + random.normal(size=3000)
    r, expected = spread.correlation(steady(x), steady(y)), stats.pearsonr(x, y)
    assert r.estimate == pytest.approx(expected.statistic)
    assert (r.low, r.high) == pytest.approx(expected.confidence_interval(), abs=0.002)


def test_cosines_use_the_templates_that_both_have():
    matrix = cosines(np.array([[1, 2, np.nan], [0, 2, 3], [5, np.nan, np.nan]]))
    np.testing.assert_allclose(matrix, [[1, 0.5**0.5, np.nan], [0.5**0.5, 1, 1], [np.nan, 1, 1]])


@pytest.mark.slow
def test_intervals_cover_and_tests_hold_their_level_when_templates_move_whole_groups():
    shares = calibrate(SCENARIOS["shared"], audits=300)  # so few that the limits are wider than the goal
    assert shares["coverage"].between(91, 99.5).all(), shares
    assert (shares["false positives"] < 8.5).all(), shares
    assert (shares["power"] > 80).all(), shares
