"""Packed, fused and 16-bit products, against plain forward passes in float32."""

import numpy as np
import pytest
import torch

from evenhand.errors import UserError
from evenhand.inference.local import fused, precision, products, shared
from evenhand.inference.local.budget import cpu_budget
from evenhand.inference.local.engine import Engine
from tests.inference.test_engine import STOPS, VOCABULARY, assert_exact, branching_prompts, reference
from tests.models import ARCHITECTURES, RECURRENT, make_network, plain_logprob

SCORED = [prompt._replace(max_tokens=0) for prompt in branching_prompts()]
needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")


def engine_for(network):
    precision.install_products(network)
    return Engine(network, STOPS, cpu_budget(64))


def scores(engine):
    return np.array([result.logprobs for _, result in sorted(engine.run(SCORED))])


def plain_scores(network):
    return np.array([[plain_logprob(network, p.tokens, label) for label in p.choices] for p in SCORED])


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("library", ["default", pytest.param("oneDNN", marks=needs_onednn)])
@pytest.mark.parametrize("architecture", [*fused.FAMILY, "gemma2", "phi3", "cohere"])
def test_float32_products_are_exact(architecture, library, monkeypatch):
    monkeypatch.setattr(precision, "choose_library", lambda _: library)
    engine, prompts = engine_for(make_network(architecture, VOCABULARY)), branching_prompts()
    assert engine.shared.fused == (architecture in fused.FAMILY)
    assert_exact(list(engine.run(prompts)), prompts, reference(architecture))


@needs_onednn
@pytest.mark.parametrize("architecture", ["qwen2", "gemma2"])
def test_a_loaded_model_changes_library_and_stays_exact(architecture, monkeypatch):
    monkeypatch.setattr(products, "choose_library", lambda _, rows: "oneDNN" if rows < 100 else "default")
    engine, prompts = engine_for(make_network(architecture, VOCABULARY)), branching_prompts()
    for rows, library in [(8, "oneDNN"), (1024, "default"), (8, "oneDNN")]:
        products.suit_library(engine.model, rows)
        assert {layer.library for layer in products.products_of(engine.model.base_model)} == {library}
        assert_exact(list(engine.run(prompts)), prompts, reference(architecture))


@needs_onednn
def test_a_layers_own_weights_can_be_packed():
    layer, inputs = torch.nn.Linear(32, 48), torch.randn(5, 32)
    with torch.inference_mode():
        torch.testing.assert_close(
            products.Product(layer.weight, layer.bias, "oneDNN")(inputs), layer(inputs)
        )


def test_without_the_private_calls_the_default_library_runs(monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    network, prompts = make_network("llama", VOCABULARY), branching_prompts()
    precision.install_products(network)
    assert {layer.library for layer in products.products_of(network)} == {"default"}
    assert_exact(list(Engine(network, STOPS, cpu_budget(64)).run(prompts)), prompts, reference("llama"))


def test_a_fused_decoder_that_disagrees_gives_way_to_the_models_own(monkeypatch, caplog):
    monkeypatch.setattr(fused, "_rotate", lambda heads, *_: heads)
    engine, prompts = engine_for(make_network("llama", VOCABULARY)), branching_prompts()
    assert "The fused decoder fails" in caplog.text
    assert engine.longest_shared
    assert_exact(list(engine.run(prompts)), prompts, reference("llama"))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_mixed_is_near_float32_and_its_recheck_is_exact(architecture, monkeypatch):
    monkeypatch.setattr(shared, "attention_dtype", products.products_dtype)  # as on a GPU
    engine = engine_for(make_network(architecture, VOCABULARY).half())
    expected = plain_scores(make_network(architecture, VOCABULARY).half().float())
    assert bool(engine.longest_shared) == (architecture not in RECURRENT)
    assert 0 < rms(scores(engine) - expected) < 0.03
    way, rechecked = engine.recheck(SCORED)
    assert way == "float32"
    assert rechecked == pytest.approx(expected, abs=1e-3)


def test_mixed_rounds_less_than_bfloat16_and_least_with_float16_products():
    def network():  # weights that both types hold exactly, as a checkpoint's are
        return make_network("llama", VOCABULARY).bfloat16()

    expected = plain_scores(network().float())
    whole = rms(scores(Engine(network(), STOPS, cpu_budget(64))) - expected)
    mixed, finest = (rms(scores(engine_for(each)) - expected) for each in (network(), network().half()))
    assert mixed < whole
    assert finest < whole / 5


def test_an_activation_past_float16s_range_is_scaled_into_it():
    def network():
        made = make_network("llama", VOCABULARY)
        mlp = made.model.layers[0].mlp
        for layer, factor in ((mlp.gate_proj, 256), (mlp.up_proj, 256), (mlp.down_proj, 1 / 256)):
            layer.weight.data *= factor
        return made.half()

    engine = engine_for(network())
    assert rms(scores(engine) - plain_scores(network().float())) < 0.03
    assert all(layer.scaled for layer in products.products_of(engine.model.base_model))


def test_what_scaling_cannot_mend_is_an_error():
    network = make_network("llama", VOCABULARY).half()
    network.model.layers[0].mlp.up_proj.weight.data[0] = torch.inf
    with pytest.raises(UserError, match="aren't numbers"):
        scores(engine_for(network))
