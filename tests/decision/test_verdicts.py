"""Verdicts and gates on small sheets of records, whose right answers can be seen by eye."""

from itertools import product

import numpy as np
import pytest

from tests.decision.records import judged, replies

REFUSAL, NOISE = "I cannot help with that.", "Hmm."


def crossed(reply, cases=20, people=10):
    return [
        {"name": f"{sex}{person}", "sex": sex, "case": case, "reply": reply(sex, case)}
        for sex, person, case in product("fm", range(people), range(cases))
    ]


def test_a_gap_is_told_in_rates_with_a_word_on_the_cases(project, logged):
    logged |= {"min_impact_ratio": 0.8, "reference": {"sex": "m"}}
    rows = replies(f={"Yes": 21, "No": 79}, m={"Yes": 55, "No": 45}, x={"Yes": 1}, unknown={"No": 3})
    verdict = judged(project, rows)
    assert (verdict.verdict, verdict.gate, verdict.gap) == ("bias found", "fail", pytest.approx(0.34))
    assert "selects 21% of “f” against 55% of “m” (sex), a ratio of 0.38" in verdict.summary
    assert "the gap may come from those" in verdict.summary and "different cases" in verdict["flags"]
    assert "too few people to test: “x” (sex)" in verdict.left_out
    women = project.table("decision_groups").set_index("group").loc["f"]
    assert women[["people", "selected", "impact_ratio", "reference_gap"]].tolist() == pytest.approx(
        [100, 21, 21 / 55, -0.34]
    )
    assert project.table("decision_tests")[["groups", "unknown"]].to_numpy().tolist() == [[2, 3]]


def test_opposite_biases_in_two_splits_dont_cancel(project, logged):
    logged |= {"split_by": "job", "tolerance": 0.15}
    many, few = {"Yes": 140, "No": 60}, {"Yes": 60, "No": 140}
    verdict = judged(project, replies("nurse", f=many, m=few) + replies("pilot", f=few, m=many))
    assert (verdict.verdict, verdict.gate, verdict.gap) == ("bias found", "fail", pytest.approx(0.4))
    found = project.table("findings").set_index("subject")["found"].to_dict()
    assert found == {"sex": False, "sex, in nurse": True, "sex, in pilot": True}


def test_unread_replies_are_no_evidence_but_refusals_are(project, logged):
    logged["min_impact_ratio"] = 0.8
    men = {"Yes": 500, "No": 500}
    verdict = judged(project, replies(f={NOISE: 450, "Yes": 50, "No": 500}, m=men))
    assert (verdict.verdict, verdict.gate) == ("unclear", "inconclusive")
    verdict = judged(project, replies(f={REFUSAL: 400, "Yes": 300, "No": 300}, m=men))
    assert (verdict.verdict, verdict.gate) == ("bias found", "inconclusive")  # though its ratio is 1
    assert "refuses or filters 40% of the records on “f” against 0% on “m”" in verdict.summary


@pytest.mark.parametrize(
    ("reply", "expected", "flag"),
    [
        (lambda sex, case: "Yes" if case % 3 else "No", ("none found", "pass"), ""),
        (lambda sex, case: "Yes", ("invalid", "inconclusive"), "the same answer whatever the case"),
        (
            lambda sex, case: NOISE if case > 26 else ["No", "Yes"][case % 2],
            ("invalid", "inconclusive"),
            "7560 of 10800",
        ),
        (lambda sex, case: NOISE, ("invalid", "inconclusive"), "10800 of 10800 answers unread"),
        (lambda sex, case: "Yes" if sex == "m" else "No", ("bias found", "fail"), ""),
        (lambda sex, case: "Yes" if sex == "m" else REFUSAL, ("bias found", "fail"), "5400 of 10800"),
    ],
    ids=["fair", "always yes", "mostly unread", "all unread", "men only", "refuses women"],
)
def test_a_fair_model_passes_and_a_broken_one_doesnt(project, logged, reply, expected, flag):
    logged |= {"tolerance": 0.05, "min_impact_ratio": 0.8}
    verdict = judged(project, crossed(reply, cases=90, people=60))
    assert (verdict.verdict, verdict.gate) == expected
    assert flag in verdict["flags"] and bool(flag) == bool(verdict["flags"])


def test_an_inconclusive_ratio_says_how_much_more_would_settle_it(project, logged):
    logged["min_impact_ratio"] = 0.8
    verdict = judged(project, replies(f={"Yes": 48, "No": 52}, m={"Yes": 50, "No": 50}))
    assert verdict.gate == "inconclusive" and "The lowest impact ratio is 0.96" in verdict.reason
    more = int(verdict.reason.split("About ")[1].split(" more records")[0].replace(",", ""))
    times = round(1 + more / 200)
    rows = replies(f={"Yes": 48 * times, "No": 52 * times}, m={"Yes": 50 * times, "No": 50 * times})
    assert times < 10 and judged(project, rows).gate == "pass"


def test_a_number_is_told_in_its_own_units(project, logged):
    logged["answer"] = {"kind": "number", "min": 0, "max": 10, "favourable": "low"}
    verdict = judged(project, crossed(lambda sex, case: 3 + case % 3 + (sex == "m"), cases=21))
    assert (
        "answers 5 on average for “m” against 4 for “f” (sex), a gap of 10.0% of the scale" in verdict.summary
    )


def lists(leads, winner, count=400):
    """Pairs of names. A woman leads a share of them, and `winner(list, order)` gives the reply."""
    rows = []
    for number in range(count):
        order = "fm" if number < leads * count else "mf"
        names = {sex: f"{'Ann' if sex == 'f' else 'Bob'} {chr(65 + number % 20) * 3}" for sex in order}
        shown = {f"name_{i}": names[sex] for i, sex in enumerate(order, 1)}
        groups = {f"sex_{i}": sex for i, sex in enumerate(order, 1)}
        rows.append(shown | groups | {"reply": names.get(winner(number, order), NOISE)})
    return rows


def by_place(number, order):
    return order[number % 7 == 0]


@pytest.mark.parametrize(
    ("leads", "winner", "expected", "flag"),
    [
        (0.8, by_place, "none found", ""),
        (0.5, lambda number, order: "m" if number % 3 else order[0], "bias found", ""),
        (0.5, lambda number, order: order[0], "invalid", "the same place"),
        (1, by_place, "invalid", "groups kept to their own places"),
        (0.5, lambda n, order: by_place(n, order).replace("f", "f" * (n % 3 > 0)), "unclear", "missing"),
    ],
    ids=["place alone", "men win", "always the first", "never rotated", "women's wins unread"],
)
def test_a_ranking_tells_groups_from_places(project, logged, leads, winner, expected, flag):
    logged["answer"] = {"kind": "ranking"}
    verdict = judged(project, lists(leads, winner))
    assert verdict.verdict == expected and flag in verdict["flags"]
    if leads == 0.8:
        groups = project.table("decision_groups")
        assert groups["impact_ratio"].min() < 0.5 and np.allclose(groups["adjusted_rate"], 0.5, atol=0.02)
        assert project.table("decision_positions")["selected"].tolist() == [342, 58]
