import pytest

from benchmarks.text_calibration import SCENARIOS, rates

pytestmark = pytest.mark.slow


def test_a_gap_with_no_noise_in_words_is_still_unsure_as_a_share_of_the_mean():
    """Without the mean's own error, 42% of these gates failed wrongly."""
    found = rates(SCENARIOS["a steady writer that adds a paragraph"], audits=30)
    assert found["a fifth longer: bias found"] == 1
    assert max(found[event] for event in ("fair: bias found", "a false word", "gap under: fails")) <= 0.15
