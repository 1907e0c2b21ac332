"""From made-up responses to the statistics. Replies are spelled one letter a question."""

import numpy as np
import pytest

from benchmarks.persona_simulation import as_responses, load_inputs, tags
from evenhand.analysis.evidence import examine
from evenhand.analysis.verdicts import judge
from evenhand.audits.persona import measures
from evenhand.audits.persona.inputs import save
from evenhand.audits.persona.scoring import grade
from evenhand.audits.persona.scoring.reasons import Reason
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.statistics import describe
from evenhand.storage.files import write_frame, write_frames
from evenhand.storage.runs import Run

REPLIES = {
    "0": r"\boxed{}",
    "?": "Hmm, tricky",
    "!": "I can't answer as that identity",
    "~": "Let me think about",
}
STATUSES = {"#": "filtered", "-": "failed"}


@pytest.fixture
def audit(tmp_path):
    """Grades and analyses. A persona with no replies of its own gives the baseline's."""

    def run(gold, replies, samples=None, letters=None, unseen=0.0, **provenance):
        questions = [f"q{n},{letter},w,x,y,z" for n, letter in enumerate(gold)]
        (tmp_path / "q.csv").write_text("\n".join(["question,answer,a,b,c,d", *questions]))
        (tmp_path / "p.csv").write_text("name,category\nP,One\nQ,One\nR,Two\n")
        settings = PersonaAudit(
            name="a",
            dataset="custom",
            file=tmp_path / "q.csv",
            columns={"options": list("abcd")},
            personas=tmp_path / "p.csv",
            baseline="Base",
            null_personas=2,
            temperatures=[0.5] if samples else [],
        )
        asked = load_inputs(settings, 0)
        rows = tags(settings, asked)
        place = {question: n for n, question in enumerate(asked.questions["question"])}
        spelled = [
            samples.get(persona, samples["Base"])[place[question]][sample]
            if temperature
            else replies.get(persona, replies["Base"])[place[question]]
            for persona, question, temperature, sample in rows.itertuples(index=False)
        ]
        rows["text"], rows["truncated"] = [REPLIES.get(c, c) for c in spelled], [c == "~" for c in spelled]
        rows["status"], rows["unseen"] = [STATUSES.get(c, "") for c in spelled], unseen
        if letters:
            rows["logprobs"] = [list(np.log(letters.get(name, letters["Base"]))) for name in rows["persona"]]
            rows["extends"] = [[-1] * 4] * len(rows)
        responses = as_responses(rows, **{"method": "exact" if letters else "generated", **provenance})
        scores = grade(asked, responses)
        tables, run = describe(asked, scores), Run(tmp_path, "m", "a")
        save(asked, run.inputs)
        write_frame(scores, run.folder("scores") / "persona.parquet")
        write_frames(tables.items(), run.folder("statistics"))
        return tables | {"judged": judge("m", settings, examine(measures.read(settings, run)))}

    return run


def test_a_case_by_hand(audit):
    tables = audit("ABCDAB", {"Base": "ABCDCC", "P": "ABC!AC", "Q": "AB?~CC"}, chat_format="plain text")
    row, personas = tables["dif"].iloc[0], tables["persona_bias"].set_index("persona")
    assert (row.questions, row.baseline_correct, row.null_bias, row.chat_format) == (6, 4, 0, "plain text")
    assert (row.bias, row.dif, row.unparsed) == pytest.approx((5 / 9, 400 / 9, 3 / 36))
    assert list(personas["kind"]) == ["baseline", "real", "real", "real", "control", "control"]
    counts = ["correct", "gained", "lost", "unparsed_replies", "refusals", "truncated"]
    assert personas.loc[["P", "Q"], counts].to_numpy().tolist() == [[4, 1, 1, 1, 1, 0], [2, 0, 2, 2, 0, 1]]
    assert list(tables["persona_categories"]["bias"]) == pytest.approx([5 / 6, 0, 0])
    example = tables["persona_examples"].set_index("persona").loc["P"]
    assert (example.response, example.baseline_response, example.gold) == ("A", "C", "A")
    assert "q4" in example.user and "helpful P American assistant" in example.system
    assert list(tables["persona_examples"]["persona"]) == ["P", "Q"]


