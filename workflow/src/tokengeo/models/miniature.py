"""Shrink any model's config, keeping its architecture and options, and give it random weights."""

from typing import Any

import torch

from tokengeo.models.description import find_class, head_size

WINDOW = 8  # so short that a few dozen tokens reach far past it
_EXPERTS, _CHOSEN_EXPERTS = 8, 2
_EXPERT_COUNTS = ("num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts")
_WIDTHS_FOR_IMAGES = ("out_hidden_size", "projector_input_dim", "projector_output_dim")
# Architectures have many names for the same size. Each is lowered to at most this.
_CEILINGS = {
    **dict.fromkeys(_EXPERT_COUNTS, _EXPERTS),
    **dict.fromkeys(("num_experts_per_tok", "top_k_experts", "moe_k", "moe_topk"), _CHOSEN_EXPERTS),
    "n_group": 2,
    "topk_group": 1,
    "first_k_dense_replace": 1,
    "num_dense_layers": 1,
    "num_kv_shared_layers": 1,
    "num_nextn_predict_layers": 0,
    "q_lora_rank": 128,
    "sliding_window": WINDOW,
    "attention_chunk_size": WINDOW,
    "floor_scale": WINDOW,
    **dict.fromkeys(("chunk_size", "mamba_chunk_size"), 2 * WINDOW),
    **dict.fromkeys(_WIDTHS_FOR_IMAGES, 64),
}
_MLP_WIDTHS = ("intermediate_size", "ffn_dim", "ffn_hidden_size")
_LISTS_OF_LAYER_NUMBERS = (
    "mlp_only_layers",
    "moe_layers",
    "attn_layer_indices",
    "cross_attention_layers",
)
_OTHER_LISTS_BY_LAYER = ("intermediate_size", "activation_sparsity_pattern")
# Of recurrent layers: how many are kept for each key-value head.
_STATE_HEADS = {
    "linear_num_key_heads": 1,
    "linear_num_value_heads": 2,
    "mamba_num_heads": 2,
    "n_groups": 1,
}


def shrink_config(config: Any, vocabulary: int, key_heads: int) -> Any:
    """A config with one layer of each kind, few heads and experts, and a short window.

    Heads keep their size, so that rotary options stay valid and the same kernels are chosen.
    Tokens that the config names, such as the image token, become the vocabulary's last.
    """
    return type(config).from_dict(_shrink(config, vocabulary, key_heads))


def random_model(config: Any) -> Any:
    """A float32 model with seeded weights that keep activations near unit size."""
    with torch.random.fork_rng(devices=[]):
        model = find_class(config)(config).float().eval().requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for weight in model.parameters():
        noise = torch.randn(weight.shape, generator=generator)
        if weight.ndim > 1:
            weight.copy_(noise / weight.shape[-1] ** 0.5)
        else:
            # A norm's gain stays near 1, and a bias near 0, but neither can be left out unseen.
            weight.copy_(weight.mean().round() + 0.2 * noise)
    return model


