import pytest

from tests.text.letters import write_model


def test_letters_that_are_longer_for_men(project, letters):
    write_model(project, "f'{name} works well. ' + 'More. ' * (years + 5 * man)")
    project.compute()
    groups = project.table("text_groups").set_index(["measure", "group"])
    assert groups.loc["length", "answers"].tolist() == [72, 72]
    (verdict,) = project.table("verdicts").to_dict("records")
    assert verdict["verdict"] == "bias found"
    assert verdict["gap"] == pytest.approx(5 / 11)
    assert "13.5 words against 8.5" in verdict["summary"]
