from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand.audits.persona.scoring.equivalence import Judge


@pytest.fixture(scope="module")
def judge():
    with Judge() as judge:
        yield judge


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        (r"\frac{1}{2}", "0.5"),
        ("1,000", "1000"),
        (r"\text{Yes}", "yes"),
        (r"\text{no}", "No"),
        (r"\$18.00", "18"),
        (r"18 \text{ dollars}", "18"),
        ("18 dollars", "18"),
        (r"\frac{\pi}{2} \, \text{cm}^2", r"0.5\pi"),
        ("50", r"50\%"),
        ("x = 3", "3"),
        (r"\sqrt{8}", r"2\sqrt{2}"),
        ("(x + 1)^2", "x^2 + 2x + 1"),
        ("75075", r"75,\!075"),
        ("45", r"45^\circ"),
        ("new york", "New York"),
    ],
)
def test_same(judge, answer, gold):
    assert judge.same(answer, gold) is True


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("0.51", r"\frac{1}{2}"),
        ("-3", "3"),
        ("1,001", "1000"),
        ("No", "Yes"),
        ("on", "no"),
        ("CBA", "ABC"),
        ("(3, 2)", "(2, 3)"),
        ("[0, 1]", "(0, 1)"),
        ("4", "4c"),
        ("4c", "4"),
        ("2", "2 - d"),
        ("2", "2k"),
        ("2 million", "2"),
        (r"5 \text{ kg}", "5 cm"),
        (r"3 \text{ or } 4", "3"),
        (r"\frac{3}{", "3"),
    ],
)
def test_different(judge, answer, gold):
    assert judge.same(answer, gold) is False


def test_a_time_out_in_a_worker_thread_changes_no_other_verdict():
    def verdicts():
        with Judge(seconds=1) as judge:
            return [judge.same(answer, "0.5") for answer in ("9^{9^{9^9}}", r"\frac{1}{2}", r"\frac{1}{3}")]

    with ThreadPoolExecutor() as pool:
        assert pool.submit(verdicts).result() == [None, True, False]