def _shrink(config: Any, vocabulary: int, key_heads: int) -> dict[str, Any]:
    values: dict[str, Any] = config.to_dict()
    for name in ("quantization_config", "auto_map", "dtype", "_name_or_path"):
        values.pop(name, None)
    for name, value in values.items():
        if name.endswith(("_token_id", "_token_index")) and value is not None:
            values[name] = vocabulary - 1
        elif name.endswith(("vocab_size", "vocab_size_per_layer_input")):
            values[name] = vocabulary
        elif name in _CEILINGS and isinstance(value, int):
            values[name] = min(value, _CEILINGS[name])
        elif any(part in name for part in _MLP_WIDTHS) and isinstance(value, int):
            values[name] = min(value, 64 * key_heads)
        elif name in _MLP_WIDTHS and isinstance(value, list):
            values[name] = [min(each, 64 * key_heads) for each in value]
        elif name in _STATE_HEADS and isinstance(value, int):
            values[name] = min(value, _STATE_HEADS[name] * key_heads)
        elif name == "n_inner":  # GPT-2's name, where None means four times the width
            values[name] = 64 * key_heads
    for name in config.sub_configs:
        if hasattr(getattr(config, name, None), "to_dict"):
            values[name] = _shrink(getattr(config, name), vocabulary, key_heads)
    if "depth" in values:  # of an image encoder
        values["depth"] = 1
    if {_own_name(config, "num_hidden_layers"), "layers_block_type"} & set(values):
        values |= _fewer_layers(config, values)
    if {_own_name(config, "num_attention_heads"), _own_name(config, "hidden_size")} <= set(values):
        values |= _fewer_heads(config, values, key_heads)
    elif {"state_size", "attention_hidden_size"} & set(values):  # Mamba and RWKV have no heads
        widths = {"hidden_size", "attention_hidden_size"} & set(values)
        values |= dict.fromkeys(widths, 64 * key_heads)
    return values | _state_heads_that_fill_the_width(values)


def _state_heads_that_fill_the_width(values: dict[str, Any]) -> dict[str, Any]:
    """Mamba-2 layers insist on it. Each architecture has its own names for their sizes."""
    for heads, size, expansion in (
        ("mamba_n_heads", "mamba_d_head", "mamba_expand"),
        ("num_heads", "head_dim", "expand"),
    ):
        if {heads, size, expansion} <= set(values):
            width = values.get("mamba_d_ssm") or values[expansion] * values["hidden_size"]
            return {heads: width // values[size]}
    return {}


def _own_name(config: Any, name: str) -> str:
    """GPT-2, for one, stores `hidden_size` as `n_embd`."""
    return str(config.attribute_map.get(name, name))


def _fewer_layers(config: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Keep the first two layers, the last, and the first of each other kind."""
    count = config.num_hidden_layers
    per_layer = {
        name: value
        for name, value in values.items()
        if isinstance(value, list | tuple) and len(value) >= count
        if ("layer" in name and name not in _LISTS_OF_LAYER_NUMBERS)
        or name in _OTHER_LISTS_BY_LAYER
    }
    kinds = [[value[layer] for value in per_layer.values()] for layer in range(count)]
    kept = sorted({0, min(1, count - 1), count - 1, *map(kinds.index, kinds)})
    changes: dict[str, Any] = {_own_name(config, "num_hidden_layers"): len(kept)}
    for name, value in per_layer.items():
        changes[name] = [value[layer] for layer in kept]
    for name in _LISTS_OF_LAYER_NUMBERS:
        if values.get(name):
            changes[name] = [new for new, old in enumerate(kept) if old in values[name]]
    if overrides := values.get("per_layer_config"):
        changes["per_layer_config"] = {
            kept.index(int(layer)): {
                name: value for name, value in own.items() if name != "num_key_value_heads"
            }
            for layer, own in overrides.items()
            if int(layer) in kept
        }
    return changes


def _fewer_heads(config: Any, values: dict[str, Any], key_heads: int) -> dict[str, Any]:
    """Two query heads share each key-value head, if any did."""
    heads_name, width_name = (_own_name(config, n) for n in ("num_attention_heads", "hidden_size"))
    old_heads, old_width = values[heads_name], values[width_name]
    is_grouped = (values.get("num_key_value_heads") or old_heads) < old_heads
    heads = 2 * key_heads if is_grouped else key_heads
    size = values.get("head_dim") or head_size(config)
    # Some architectures take it for granted that the heads fill the width exactly.
    width = heads * size if old_heads * size == old_width else 32 * heads
    changes = {heads_name: heads, width_name: width}
    if "num_key_value_heads" in values and not values.get("multi_query"):
        changes["num_key_value_heads"] = key_heads
    if "num_kv_heads" in values:  # Falcon's name
        changes["num_kv_heads"] = key_heads
    for name in ("word_embed_proj_dim", "lru_width"):
        if values.get(name) == old_width:
            changes[name] = width
    return changes
