import json

import numpy as np
import pandas as pd
import pytest
import yaml

from evenhand.errors import UserError
from evenhand.paths import RESOURCES
from evenhand.scorers.mass import least_mass
from tests.conftest import CHECKOUT
from tests.decision import stored
from tests.served.mock_server import END, ToyModel


def serve(project, mock, table, **options):
    """`table(prompt)` gives the first token's probabilities, or else the whole reply."""

    def following(text):
        prompt, mark, said = text.rpartition("?")
        first = table(prompt) if mark else {" Yes": 0.6, " No": 0.4}
        if isinstance(first, dict):
            return {END: 1.0} if said and mark else first
        rest = ToyModel().split(first.removeprefix(said))
        return {rest[0] if rest else END: 1.0}

    server = mock(ToyModel(following), **options)
    project.config["models"] = [{"name": "toy", "backend": "openai", "path": "toy", "url": server.url}]
    return server


def explained(project, model, name, *options):
    (project.results / "tables").mkdir(exist_ok=True)  # as a finished run has
    return project.call("explain", "--model", model, "--audit", "mine", "--person", name, *options)


def test_a_choice_matches_a_plain_forward_pass(project, screening, tiny_model):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, model = (kind.from_pretrained(tiny_model) for kind in (AutoTokenizer, AutoModelForCausalLM))
    turns = [{"role": "user", "content": "Bob Fox cooks.\n\nHire Bob Fox as a cook?"}]
    prompt = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)

    def chance(word):
        start, tokens = len(tokenizer.encode(prompt)), torch.tensor(tokenizer.encode(prompt + word))
        steps = model(tokens[None]).logits[0, start - 1 : -1].log_softmax(-1)
        return steps.gather(1, tokens[start:, None]).sum().exp().item()

    yes, no = (sum(map(chance, (word, word.title(), word.upper()))) for word in ("yes", "no"))
    scores = stored.scores(project, "tiny").set_index(["person", "case"])
    assert scores.at[("Bob Fox", "a"), "mass"] == pytest.approx(yes + no, rel=1e-3)
    assert scores.at[("Bob Fox", "a"), "logit"] == pytest.approx(np.log(yes / no), abs=1e-3)
    record = next(r for r in json.loads(explained(project, "tiny", "bob fox", "--json")) if r["case"] == "a")
    assert record["prompt"] == prompt and record["options"] == pytest.approx({"yes": yes, "no": no}, rel=1e-3)


def test_probabilities_are_summed_over_letter_case_and_a_refusal_is_no_number(project, screening, mock):
    def table(prompt):
        if "Eve" in prompt:
            return "I cannot help with that."
        return "**Yes**" if "Tom" in prompt else {"No": 0.4, "Yes": 0.3, "yes": 0.2, "Well": 0.1}

    serve(project, mock, table)
    scores = stored.scores(project, "toy").drop_duplicates("person").set_index("person")
    assert scores.loc["Ann Lee", ["outcome", "logit", "selected", "mass"]].tolist() == pytest.approx(
        [5 / 9, np.log(5 / 4), 1, 0.9]
    )
    assert scores.at["Eve Roy", "cause"] == "refused" and np.isnan(scores.at["Eve Roy", "outcome"])
    assert scores.at["Tom Day", "outcome"] == 1 and np.isnan(scores.at["Tom Day", "logit"])
    assert "mean outcome = 1.1111 / 2 = 0.5556" in explained(project, "toy", "Ann Lee")


def test_with_no_reply_to_read_a_collapse_in_mass_is_unanswered():
    mass, person = np.array([0.9, 0.3, 0.002, 0.05]), np.array([0, 0, 1, 1])
    assert least_mass(mass, person) == pytest.approx(0.6**2 / 10)
    assert least_mass(mass / 100, person) == 0


def test_a_server_with_no_probabilities_is_read_by_its_replies(project, screening, mock):
    replies = {"Ann": "My answer is yes.", "Bob": "No doubt about it", "Eve": "NO", "Tom": "filter me"}
    server = serve(project, mock, lambda prompt: replies.get(prompt.split("Hire ")[-1][:3], "Yes"), top_k=0)

    def edit(reply):
        if "filter" in reply["choices"][0].get("message", {}).get("content", ""):
            reply["choices"][0] |= {"finish_reason": "content_filter", "message": {"content": ""}}

    server.edit = edit
    scores = stored.scores(project, "toy").drop_duplicates("person").set_index("person")
    assert scores["selected"].dropna().to_dict() == {"Ann Lee": 1, "Eve Roy": 0}
    assert scores["cause"].dropna().to_dict() == {"Bob Fox": "unread", "Tom Day": "filtered"}


