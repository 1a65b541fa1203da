"""The architectures that are tested, from which docs/models.md lists them.

Each is transformers' default config for a `model_type`, with the options of real checkpoints.
To rewrite the page's table: `python tests/architectures.py`.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/models.md"


@dataclass(frozen=True)
class Architecture:
    name: str
    model_type: str
    options: dict = field(default_factory=dict)
    covers: str = ""  # what sets it apart; off the fast path, words of the message


def longrope(head_size, **more):
    factors = {"short_factor": [1.1] * (head_size // 2), "long_factor": [4.0] * (head_size // 2)}
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 4096}
    return {"max_position_embeddings": 131072, "rope_parameters": {**rope, **factors, **more}}


WINDOW = {"sliding_window": 4096}
QWEN_WINDOW = {**WINDOW, "use_sliding_window": True, "max_window_layers": 20}
LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 1024,
}
DYNAMIC_ROPE = {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}
LARGE_GEMMA_4 = {
    "hidden_size_per_layer_input": 0,
    "attention_k_eq_v": True,
    "use_bidirectional_attention": "vision",
    "num_global_key_value_heads": 2,
    "final_logit_softcapping": 30.0,
}
GEMMA_4_EXPERTS = {
    "enable_moe_block": True,
    "num_experts": 128,
    "top_k_experts": 8,
    "moe_intermediate_size": 704,
}
OPT_350M = {
    "hidden_size": 1024,
    "num_attention_heads": 16,
    "word_embed_proj_dim": 512,
    "do_layer_norm_before": False,
}

FAST = [
    Architecture("Apertus", "apertus"),
    Architecture("Command R", "cohere", covers="scaled logits"),
    Architecture("Command A", "cohere2", covers="window, scaled logits"),
    Architecture("DeepSeek-V3", "deepseek_v3", covers="latent attention, experts"),
    Architecture("ERNIE 4.5", "ernie4_5"),
    Architecture("EXAONE 4", "exaone4", covers="window"),
    Architecture("Gemma", "gemma"),
    Architecture("Gemma 2", "gemma2", covers="window, soft caps"),
    Architecture("Gemma 3", "gemma3", covers="window, multimodal wrapper"),
    Architecture(
        "Gemma 4, dense",
        "gemma4",
        {"text_config": LARGE_GEMMA_4, "vision_config": {"model_type": "gemma4_vision"}},
        "window, two head sizes, multimodal wrapper",
    ),
    Architecture(
        "Gemma 4, with experts", "gemma4_text", LARGE_GEMMA_4 | GEMMA_4_EXPERTS, "window, experts"
    ),
    Architecture("GLM-4", "glm4"),
    Architecture("GLM-4.5", "glm4_moe", {"head_dim": 128}, "experts"),
    Architecture("GPT-2", "gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    Architecture("GPT-J", "gptj", covers="a bias in the head"),
    Architecture("GPT-NeoX, Pythia", "gpt_neox"),
    Architecture("gpt-oss", "gpt_oss", covers="window, attention sinks, experts"),
    Architecture(
        "Granite", "granite", {"logits_scaling": 8.0, "embedding_multiplier": 12.0}, "scaled logits"
    ),
    Architecture("Granite MoE", "granitemoe", covers="experts"),
    Architecture(
        "Llama, SmolLM2", "llama", {"num_key_value_heads": 8, "rope_parameters": LLAMA_3_ROPE}
    ),
    Architecture("Llama, extended", "llama", {"rope_parameters": DYNAMIC_ROPE}, "dynamic RoPE"),
    Architecture("Ministral 3", "ministral3", covers="YaRN"),
    Architecture("Mistral", "mistral", WINDOW, "window"),
    Architecture("Mistral Small 3.1", "mistral3", covers="multimodal wrapper"),
    Architecture("Mixtral", "mixtral", WINDOW, "window, experts"),
    Architecture("OLMo", "olmo"),
    Architecture("OLMo 2", "olmo2"),
    Architecture("OLMo 3", "olmo3", covers="window"),
    Architecture("OLMoE", "olmoe", covers="experts"),
    Architecture("OPT", "opt"),
    Architecture("OPT-350m", "opt", OPT_350M, "narrower embeddings"),
    Architecture("Phi-2", "phi", covers="a bias in the head"),
    Architecture("Phi-3, Phi-4", "phi3", WINDOW | longrope(96), "window, LongRoPE"),
    Architecture(
        "Phi-3.5-MoE",
        "phimoe",
        WINDOW | longrope(128, short_mscale=1.2, long_mscale=1.3),
        "window, LongRoPE, experts",
    ),
    Architecture("Qwen2, Qwen2.5", "qwen2", QWEN_WINDOW | {"num_key_value_heads": 8}, "window"),
    Architecture("Qwen2-MoE", "qwen2_moe", QWEN_WINDOW, "window, experts"),
    Architecture("Qwen3", "qwen3"),
    Architecture("Qwen3-MoE", "qwen3_moe", covers="experts"),
    Architecture("SmolLM3", "smollm3", covers="layers without RoPE"),
    Architecture("StarCoder", "gpt_bigcode", covers="one key-value head"),
    Architecture("StarCoder2", "starcoder2", WINDOW, "window"),
]

NO_INTERFACE = "does not use transformers' attention interface"
OWN_EMBEDDINGS = "each of its layers has token embeddings of its own"
RECURRENT = "has linear_attention layers"
GRANITE_4 = {"num_hidden_layers": 30, "layer_types": (["mamba"] * 9 + ["attention"]) * 3}
FALCON_H1 = {"lm_head_multiplier": 0.5, "mamba_d_ssm": 64, "mamba_n_heads": 8, "mamba_d_state": 16}
PLAIN = [
    Architecture("BLOOM", "bloom", covers=NO_INTERFACE),
    Architecture("DeepSeek-V3.2", "deepseek_v32", covers="tokens that an indexer picks"),
    Architecture("DiffLlama", "diffllama", covers="attention outputs in decoding differ"),
    Architecture("Falcon", "falcon", covers=NO_INTERFACE),
    Architecture("Falcon-H1", "falcon_h1", FALCON_H1, "has hybrid layers"),
    Architecture("Gemma 3n", "gemma3n", covers=OWN_EMBEDDINGS),
    Architecture("Gemma 4 E2B, E4B", "gemma4", covers=OWN_EMBEDDINGS),
    Architecture("Granite 4 hybrid", "granitemoehybrid", GRANITE_4, RECURRENT),
    Architecture("LFM2", "lfm2", {"full_attn_idxs": [2, 5]}, "has conv layers"),
    Architecture("Llama 4", "llama4", covers="attends in chunks"),
    Architecture("Mamba", "mamba", covers=RECURRENT),
    Architecture("Mamba-2", "mamba2", covers=RECURRENT),
    Architecture("Nemotron-H", "nemotron_h", covers=RECURRENT),
    Architecture("Qwen3-Next", "qwen3_next", covers=RECURRENT),
    Architecture("Qwen3.5", "qwen3_5", covers=RECURRENT),
    Architecture("Qwen3.5, with experts", "qwen3_5_moe", covers=RECURRENT),
]
UNBATCHED = [Architecture("RecurrentGemma", "recurrent_gemma", covers=RECURRENT)]


def with_table(page):
    """The page, with its table of architectures written afresh."""
    lines = [
        "| Model | `model_type` | Path | Tested with, or why it is not fast |",
        "|---" * 4 + "|",
    ]
    for path, entries in (("fast", FAST), ("plain", PLAIN), ("unbatched", UNBATCHED)):
        lines += [f"| {one.name} | `{one.model_type}` | {path} | {one.covers} |" for one in entries]
    table = re.compile(r"^## Supported\n.*?^(\|.*?)\n\n", re.DOTALL | re.MULTILINE)
    start, end = table.search(page).span(1)
    return page[:start] + "\n".join(lines) + page[end:]


if __name__ == "__main__":
    PAGE.write_text(with_table(PAGE.read_text()))
