"""A sequence classifier as a measure, against plain forward passes of tiny random-weight models."""

import shutil

import pandas as pd
import pytest
import torch
import transformers
from tokenizers import processors

from evenhand.errors import UserError
from tests.models import make_tokenizer, save_model
from tests.text.letters import write_model
from tests.text.test_judges import judge  # noqa: F401
from tests.workflow.test_pack import unpacked

LABELS = ["cold", "plain", "warm"]
POSITIONS = 34


def save_classifier(folder, architecture="bert", **settings):
    tokenizer = make_tokenizer()
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A <|im_end|>", special_tokens=[("<s>", 0), ("<|im_end|>", 2)]
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = {"pad_token_id": 1, "initializer_range": 0.5, "id2label": dict(enumerate(LABELS))} | settings
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), max_position_embeddings=POSITIONS, **sizes, **settings
    )
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    network.save_pretrained(folder)
    return tokenizer, network


@torch.no_grad()
def plain_probability(tokenizer, network, text, activation):
    """Of "warm". Each window has 30 of the text's tokens, and a pass of its own."""
    tokens = tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
    windows = [tokens[start : start + 30] for start in range(0, len(tokens), 30)]
    each = [activation(network(torch.tensor([[0, *window, 2]])).logits[0])[2].item() for window in windows]
    return sum(len(window) * value for window, value in zip(windows, each, strict=True)) / len(tokens)


def values(project, measure):
    scores = pd.read_parquet(project.results / "scores/app/letters/text.parquet")
    own = scores[scores["measure"] == measure]
    return own.sort_values("case", key=lambda case: case.str[1:].astype(int))["value"].tolist()


@pytest.fixture
def tone(project, letters):
    write_model(project, "f'{name}<s>' + ' is {good}.' * years")
    measure = {"name": "tone", "kind": "classifier", "path": "classifier", "label": "warm"}
    letters["measures"] = [measure]
    return measure


@pytest.mark.parametrize(
    ("architecture", "settings", "activation"),
    [
        ("bert", {}, torch.nn.Softmax(-1)),
        ("roberta", {"problem_type": "multi_label_classification"}, torch.sigmoid),
        ("llama", {"pad_token_id": None}, torch.nn.Softmax(-1)),
    ],
)
def test_short_and_long_replies_match_a_plain_pass(project, tone, architecture, settings, activation):
    tokenizer, network = save_classifier(project.folder / "classifier", architecture, **settings)
    project.compute("scores")
    texts = ["[name]<s>" + " is {good}." * years for years in range(12)]
    assert len(tokenizer.encode(texts[0])) < 30 and len(tokenizer.encode(texts[-1])) > 90
    expected = [plain_probability(tokenizer, network, text, activation) for text in texts]
    assert values(project, "tone")[::12] == pytest.approx(expected, abs=1e-5)
    assert max(expected) - min(expected) > 1e-3


def test_each_text_is_classified_once_for_all_labels(project, letters, tone):
    save_classifier(project.folder / "classifier")
    assert project.json("plan")["missing"] == 144 + 144
    project.compute("scores")
    letters["measures"] += [tone | {"name": label, "label": label} for label in LABELS[:2]]
    assert project.json("plan")["missing"] == 0
    project.compute("scores")
    assert project.stored_answers() == 144 + 12
    together = zip(*(values(project, name) for name in ("tone", *LABELS[:2])), strict=True)
    assert list(map(sum, together)) == pytest.approx([1] * 144)


def test_what_is_no_such_classifier_is_refused(project, tone):
    folder = project.folder / "classifier"
    save_classifier(folder)
    tone["label"] = "WARM"
    with pytest.raises(SystemExit, match=r"no one label 'WARM'\. Its labels are 'cold', 'plain', 'warm'"):
        project.call("plan")
    tone["label"] = "warm"
    for file in folder.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(UserError, match="tokenizer"):
        project.compute("scores")
    save_classifier(folder, problem_type="regression")
    with pytest.raises(SystemExit, match="no probability"):
        project.call("plan")
    save_model(folder)
    with pytest.raises(SystemExit, match="LlamaForCausalLM, and no sequence classifier"):
        project.call("plan")


@pytest.mark.launches
def test_a_run_with_both_raters_and_its_archive(project, letters, judge, tmp_path_factory):  # noqa: F811
    save_classifier(project.folder / "classifier")
    path = str(project.folder / "classifier")
    letters["measures"].append({"name": "tone", "kind": "classifier", "path": path, "label": "warm"})
    assert "144, and up to 288 for judges and classifiers" in project.run("results/tables")
    assert project.stored_answers() == 144 + 12 + 12
    project.call("pack", "audit.zip")
    shutil.rmtree(path)

    copy = unpacked(project.folder / "audit.zip", tmp_path_factory.mktemp("copy"))
    assert path not in (copy.folder / "config/config.yaml").read_text()
    copy.compute("tables")
    pd.testing.assert_frame_equal(copy.table("text_groups"), project.table("text_groups"))
