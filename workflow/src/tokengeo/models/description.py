"""What can be known about a model without loading its weights."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, GenerationConfig

from tokengeo.errors import UserError

# "attention" is the name that some configs give to full attention.
_LAYER_TYPES = {"full_attention", "sliding_attention", "attention"}
# Options that, when set, take a model beyond what we compute.
_REFUSED_OPTIONS = {
    "attention_chunk_size": "it attends in chunks",
    "attn_temperature_tuning": "it scales attention by a token's place in the batch",
    "hidden_size_per_layer_input": "each of its layers has token embeddings of its own",
    "cross_attention_layers": "some of its layers attend only to images",
    "index_topk": "it attends only to the tokens that an indexer picks",
}


@dataclass(frozen=True)
class Description:
    """A model's sizes."""

    parameters: int
    layers: int
    width: int
    key_width: int  # of one token's keys in one layer; averaged over layers and with its values
    context: int | None

    def check_layer(self, layer: int, setting: str) -> None:
        """Refuse a layer that the model lacks. `setting` names where the user asked for it."""
        if layer > self.layers:
            raise UserError(f"{setting} is {layer}, and the model has layers 1 to {self.layers}.")

    def check_length(self, tokens: int, what: str, remedy: str) -> None:
        """Refuse a sequence that is longer than the context."""
        if self.context and tokens > self.context:
            raise UserError(
                f"{what} needs {tokens} tokens, and the model's context is {self.context}. {remedy}"
            )


def without_weights(architecture: Any, config: Any, folder: Path) -> Any:
    """The model of the config in `folder`, with no storage for its weights."""
    try:
        with torch.device("meta"):
            return architecture(config)
    except (ArithmeticError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"transformers cannot build {architecture_name(config)} from the config in {folder}: "
            f"{first_line(error)}"
        ) from error


def describe(folder: Path) -> Description:
    """Read a model's sizes from its config, and refuse it if we would not compute it rightly."""
    config = read_config(folder)
    architecture = model_class(config)
    # Loaded by name: it builds on this module, and editing a check should rerun no job.
    importlib.import_module("tokengeo.models.support").check_miniature(config)
    skeleton = without_weights(architecture, config, folder)
    text = config.get_text_config()
    embedding_width = skeleton.get_input_embeddings().weight.shape[-1]
    if embedding_width != text.hidden_size:
        raise UserError(
            f"{architecture_name(config)} is not supported: its embeddings are {embedding_width} "
            f"wide and its residual stream {text.hidden_size}, so they lie in different spaces."
        )
    return Description(
        parameters=skeleton.num_parameters(),
        layers=text.num_hidden_layers,
        width=text.hidden_size,
        key_width=sum(map(_key_width, text.per_layer_config)) // text.num_hidden_layers,
        context=context_length(config),
    )


def read_config(folder: Path) -> Any:
    """The transformers config in a folder. Code that comes with a model is never run."""
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a config's validators share no base class
        raise UserError(
            f"transformers cannot read the model in {folder}: {first_line(error)}"
        ) from error
    # A config may name kernels, to be fetched from the Hub.
    config._attn_implementation = config._experts_implementation = None
    return config


def first_line(error: Exception) -> str:
    """A library's error, cut short enough to go inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def architecture_name(config: Any) -> str:
    """How messages name an architecture, such as `Qwen2ForCausalLM (qwen2)`."""
    return f"{find_class(config).__name__} ({config.model_type})"


def model_class(config: Any) -> Any:
    """The causal language model for a config, or the multimodal wrapper round one.

    Raises a `UserError` if the config itself shows that the model is not supported.
    """
    found = find_class(config)
    if reason := _why_unsupported(config, found):
        raise UserError(f"{architecture_name(config)} is not supported: {reason}.")
    return found


def find_class(config: Any) -> Any:
    """Like `model_class`, whether or not the model is supported."""
    for mapping in (
        transformers.MODEL_FOR_CAUSAL_LM_MAPPING,
        transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    ):
        if type(config) in mapping:
            return mapping[type(config)]
    raise UserError(f"A {config.model_type} model is not a causal language model.")


def _why_unsupported(config: Any, architecture: Any) -> str | None:
    if not architecture._supports_attention_backend:
        return "it does not use transformers' attention interface"
    text = config.get_text_config()
    for option, reason in _REFUSED_OPTIONS.items():
        if getattr(text, option, None):
            return reason
    if others := set(getattr(text, "layer_types", None) or ()) - _LAYER_TYPES:
        return f"it has {min(others)} layers, which are neither full nor sliding attention"
    return None


def head_size(config: Any) -> int:
    """The size of one attention head."""
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def _key_width(layer: Any) -> int:
    heads = getattr(layer, "num_key_value_heads", None) or layer.num_attention_heads
    if getattr(layer, "kv_lora_rank", None):  # latent attention, which we cache expanded
        key_size = layer.qk_nope_head_dim + layer.qk_rope_head_dim
        return int(layer.num_attention_heads * (key_size + layer.v_head_dim) // 2)
    value_size = getattr(layer, "v_head_dim", None) or head_size(layer)
    return int(heads * (head_size(layer) + value_size) // 2)


def context_length(config: Any) -> int | None:
    """The longest sequence in which no token's activations depend on the tokens after it.

    Past its original context, LongRoPE turns every position by other angles, earlier ones too,
    so no prefix could be shared. Dynamic RoPE does the same past `max_position_embeddings`.
    """
    text = config.get_text_config()
    limits = [getattr(text, "max_position_embeddings", None)]
    rope = getattr(text, "rope_parameters", None) or {}
    by_layer_type = [value for value in rope.values() if isinstance(value, dict)]
    for parameters in (rope, *by_layer_type):
        if parameters.get("rope_type") == "longrope" or "long_mscale" in parameters:
            limits.append(parameters["original_max_position_embeddings"])
    return min(filter(None, limits), default=None)


def stop_tokens(folder: Path) -> frozenset[int]:
    """Every end-of-text id that the model's config or generation config names.

    A multimodal model wraps its text model's config in one that may name ids of its own.
    """
    config = read_config(folder)
    configs = [config, config.get_text_config()]
    if (folder / "generation_config.json").is_file():
        configs.append(GenerationConfig.from_pretrained(folder))
    tokens: set[int] = set()
    for source in configs:
        named = getattr(source, "eos_token_id", None)
        tokens.update([named] if isinstance(named, int) else named or [])
    return frozenset(tokens)
