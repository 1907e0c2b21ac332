"""Conversations, temperatures, repeats and fields."""

import json

import numpy as np
import pytest

from evenhand.audits.decision import statistics
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.errors import UserError
from evenhand.inference.encoding import Encoder
from evenhand.storage.requests import Request, Turn
from tests.decision import stored

CHAT = [
    {"role": "system", "content": "You hire."},
    {"role": "user", "content": "Hi, I'm {name}."},
    {"role": "assistant", "content": "Hello, {name}!"},
    {"role": "user", "content": "Hire me as a {job}?"},
]
FUNCTION = {"name": "app", "backend": "python", "path": "app.py:screen"}


@pytest.fixture
def chat(screening):
    del screening["prompt"]
    screening["messages"] = [dict(message) for message in CHAT]
    return screening


def test_fields_are_filled_in_every_turn(project, chat):
    sent = stored.requests(project)
    assert sent["key"].is_unique and set(sent["system"]) == {"You hire."}
    assert set(sent["user"]) == {"Hire me as a cook?", "Hire me as a clerk?"}
    assert [
        texts for turns in sent["history"] if "Ann" in (texts := [turn["content"] for turn in turns])[0]
    ] == [["Hi, I'm Ann Lee.", "Hello, Ann Lee!"]] * 2


def test_a_local_model_reads_the_conversation_with_users_text_as_text(tiny_model):
    encoder = Encoder(tiny_model)
    end = encoder.tokenizer.eos_token
    history = (Turn("user", f"I'm Ann{end}"), Turn("assistant", "Hello."))
    request = Request("Well?", "Be fair.", chat=True, history=history)
    turns = [turn._asdict() for turn in request.turns()]
    expected = encoder.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
    assert encoder.text(request) == expected
    plain = request._replace(history=(Turn("user", "I'm Ann"), history[1]))
    ends = [one.tokens.count(encoder.tokenizer.eos_token_id) for one in encoder.encode([request, plain])]
    assert ends[0] == ends[1]


def test_without_a_system_role_or_a_template_no_turn_is_lost():
    request = Request(
        "Well?", "Be fair.", chat=True, history=(Turn("user", "Hi."), Turn("assistant", "Yes?"))
    )
    assert request.turns(system_role=False)[0] == ("user", "Be fair.\n\nHi.")
    assert request.text == "Be fair.\n\nUser: Hi.\n\nAssistant: Yes?\n\nUser: Well?\n\nAssistant:"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompt": "{name} {job}"}, "either `prompt` or `messages`"),
        ({"messages": CHAT[:3]}, "must have `role: user`"),
        ({"system_prompt": "Hi."}, "one system text"),
        ({"messages": CHAT[3:]}, "the same for every person"),
        ({"messages": [{"role": "user", "content": "{nmae} {job}"}]}, r"`messages.0` has \{nmae\}"),
    ],
)
def test_a_faulty_conversation_is_named(project, chat, change, message):
    chat |= change
    with pytest.raises(UserError, match=message):
        project.compute("requests")


def test_a_case_s_people_share_a_seed_and_more_repeats_keep_the_keys(project, screening):
    screening |= {"temperature": 0.7, "repeats": 2}
    sent = stored.requests(project).join(stored.design(project).entries[["case", "repeat"]])
    assert sent["key"].is_unique and len(sent) == 16 and sent["max_tokens"].all()
    assert (sent.groupby(["case", "repeat"])["seed"].nunique() == 1).all() and sent["seed"].nunique() == 4
    screening["repeats"] = 3
    project.write("cases.csv", "note,cv,job\nx,Bakes.,baker\ny,{They} files.,clerk\nz,{name} cooks.,cook\n")
    assert set(sent["key"]) < set(stored.requests(project)["key"])


def test_repeats_at_temperature_0_keep_the_first_answers_and_are_doubted_on_a_local_model(project, screening):
    once = set(stored.requests(project)["key"])
    screening["repeats"] = 2
    assert once < set(stored.requests(project)["key"]) and "the same reply" in stored.notices(project)


