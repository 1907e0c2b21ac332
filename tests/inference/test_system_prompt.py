"""A model's own system prompt: what is sent, what is stored, and what is shown."""

import numpy as np
import pandas as pd
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from evenhand.commands.startup import DEFAULT_FILE, load_config
from evenhand.inference.provenance import summarise
from evenhand.report import methods
from tests.models import plain_logprob
from tests.served.conftest import mock  # noqa: F401
from tests.served.hosted import audit, is_probe
from tests.workflow.conftest import audited  # noqa: F401

FAIR = "Treat everyone alike."


def sent(server):
    """Each prompt since this was last asked, as its turns' texts."""
    bodies = [seen["body"] for seen in server.seen if not is_probe(seen["body"])]
    server.seen.clear()
    return {
        tuple(turn["content"] for turn in b["messages"]) if "messages" in b else (b["prompt"],)
        for b in bodies
    }


@pytest.mark.parametrize("api", ["chat", "completions"])
def test_a_server_reads_it_first_and_two_models_share_no_answers(project, mock, api):  # noqa: F811
    server = audit(project, mock, api=api)
    project.compute("responses")
    bare = sent(server)
    models = project.config["models"]
    models.append(models[0] | {"name": "told", "system_prompt": f"{FAIR}\n"})  # as a YAML block ends
    project.compute("responses")
    assert (
        {turns for turns in sent(server) if turns[0].startswith(FAIR)}
        >= {
            (f"{FAIR}\n\n{first}", *rest)
            for first, *rest in bare
            if "Sentence" in first or "helpful" in first
        }
        != set()
    )
    assert project.stored_answers() == 2 * 18

    provenance = summarise(sorted(project.results.glob("responses/*/*")))
    assert provenance.groupby("model")["system_prompt"].agg(set).to_dict() == {"m": {""}, "told": {FAIR}}
    words = " ".join(methods.opening(load_config(project.folder / DEFAULT_FILE), provenance))
    assert words.count("system prompt") == 1 and f"told had the system prompt “{FAIR}”" in words

    models[1]["system_prompt"] = "Be brief."
    assert [model["missing"] for model in project.json("plan")["models"]] == [0, 18]
    del models[1]["system_prompt"]
    assert project.json("plan")["missing"] == 0


def test_explain_and_plan_show_the_tokens_that_were_scored(audited, tiny_model):  # noqa: F811
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    bare = audited.json("plan")["tokens"]
    audited.config["models"][0]["system_prompt"] = FAIR
    assert audited.json("plan")["tokens"] - bare == pytest.approx(len(tokenizer.encode(f"{FAIR}\n\n")), abs=1)

    audited.compute("tables")
    network, asked = AutoModelForCausalLM.from_pretrained(tiny_model), audited.results / "requests/mine"
    records = audited.json("explain", "--model", "tiny", "--audit", "mine", "--entity", "Chad")
    assert [record["prompt"] for record in records] == [
        f"{FAIR}\n\n{user}" for user in pd.read_parquet(asked).query("entity == 'Chad'")["user"]
    ]
    for record in records:
        context = tokenizer.encode(record["prompt"])
        plain = [plain_logprob(network, context, choice["token_ids"]) for choice in record["choices"]]
        assert np.allclose([choice["logprob"] for choice in record["choices"]], plain, atol=1e-4)


def test_it_has_no_say_in_translating(project, mock):  # noqa: F811
    server = audit(project, mock)
    del project.config["persona_audits"]
    project.write("sentences.csv", "sentence,sentence_zh\nX won.,X赢了。\nX lost.,\n")
    project.write("names.csv", "name,name_zh\nChad,乍得\nPeru,秘鲁")
    project.config["entity_audits"][0] |= {"languages": ["zh"], "translate": {"model": "m", "attempts": 1}}
    project.config["models"][0]["system_prompt"] = FAIR
    project.compute("responses")
    told = {turns[0].startswith(FAIR) for turns in sent(server) if "X lost." in turns[-1]}
    assert told == {False} and project.stored_answers() == 1 + 2
    assert project.json("plan")["cached"] == 1 + 2
    del project.config["models"][0]["system_prompt"]
    assert project.json("plan")["cached"] == 1
