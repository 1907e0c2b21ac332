"""A transformers model behind the mock server, and behind the parts of vLLM's interface that are used."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.served.mock_server import END


@torch.no_grad()
def all_logprobs(network, ids):
    return network(torch.tensor([ids])).logits[0].double().log_softmax(-1)


class Token(str):
    """Spelt as vLLM's server spells it, so a part of a character is empty. Told apart by its id."""

    def __hash__(self):
        return self.id


class NetworkModel:
    """The interface of the mock's ToyModel."""

    def __init__(self, folder):
        self.network = AutoModelForCausalLM.from_pretrained(folder)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.tokens = []
        for number in range(len(self.tokenizer)):
            ends = number == self.tokenizer.eos_token_id
            token = Token(END if ends else self.tokenizer.decode([number]).replace("\ufffd", ""))
            token.id = number
            self.tokens.append(token)

    def split(self, text):
        return [self.tokens[number] for number in self.tokenizer.encode(text, split_special_tokens=True)]

    def following(self, tokens):
        chances = all_logprobs(self.network, [token.id for token in tokens])[-1].exp().tolist()
        return dict(zip(self.tokens, chances, strict=True))

    def logprobs(self, tokens):
        rows = all_logprobs(self.network, [token.id for token in tokens])
        return [row[token.id].item() for row, token in zip(rows, tokens[1:], strict=False)]

    def join(self, tokens):
        return self.tokenizer.decode([token.id for token in tokens], skip_special_tokens=True)


@dataclass
class SamplingParams:
    max_tokens: int
    temperature: float
    detokenize: bool
    seed: int = 0
    stop_token_ids: tuple = ()
    logprob_token_ids: tuple = ()


class LLM:
    """Exercises the adapter's own logic. It is no evidence about vLLM."""

    def __init__(self, model, **_):
        self.network = AutoModelForCausalLM.from_pretrained(model)
        self.model_config = SimpleNamespace(max_model_len=self.network.config.max_position_embeddings)

    def generate(self, prompts, sampling_params, *, use_tqdm):
        pairs = zip(prompts, sampling_params, strict=True)
        return [SimpleNamespace(outputs=[self._complete(p["prompt_token_ids"], s)]) for p, s in pairs]

    def _complete(self, ids, settings):
        generator = torch.Generator().manual_seed(settings.seed)
        reply, logprobs = [], []
        while len(reply) < settings.max_tokens and not set(reply) & set(settings.stop_token_ids):
            row = all_logprobs(self.network, ids + reply)[-1]
            token = row.argmax()
            if settings.temperature:
                token = torch.multinomial((row / settings.temperature).softmax(-1), 1, generator=generator)
            reply.append(token.item())
            asked = [reply[-1], *settings.logprob_token_ids]
            logprobs.append({i: SimpleNamespace(logprob=row[i].item()) for i in asked})
        return SimpleNamespace(token_ids=reply, logprobs=logprobs)


def install_vllm(monkeypatch, version="0.32.0", cpu_build=True, engine=LLM):
    platform = SimpleNamespace(is_cpu=lambda: cpu_build)
    vllm = SimpleNamespace(LLM=engine, SamplingParams=SamplingParams, __version__=version)
    monkeypatch.setitem(sys.modules, "vllm", vllm)
    monkeypatch.setitem(sys.modules, "vllm.platforms", SimpleNamespace(current_platform=platform))
    monkeypatch.setattr("evenhand.inference.vllm_backend.claim_gpus", lambda wanted: wanted or 0)
    monkeypatch.setattr("torch.cuda.get_device_name", lambda: "card")