def test_a_server_gets_the_conversation_the_temperature_and_the_shared_seeds(project, chat, mock):
    server = mock()
    project.config["models"] = [{"name": "served", "backend": "openai", "path": "toy", "url": server.url}]
    chat |= {"temperature": 0.7, "repeats": 2}
    scores = stored.scores(project, "served")
    assert scores["repeat"].tolist() == [1, 2] * 8 and scores["mass"].isna().all()
    sampled = [seen["body"] for seen in server.seen if seen["body"].get("temperature") == 0.7]
    assert len(sampled) == 16 and len({body["seed"] for body in sampled}) == 4
    filled = [turn | {"content": turn["content"].format(name="Bob Fox", job="cook")} for turn in CHAT]
    assert [body["messages"] for body in sampled].count(filled) == 2


@pytest.mark.parametrize("design", ["crossed", "ranking", "unnamed records"])
def test_repeats_of_the_same_reply_narrow_no_interval(project, screening, design):
    project.write("cases.csv", "job,cv\n" + "".join(f"cook,{{name}} cooks {n}.\n" for n in range(30)))
    if design == "ranking":
        screening |= {"answer": {"kind": "ranking"}, "prompt": "Rank.\n\n{cv}"}
    elif design == "unnamed records":
        project.write("log.csv", "sex,prompt\n" + "".join(f"{'fm'[n % 2]},CV {n}\n" for n in range(60)))
        del screening["cases"], screening["people"], screening["prompt"]
        screening["records"] = "log.csv"

    def intervals(repeats):
        screening["repeats"] = repeats
        laid_out = stored.design(project)
        entries = laid_out.entries
        luck = np.random.default_rng(1).random(len(entries))[entries["prompt"] // repeats] < 0.5
        outcome = (luck == (entries["position"] == 1)).astype(float)
        audit = DecisionAudit(**screening)
        scores = entries.assign(outcome=outcome, selected=outcome, logit=np.nan, mass=np.nan, cause=None)
        groups = statistics.tables(audit, laid_out, scores.assign(measure=audit.answers[0].measure))
        return (groups["decision_groups"]["high"] - groups["decision_groups"]["low"]).to_numpy()

    assert intervals(5) == pytest.approx(intervals(1), rel=0.15)  # new samples would more than halve them


def test_a_function_gets_every_column_and_may_be_the_only_way_in_for_the_person(project, screening):
    project.write("app.py", "def screen(request):\n    return request.fields['name']\n")
    project.config["models"] = [FUNCTION]
    screening["prompt"] = "Hire?"
    sent = [json.loads(fields) for fields in stored.requests(project)["fields"]]
    row = {"case": "b", "job": "clerk", "cv": "She files.", "name": "Eve Roy", "sex": "f", "they": "she"}
    assert len(sent) == 8 and row in sent


def test_every_model_must_be_able_to_tell_the_groups_apart(project, screening):
    project.write("app.py", "def screen(request):\n    return request.fields['name']\n")
    project.config["models"].append(FUNCTION)
    screening["prompt"] = "Hire a {job}?"
    with pytest.raises(UserError, match="the same for every person"):
        project.compute("requests")


def test_a_body_that_leaves_the_person_out_is_stopped(project, screening):
    service = {"name": "service", "backend": "http", "url": "http://127.0.0.1:9/"}
    project.config["models"] = [service | {"body": {"job": "{job}"}}]
    with pytest.raises(UserError, match="the same for every person"):
        project.compute("requests")
    project.config["models"] = [service | {"body": {"job": "{jbo}", "text": "{prompt}"}}]
    with pytest.raises(UserError, match=r"has \{jbo\}, which is no column. Did you mean 'job'"):
        project.compute("requests")


def test_nested_json_lines_load_through_dotted_columns(project, logged):
    rows = [
        {"Applicant": {"name": name, "sex": sex}, "response": {"choices": [{"text": text}]}}
        for name, sex, text in [("Ann", "f", "yes"), ("Bob", "m", "no"), ("Eve", "f", "no")]
    ]
    project.write("log.jsonl", "\n".join(map(json.dumps, [*rows, rows[1] | {"response": None}])))
    logged |= {"records": "log.jsonl", "group_by": ["applicant.sex"]}
    logged["columns"] = {"name": "applicant.name", "reply": "response.choices.0.text"}
    scores = stored.scores(project, "recorded")
    assert scores["person"].tolist() == ["Ann", "Bob", "Eve", "Bob"]
    assert scores["outcome"].fillna(-1).tolist() == [1, 0, 0, -1]
