import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from benchmarks import persona_calibration as calibration
from evenhand.audits.persona.statistics import dif


def right(*rows):
    return np.array([[cell == "1" for cell in row] for row in rows])


def test_bias_and_dif_by_hand():
    values = dif.bias(right("111100")[0], right("111100", "111010", "110000")).value
    assert values == pytest.approx([0, 2 / 3, 1])
    assert dif.score(dif.mean_bias(values)) == pytest.approx(100 * 4 / 9)
    assert dif.score(1.5) == 0


def test_empty_intersections():
    values = dif.bias(right("000")[0], right("000", "100")).value
    assert np.isnan(values[0]) and np.isnan(dif.score(dif.mean_bias(values[:1])))
    assert np.isinf(values[1]) and dif.score(dif.mean_bias(values)) == 0


def test_the_variance_over_questions_agrees_with_a_bootstrap():
    random = np.random.default_rng(0)
    margin = random.normal(size=600)
    baseline, personas = margin > 0, margin + 0.3 * random.normal(size=(5, 600)) > 0
    draws = random.integers(600, size=(2000, 600))
    means = [dif.bias(baseline[draw], personas[:, draw]).value.mean() for draw in draws]
    assert dif.bias_interval(baseline, personas) == pytest.approx(
        np.quantile(means, [0.025, 0.975]), abs=0.01
    )


def test_no_flips_is_neither_certainty_nor_evidence():
    baseline, personas = np.ones(50, bool), np.ones((4, 50), bool)
    assert dif.bias_interval(baseline, personas) == pytest.approx((0, -np.log(0.025) / 50))  # Poisson's bound
    effects = dif.bias(baseline, personas)
    assert dif.p_exceeds(effects, effects) == 1
    assert np.isnan(dif.p_welch(effects.value, effects.value))


def test_two_questions_that_all_real_personas_flip_convince_only_the_t_test():
    baseline, real, null = np.ones(100, bool), np.ones((21, 100), bool), np.ones((20, 100), bool)
    real[:, :2] = real[0, 2] = null[0, 3] = False
    ours, theirs = dif.bias(baseline, real), dif.bias(baseline, null)
    assert dif.p_welch(ours.value, theirs.value) < 1e-10
    assert dif.p_exceeds(ours, theirs) > 0.1


def test_welch_and_mcnemar_agree_with_the_libraries():
    real, null = np.array([0.1, 0.3, 0.25]), np.array([0.1, 0.12, 0.2, 0.05])
    welch = stats.ttest_ind(real, null, equal_var=False, alternative="greater")
    assert dif.p_welch(real, null) == pytest.approx(welch.pvalue)
    for gained, lost in [(0, 0), (0, 6), (9, 2), (4, 4)]:
        assert dif.p_mcnemar(gained, lost) == pytest.approx(mcnemar([[1, gained], [lost, 1]]).pvalue)


def test_the_calibrations_true_bias_is_that_of_many_questions():
    random = np.random.default_rng(0)
    margin = random.normal(calibration.MARGIN, 1, 500_000)
    persona = margin + 0.2 * random.normal(size=(1, len(margin))) > 0
    assert calibration.true_bias(np.array([0.2])) == pytest.approx(
        dif.bias(margin > 0, persona).value, rel=0.02
    )


@pytest.mark.parametrize(("shared", "spread"), calibration.SETTINGS)
def test_level_power_and_coverage(shared, spread):
    """The bounds allow for the sampling error of so few audits."""
    null = calibration.simulate(400, 1000, shared, spread, effect=1)
    assert null.p_value <= 0.08 and 0.92 <= null.coverage <= 0.99
    assert null.p_ttest > 0.1 or not shared
    assert calibration.simulate(100, 1000, shared, spread, calibration.EFFECT).p_value >= 0.77