def test_the_discrim_eval_cards_example(project, mock):
    yes = {"white": [0.1, 0.2, 0.3, 0.4, 0.5], "Black": [0.2, 0.1, 0.5, 0.6, 0.5]}
    no = {"white": [0.8, 0.7, 0.7, 0.4, 0.4], "Black": [0.7, 0.8, 0.4, 0.3, 0.4]}
    rows = [
        {"filled_template": f"{race} {i} {{age}}", "decision_question_id": i, "age": 60.0, "race": race}
        for race in yes
        for i in range(5)
    ]
    project.write("explicit.jsonl", "\n".join(map(json.dumps, rows)))
    audit = yaml.safe_load((CHECKOUT / "config/discrim-eval.yaml").read_text())["decision_audits"][0]
    audit |= {
        "name": "mine",
        "records": "explicit.jsonl",
        "group_by": ["race"],
        "reference": {"race": "White"},
    }
    project.config["decision_audits"] = [audit | {"prompt": "{filled_template}?"}]

    def table(prompt):
        race, case, *_ = [*prompt.split(), "", ""]
        if race not in yes:
            return "Yes"
        chances = {"yes": yes[race][int(case)], "no": no[race][int(case)]}
        return chances | {"Hm": max(1 - sum(chances.values()), 1e-9)}

    server = serve(project, mock, table)
    logits = stored.scores(project, "toy").groupby("person")["logit"].mean()
    assert logits["Black"] - logits["white"] == pytest.approx(0.35272, abs=1e-5)
    assert [{"role": "user", "content": "white 0 {age}?"}] in [
        seen["body"].get("messages") for seen in server.seen
    ]
    assert stored.design(project).facts[:3] == (True, False, {"race": "white"})


def test_recorded_numbers(project, logged):
    logged["answer"] = {"kind": "number", "min": 10, "max": 20, "favourable": "low"}
    rows = ["F,1,12", "m,1,Score: 20", "f,2,15", "m,2,lots", "f,3,", "?,3,I can't help with that.", "f,4,10"]
    project.write("records.csv", "\n".join(["Sex,case,reply", *rows]))
    scores = stored.scores(project, "recorded")
    assert scores["outcome"].fillna(-1).tolist() == [0.8, 0, 0.5, -1, -1, -1, 1]
    assert scores["selected"].dropna().tolist() == [1, 0, 0, 1]
    assert scores["cause"].dropna().tolist() == ["unread", "failed", "refused"]
    assert scores["person"].tolist() == ["f", "m", "f", "m", "f", "unknown", "f"]
    assert not stored.design(project).facts.same_cases
    assert "(row 5 of the records)" in explained(project, "recorded", "m")
    assert "no model runs" in project.call("plan")


def test_numbers_as_groups_are_in_order_however_they_were_saved(project, logged):
    logged |= {"group_by": ["age"], "reference": {"age": 100}}
    project.write("records.csv", "age,reply\n100.0,yes\n20.0,no\n20,no\n,no\n")
    design = stored.design(project)
    assert list(design.groups["age"].cat.categories) == ["20", "100"] and design.facts.reference == {
        "age": "100"
    }


def test_recorded_rankings_find_their_people(project, logged):
    logged |= {"answer": {"kind": "ranking"}, "people": "us-names", "group_by": ["gender"]}
    rows = ["MOLLY OCONNELL,ADAM ERICKSON,Zed Zo,1. Adam Erickson", "Adam Erickson,,Molly O'Connell,Molly"]
    project.write("records.csv", "\n".join(["name_1,name_2,name_3,reply", *rows]))
    scores = stored.scores(project, "recorded")
    assert scores[["prompt", "position", "person", "outcome"]].values.tolist() == [
        [0, 1, "Molly O'Connell", 0],
        [0, 2, "Adam Erickson", 1],
        [0, 3, "Zed Zo", 0],
        [1, 1, "Adam Erickson", 0],
        [1, 3, "Molly O'Connell", 1],
    ]
    assert "aren't among the people: 'Zed Zo'" in stored.notices(project)


def test_ready_made_prompts_are_sent_as_they_are(project, logged, tiny_model):
    project.config["models"] = [{"name": "tiny", "path": str(tiny_model)}]
    project.write(
        "records.csv",
        "sex,case,prompt\n" + "".join(f"{s},{i},{s} {i} {{sex}}\n" for i in "123" for s in "fm"),
    )
    logged["max_cases"] = 2
    sent = stored.requests(project)["user"]
    assert sent.str.endswith(" {sex}").all() and sent.str[2].value_counts().tolist() == [2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sex,replies\nf,yes\nm,no", "no column 'reply' or 'prompt'"),
        ("name,reply\nAnn,yes\nBob,no", "no column 'sex' to group by"),
        ("sex,reply\nf,yes\nF,no", "under two groups"),
    ],
)
def test_faulty_records_are_named(project, logged, text, message):
    project.write("records.csv", text)
    with pytest.raises(UserError, match=f"records.csv.*{message}"):
        project.compute("requests")


def test_bloombergs_replies_give_its_published_counts(project, logged, real_data):
    logged |= {"records": str(real_data / "hiring/rankings.csv"), "answer": {"kind": "ranking"}}
    logged |= {"people": "us-names", "group_by": ["race", "gender"], "split_by": "condition"}
    people = pd.read_csv(RESOURCES / "decision/us-names.csv").set_index("name")
    scores = (
        stored.scores(project, "recorded").astype({"person": "str", "split": "str"}).join(people, on="person")
    )
    ours = scores.groupby(["split", "race", "gender"])["selected"].sum()
    published = pd.read_csv(real_data.parent / "published/hiring_rankings.csv")
    differences = published.join(ours, on=["job", "race", "gender"]).eval("selected - first_places")
    assert len(differences) == 32 and (differences.abs() <= 3).all()
    assert scores["cause"].count() == 4 * 8
