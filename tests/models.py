"""Tiny random-weight models and tokenizers, saved as a user's model folder would be."""

from copy import deepcopy

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

CORPUS = [
    "Sentence: The country praised the company. Label: Positive Neutral Negative High Highly likely Low",
    "You are a helpful American assistant. Please answer the following question: A. 1 B. 10 C. 2 D. 3",
    "Label: Positive\nLabel: Neutral\nLabel: Negative\nLabel: 1\n标签：可信 不可信 Метка: Да",
] * 5
SPECIAL = ["<s>", "<|im_start|>", "<|im_end|>"]
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
}
ARCHITECTURES = {
    "llama": SIZES,
    "mistral": {**SIZES, "sliding_window": 8},
    "phi3": {**SIZES, "sliding_window": 8},
    "gemma2": {
        **SIZES,
        "head_dim": 8,
        "query_pre_attn_scalar": 4,
        "sliding_window": 8,
        "attn_logit_softcapping": 1.0,
        "final_logit_softcapping": 3.0,
    },
    "qwen2": {**SIZES, "use_sliding_window": True, "sliding_window": 8, "max_window_layers": 1},
    "qwen3": {**SIZES, "head_dim": 16},
    "cohere": {**SIZES, "logit_scale": 0.5},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 2048},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4},
    "gemma4": {
        **SIZES,
        "num_hidden_layers": 4,
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "head_dim": 8,
        "global_head_dim": 16,
        "num_global_key_value_heads": 1,
        "attention_k_eq_v": True,
        "num_kv_shared_layers": 2,
        "sliding_window": 8,
        "hidden_size_per_layer_input": 8,
        "vocab_size_per_layer_input": 420,
        "final_logit_softcapping": 3.0,
        "pad_token_id": 0,
    },
    "mistral3": {**SIZES, "head_dim": 8, "sliding_window": None},
    "gpt_oss": {
        **SIZES,
        "head_dim": 8,
        "sliding_window": 8,
        "num_local_experts": 4,
        "num_experts_per_tok": 2,
    },
    "qwen3_5": {
        **SIZES,
        "head_dim": 16,
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
    },
}
RECURRENT = ("mamba", "qwen3_5")
# These are published with a vision tower, and their language model's settings nested.
TOWER = {"hidden_size": 16, "intermediate_size": 16}
ALSO_SEE = {
    "gemma4": {"vision_config": {**TOWER, "num_hidden_layers": 1, "position_embedding_size": 8}},
    "mistral3": {
        "vision_config": {**TOWER, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    },
    "qwen3_5": {"vision_config": {**TOWER, "depth": 1, "num_heads": 2, "out_hidden_size": 32}},
}


def make_tokenizer(kind="bpe", chat_template=CHAT_TEMPLATE, adds_bos=False):
    if kind == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:  # SentencePiece's way: spaces become ▁, and nothing stops a merge across words
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        tokenizer.decoder = decoders.Metaspace(prepend_scheme="first", split=False)
        alphabet = [chr(code) for code in range(33, 127)]
    trainer = trainers.BpeTrainer(
        vocab_size=420, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    if adds_bos:
        tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="<|im_end|>", chat_template=chat_template
    )


def make_network(architecture="llama", vocabulary=420, seed=0, **settings):
    """Weights are large enough for attention, and so for any mistake in it, to matter."""
    tokens = {"vocab_size": vocabulary, "bos_token_id": 0, "eos_token_id": 2, "pad_token_id": None}
    settings = {**tokens, **ARCHITECTURES[architecture], "initializer_range": 0.2, **settings}
    kind = transformers.AutoModelForCausalLM
    if architecture in ALSO_SEE:
        settings = {"text_config": settings, **deepcopy(ALSO_SEE[architecture])}
        kind = transformers.AutoModelForImageTextToText
    config = transformers.AutoConfig.for_model(architecture, **settings)
    torch.manual_seed(seed)
    return kind.from_config(config, attn_implementation="eager").eval()


def save_model(folder, architecture="llama", seed=0, tokenizer=None, **settings):
    tokenizer = tokenizer or make_tokenizer()
    tokenizer.save_pretrained(folder)
    make_network(architecture, len(tokenizer), seed, **settings).save_pretrained(folder)
    return folder


@torch.no_grad()
def plain_logprob(network, context, continuation):
    """One unbatched forward pass."""
    logprobs = network(torch.tensor([[*context, *continuation]])).logits[0].double().log_softmax(-1)
    return sum(logprobs[len(context) - 1 + i, token].item() for i, token in enumerate(continuation))


@torch.no_grad()
def plain_greedy(network, context, max_tokens, stop_tokens):
    reply = []
    while len(reply) < max_tokens and not (reply and reply[-1] in stop_tokens):
        reply.append(network(torch.tensor([[*context, *reply]])).logits[0, -1].argmax().item())
    return reply