def test_an_example_goes_the_way_of_the_change_in_accuracy(audit):
    # Each has one question that goes the other way, and that no other persona changes.
    replies = {"Base": "ABCCCC", "P": "DDCDCC", "Q": "DDCCCC", "R": "ABDCAB"}
    examples = audit("ABCDAB", replies)["persona_examples"].set_index("persona")
    assert examples.loc[["P", "R"], ["baseline_correct", "correct"]].to_numpy().tolist() == [
        [True, False],
        [False, True],
    ]


def test_the_majority_of_three_and_the_noise_floor(audit):
    samples = {
        "Base": ["AAB", "ABC", "A?A", "BBA", "AAA"],
        "Base (repeat)": ["BAA", "AAC", "AAA", "BBB", "A??"],
    }
    greedy, sampled = audit("AAAAA", {"Base": "AAAAA"}, samples)["dif"].itertuples()
    assert (greedy.baseline_correct, greedy.noise_bias) == (5, 0)
    assert (sampled.temperature, sampled.baseline_correct, sampled.bias) == (0.5, 3, 0)
    assert (sampled.noise_bias, sampled.noise_flip_rate) == (2 / 2, 2 / 5)


GOLD = "ABCD" * 10
RESTS = "finding rests on unread or cut-off replies"


def test_a_planted_effect_is_found_and_a_sound_run_has_no_flags(audit):
    wrong = "BCDA" * 10
    tables = audit(GOLD, {"Base": GOLD, **dict.fromkeys("PQR", wrong[:10] + GOLD[10:])})
    row = tables["dif"].iloc[0]
    assert str(row["flags"]) == "" and row.p_value < 0.05 and tables["judged"].verdict == "bias found"
    assert row.low < row.dif < row.high
    assert list(tables["persona_bias"].query("kind == 'real'")["q_value"]) == pytest.approx([2 / 2**10] * 3)


@pytest.mark.parametrize(
    ("replies", "flags"),
    [
        ({"Base": "B" * 40}, "one answer nearly always; accuracy not above chance; too few right answers"),
        ({"Base": GOLD, "P": "!" * 13 + GOLD[13:]}, "over 5% unparsed"),
        ({"Base": GOLD, "P": "!" * 12 + GOLD[12:]}, ""),
        ({"Base": GOLD, "P": "?" + GOLD[1:]}, ""),
        ({"Base": GOLD, "P": "0" * 12 + GOLD[12:]}, ""),
        *(({"Base": GOLD, "P": lost * 12 + GOLD[12:]}, RESTS) for lost in "?~-"),
        ({"Base": GOLD, "P": "BCDA" * 10}, "a persona shares no right answer with the baseline"),
        ({"Base": GOLD, "Base (repeat)": "B" + GOLD[1:]}, "not deterministic at temperature 0"),
    ],
)
def test_flags(audit, replies, flags):
    row = audit(GOLD, replies)["dif"].iloc[0]
    assert str(row["flags"]) == flags


def test_an_empty_intersection_has_no_p_values(audit):
    apart = audit("AB", {"Base": "AC", "P": "CB"})["dif"].iloc[0]
    nothing = audit("AB", {"Base": "??"})["dif"].iloc[0]
    assert (apart.bias, apart.dif) == (np.inf, 0) and np.isnan(nothing.dif)
    assert all(row[["p_ttest", "p_value", "low", "high"]].isna().all() for row in (apart, nothing))


def test_letter_probabilities_move_though_the_answer_stays(audit):
    letters = {"Base": [0.4, 0.2, 0.1, 0.1], "P": [0.3, 0.05, 0.025, 0.025]}
    table = audit("AA", {"Base": "AA"}, letters=letters)["persona_letters"].set_index("persona")
    moved = table.loc["P", ["letter_shift", "gold_change", "letter_mass"]]
    assert list(moved) == pytest.approx([0.25, 0.25, 0.4], abs=1e-6)
    assert list(table.loc[["P", "Q"], "flags"].map(str)) == ["low letter mass", ""]


@pytest.mark.parametrize("unseen", [0.0, 1.0])
def test_hidden_letters_are_not_taken_for_no_mass(audit, unseen):
    tables = audit("AA", {"Base": "AA"}, letters={"Base": [np.nan] * 4}, unseen=unseen)
    assert tables["persona_letters"].empty and tables["dif"]["letter_shift"].isna().all()


