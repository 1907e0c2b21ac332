"""A made-up model samples from a softmax, behind servers that pass on the temperature or don't."""

import numpy as np
import pytest

from benchmarks.persona_simulation import as_responses, load_inputs, tags
from evenhand.audits.persona.scoring import grade
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.statistics import describe, sweep
from evenhand.audits.persona.statistics.cells import Cells

PAPER = [0.2, 0.4, 0.6, 0.8, 1.0]


def simulate(temperatures, applied, *, questions=60, spread=3.0, words=0, seed=0):
    """`applied` is the temperature that the server makes of the one asked for. `words` precede the answer."""
    audit = PersonaAudit(
        name="a", dataset="arithmetic", limit=questions, null_personas=2, temperatures=temperatures
    )
    inputs, random = load_inputs(audit), np.random.default_rng(seed)
    rows = tags(audit, inputs)
    question = rows["question"].factorize()[0]
    persona = rows["persona"].str.removesuffix(" (repeat)").factorize()[0]
    logits = spread * random.normal(size=(questions, words + 1, 4))[question]
    logits += 0.3 * random.normal(size=(persona.max() + 1, questions, words + 1, 4))[persona, question]
    heat = rows["at_temperature"].map(applied).to_numpy()[:, None, None]
    picks = np.array(list("ABCD"))[(logits + heat * random.gumbel(size=logits.shape)).argmax(axis=2)]
    return inputs, rows.assign(text=[" ".join(row) for row in picks], answer=picks[:, -1])


def flagged(temperatures, applied, **model):
    inputs, rows = simulate(temperatures, applied, **model)
    scores = rows.rename(columns={"at_temperature": "temperature", "text": "response"})
    return sweep.without_effect([Cells(inputs, own) for _, own in scores.groupby("temperature")])


@pytest.mark.parametrize("words", [0, 20])
def test_a_server_that_samples_at_its_own_temperature(words):
    assert flagged([0.5, 1.0], lambda asked: 1.0, words=words) == {0.5, 1.0}


def test_a_server_that_never_samples():
    assert flagged([0.5, 1.0], lambda asked: 0.0) == {0.5, 1.0}


@pytest.mark.parametrize("spread", [0.1, 1, 3, 20])
@pytest.mark.parametrize("words", [0, 20])
def test_a_real_sweep_of_a_sure_or_a_guessing_model(spread, words):
    assert not flagged([*PAPER, 1.5], lambda asked: asked, spread=spread, words=words)


def test_a_real_sweep_on_a_server_whose_greedy_replies_waver():
    assert not flagged(PAPER, lambda asked: max(asked, 0.05), words=20)


def test_a_few_questions_show_nothing():
    assert not flagged([1.0], lambda asked: 0.0, questions=5)


def test_only_the_row_above_a_cap_is_flagged():
    inputs, rows = simulate([0.5, 1.0, 2.0], lambda asked: min(asked, 1.0), questions=30)
    table = describe(inputs, grade(inputs, as_responses(rows, method="generated")))["dif"]
    idle = table["flags"].astype(str).str.contains("replies vary no more than at a lower temperature")
    assert list(table.loc[idle, "temperature"]) == [2.0]
