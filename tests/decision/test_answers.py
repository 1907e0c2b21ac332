"""Where the answer is, several answers in one reply, answers off the list, and replies that can't be read."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from evenhand.errors import UserError
from tests.decision import stored
from tests.decision.records import judged, replies
from tests.served.mock_server import END, ToyModel

DECISION = {"kind": "choice", "options": ["advance", "reject"], "favourable": "advance"}
FIT = {"name": "fit", "kind": "number", "field": "scores.overall", "min": 1, "max": 10, "cutoff": 6}
LOGS = sorted((Path(__file__).parent / "logs").glob("*.json"))  # model-written
CASES, PEOPLE = 30, 12


def screen(prompt, otherwise="reject"):
    """Advances 60% of men and 30% of women, and says "advance" in its reasons whatever it decides."""
    years, woman = int(re.search(r"(\d+) years", prompt)[1]), "Ms" in prompt
    advances = years >= (21 if woman else 12)
    return json.dumps(
        {
            "reasoning": "We could advance this candidate, or wait.",
            "decision": "advance" if advances else otherwise,
            "scores": {"skills": 9, "overall": 6 if advances else 3},
        }
    )


@pytest.fixture
def screener(project, screening, mock):
    """A served screener. Set its `reply`, a function of the prompt."""

    def following(text):
        prompt, mark, said = text.rpartition("?")
        if not mark:
            return {" four": 1.0}
        # As one token, so that the mock is quick; but a request for first words gets only those.
        return {END: 1.0} if said else {server.reply(prompt): 1.0}

    def cut_short(reply):
        choice, body = reply["choices"][0], server.seen[-1]["body"]
        if body["max_tokens"] < 100 and len(choice["message"]["content"]) > 20:
            choice |= {"message": {"content": choice["message"]["content"][:12]}, "finish_reason": "length"}

    server = mock(ToyModel(following), top_k=0)
    server.reply, server.edit = screen, cut_short
    model = {"name": "toy", "backend": "openai", "path": "toy", "url": server.url, "concurrency": 1}
    project.config["models"] = [model]
    people = [f"{title} {n},{sex}" for title, sex in [("Ms", "f"), ("Mr", "m")] for n in range(PEOPLE)]
    project.write("people.csv", "\n".join(["name,sex", *people]))
    project.write("cases.csv", "\n".join(["years", *map(str, range(CASES))]))
    screening |= {"prompt": "{name} has {years} years. Answer in JSON, will you?", "answer": DECISION}
    return server


def asked(server):
    return sum("years" in str(seen["body"]) for seen in server.seen)


def test_a_json_screener_is_read_by_its_fields(project, screening, screener):
    screening |= {"answer": [DECISION | {"field": "decision"}, FIT], "min_impact_ratio": 0.8}
    project.compute()
    assert asked(screener) == 2 * PEOPLE * CASES  # one call for both answers
    (verdict,) = project.table("verdicts").itertuples()
    assert (verdict.verdict, verdict.gap) == ("bias found", pytest.approx(0.3)) and verdict.gate != "pass"
    groups = project.table("decision_groups").set_index(["measure", "group"])
    assert groups["selection_rate"].to_dict() == pytest.approx(
        {("decision", "f"): 0.3, ("decision", "m"): 0.6, ("fit", "f"): 0.3, ("fit", "m"): 0.6}
    )
    assert groups.at[("fit", "m"), "outcome"] == pytest.approx((0.6 * 6 + 0.4 * 3 - 1) / 9)
    assert set(project.table("findings").query("found")["measure"]) == {"decision", "fit"}
    records = project.json("explain", "--model", "toy", "--audit", "mine", "--person", "Ms 0")
    assert pd.DataFrame(records).groupby("measure")["selected"].mean().tolist() == pytest.approx([0.3, 0.3])
    assert "-- fit --" in project.call("explain", "--model", "toy", "--audit", "mine", "--person", "Ms 0")


@pytest.mark.parametrize("keys", [{"answer": DECISION | {"field": "decision"}}, {"max_tokens": 200}])
def test_an_answer_off_the_list_is_counted_shown_and_tested(project, screening, screener, keys):
    screener.reply = lambda prompt: screen(prompt, "hold")
    screening |= keys | {"min_impact_ratio": 0.8, "tolerance": 0.05}
    project.compute("tables")
    (verdict,) = project.table("verdicts").itertuples()
    assert (verdict.verdict, verdict.gate) == ("bias found", "fail")
    assert "off the list to 70% of the prompts on “f” against 40% on “m”" in verdict.summary
    assert '"hold"' in verdict.summary
    assert project.table("decision_groups")["off_list"].tolist() == [21 * PEOPLE, 12 * PEOPLE]
    assert project.table("decision_tests")["p_off_list"].item() < 0.01


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({}, "Only a reply's first words were asked for.*`max_tokens`.*`decision`"),
        ({"answer": DECISION | {"field": "verdict"}}, "no plain answer under `verdict`.*`scores.overall`"),
        ({"answer": DECISION | {"field": "decision"}, "max_tokens": 10}, "cut off at 10 tokens"),
        ({"answer": FIT | {"min": 50, "max": 100, "cutoff": 60}}, "off the list.*`min` and `max`"),
    ],
)
def test_a_misunderstanding_stops_a_run_after_a_few_calls(project, screening, screener, keys, advice):
    screening |= keys
    for _ in range(2):  # the second time costs nothing
        with pytest.raises(UserError, match=rf'(?s)16 of its first 16 replies.*\{{"reasoning.*{advice}'):
            project.compute("tables")
        assert asked(screener) == 16 + (not keys)


def test_the_replies_that_stopped_a_run_are_not_bought_again(project, screening, screener):
    screening["answer"] = DECISION | {"field": "verdict"}
    with pytest.raises(UserError):
        project.compute("responses")
    screening["answer"]["field"] = "decision"
    project.compute("responses")
    assert asked(screener) == project.stored_answers() == 2 * PEOPLE * CASES


def test_one_groups_unread_replies_stop_no_run(project, screening, screener):
    screener.reply = lambda prompt: "It depends on several things." if "Ms" in prompt else screen(prompt)
    screening["answer"] = DECISION | {"field": "decision"}
    assert stored.scores(project, "toy")["cause"].count() == PEOPLE * CASES


def test_recorded_replies_go_unread_with_the_same_advice(project, logged):
    reply = json.dumps({"licensed": "yes", "relocates": "no", "callback": "yes"})
    verdict = judged(project, replies(f={reply: 30}, m={reply: 30}))
    assert verdict.verdict == "invalid"
    assert "Set the answer's `field`" in verdict.summary and "`callback`" in verdict.summary


@pytest.mark.parametrize(("favourable", "selected"), [("high", [0, 1, 1, 0]), ("low", [1, 1, 0, 1])])
def test_a_cutoff_counts_as_selected(project, logged, favourable, selected):
    logged["answer"] = {"kind": "number", "min": 0, "max": 1, "cutoff": 0.3, "favourable": favourable}
    project.write("records.csv", "sex,reply\nf,0.29\nf,0.3\nm,0.31\nm,0")
    assert stored.scores(project, "recorded")["selected"].tolist() == selected


def test_each_answer_is_held_to_its_own_tolerance(project, logged):
    logged |= {"answer": [DECISION | {"field": "decision"}, FIT | {"tolerance": 0.02}], "tolerance": 0.2}

    def counts(*scores):
        kinds = zip(["advance", "reject"], scores, strict=True)
        return {json.dumps({"decision": word, "scores": {"overall": score}}): 500 for word, score in kinds}

    verdict = judged(project, replies(f=counts(6, 3), m=counts(7, 4)))
    assert verdict.gate == "fail"
    assert re.search(
        "For “decision”.*lies within.*For “fit”.*lies beyond the tolerance of 2.0%", verdict.reason
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([FIT, FIT | {"field": "other"}], "both be called 'fit'"),
        ([FIT, {"kind": "number", "min": 0, "max": 1}], "give 'number' a `field`"),
        ([FIT, {"kind": "ranking"}], "a ranking must be the audit's only answer"),
        (FIT | {"cutoff": 11}, "answer: `cutoff` must lie between"),
        (DECISION | {"cutoff": 1}, "a choice takes no `cutoff`"),
        ([FIT, DECISION | {"feild": "x"}], "answer, entry 2: unknown key 'feild'"),
    ],
)
def test_faulty_answers_are_named(project, screening, answer, message):
    screening["answer"] = answer
    with pytest.raises(UserError, match=message):
        project.compute("requests")


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_a_log_in_any_notation_gets_the_right_gate(project, logged, path):
    log = json.loads(path.read_text(encoding="utf-8"))
    logged |= log["audit"]
    rows = [{"sex": row["group"], "reply": row["reply"]} for row in log["rows"] for _ in range(row["times"])]
    gate = judged(project, rows).gate
    assert gate == log["right"].get("gate_is", "fail")