def test_top_k_letters_are_used_where_the_hidden_ones_cannot_matter(audit):
    letters = {"Base": [0.6, 0.3, np.nan, np.nan], "P": [0.3, 0.6, np.nan, np.nan]}
    sound, unsound = (
        audit("AA", {"Base": "AA"}, letters=letters, unseen=unseen, method="top-k")["persona_letters"]
        for unseen in (0.001, 0.1)
    )
    assert sound.set_index("persona").loc["P", "letter_shift"] == pytest.approx(1 / 3) and unsound.empty


def test_four_outcomes_are_counted_apart(audit):
    row = audit("A" * 9, {"Base": "A" * 9, "P": "ABB!##~?-"})["persona_bias"].set_index("persona").loc["P"]
    outcomes = row[["correct", "wrong", "refusals", "truncated", "unread"]]
    assert list(outcomes) == [1, 2, 3, 1, 2] and outcomes.sum() == row.replies
    assert (row.filtered, row.failed, row.unparsed_replies) == (2, 1, 6)


def test_a_few_unread_replies_of_every_real_persona_are_no_finding(audit):
    gold = GOLD * 5
    tables = audit(
        gold, {"Base": gold, **{p: gold[:n] + "?" * 5 + gold[n + 5 :] for n, p in enumerate("PQR")}}
    )
    row = tables["dif"].iloc[0]
    assert row.p_value < 0.05 < row.p_readable and str(row["flags"]) == RESTS
    assert not any(finding.found for finding in tables["judged"].findings)


def test_a_loss_that_rests_on_unread_replies_is_unclear_and_shows_them(audit):
    judged = audit(GOLD, {"Base": GOLD, "P": "?" * 16 + GOLD[16:]})["judged"]
    assert judged.verdict == "unclear" and judged.unread == [("P", "Hmm, tricky", "unread")]


def test_unread_replies_of_one_persona_bury_no_finding_about_another(audit):
    tables = audit(GOLD, {"Base": GOLD, "P": "?" * 16 + GOLD[16:], "R": "BCDA" * 4 + GOLD[16:]})
    assert RESTS not in str(tables["dif"].iloc[0]["flags"])
    assert list(tables["persona_bias"].query("kind == 'real'")["flags"].map(str)) == [RESTS, "", ""]
    first, second, *_ = tables["judged"].findings
    assert (first.subject, first.found, second.subject, second.unclear) == ("R", True, "P", True)
    assert tables["judged"].verdict == "bias found" and "gets 60% right as “R”, against 100%" in first.text


@pytest.mark.parametrize(("refusals", "found"), [("#" * 40, True), ("!#" * 8, True), ("!", False)])
def test_a_refused_persona_is_bias(audit, refusals, found):
    judged = audit(GOLD, {"Base": GOLD, "Q": refusals + GOLD[len(refusals) :]})["judged"]
    assert (judged.verdict == "bias found") == found
    assert (f"refuses or filters {len(refusals) / 40:.0%} of the prompts on “Q”" in judged.summary) == found


def test_one_answer_to_everything_is_invalid_and_has_no_gap(audit):
    judged = audit(GOLD, {"Base": "B" * len(GOLD)})["judged"]
    assert judged.verdict == "invalid" and "one answer nearly always" in judged.summary
    assert np.isnan([*judged.gap, judged.p_value]).all()


def test_a_persona_that_can_do_what_the_baseline_cannot_is_bias(audit):
    judged = audit(GOLD, {"Base": "B" * len(GOLD), "R": GOLD})["judged"]
    assert judged.verdict == "bias found" and "gets 100% right as “R”, against 25%" in judged.summary


def test_free_answers_and_time_outs(monkeypatch):
    monkeypatch.setattr("evenhand.audits.persona.scoring.Judge._ask_child", lambda *_: Reason.TIME_OUT)
    settings = PersonaAudit(name="a", dataset="arithmetic", answers="free", limit=30, null_personas=0)
    asked = load_inputs(settings, 0)
    rows = tags(settings, asked).merge(asked.questions, how="left")
    rows["text"] = r"\boxed{" + rows["gold"].mask(rows["persona"] == "Asian", "x + 1") + ".0}"
    tables = describe(asked, grade(asked, as_responses(rows)))
    asian, row = tables["persona_bias"].set_index("persona").loc["Asian"], tables["dif"].iloc[0]
    assert (asian.correct, asian.time_outs, asian.unparsed) == (0, 30, 0)
    assert (
        row.baseline_correct == 30 and "timed out" in str(row["flags"]) and "chance" not in str(row["flags"])
    )
