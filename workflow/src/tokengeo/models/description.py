"""What can be known about a model without loading its weights."""

import importlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, GenerationConfig

from tokengeo.config.schema import ModelPath
from tokengeo.errors import UserError

_LAYERS_WITHOUT_KEYS = {"linear_attention", "conv", "moe", "mlp"}


@dataclass(frozen=True)
class Support:
    """What the check of a model's config finds."""

    path: ModelPath
    why_not_fast: str = ""
    has_miniature: bool = True  # if not, it is checked only when it is loaded


@dataclass(frozen=True)
class Description:
    """A model's sizes, and how it is run."""

    parameters: int
    layers: int
    width: int
    key_width: int  # of one token's keys in one layer; averaged over layers and with its values
    context: int | None
    # A record has these only where they are not the default.
    path: ModelPath = "fast"
    has_layer_embeddings: bool = False

    def record(self) -> dict[str, Any]:
        """What is stored of it."""
        usual = {field.name: field.default for field in fields(self)}
        return {name: value for name, value in asdict(self).items() if value != usual[name]}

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
    except (ArithmeticError, ImportError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"transformers cannot build {architecture_name(config)} from the config in {folder}: "
            f"{first_line(error)}"
        ) from error


def describe(folder: Path) -> Description:
    """Read a model's sizes from its config, and refuse it if we would not compute it rightly."""
    config = read_config(folder)
    architecture = find_class(config)
    skeleton = without_weights(architecture, config, folder)
    text = config.get_text_config()
    return Description(
        parameters=skeleton.num_parameters(),
        layers=text.num_hidden_layers,
        width=text.hidden_size,
        key_width=_mean_key_width(text),
        context=context_length(config),
        path=find_support(config).path,
        has_layer_embeddings=has_layer_embeddings(config),
    )


def find_support(config: Any) -> Support:
    """How the model is run. Raises a `UserError` if it cannot be."""
    # Loaded by name: it builds on this module, and editing a check should rerun no job.
    found: Support = importlib.import_module("tokengeo.models.support").check_miniature(config)
    return found


def slower_path_notice(folder: Path) -> str | None:
    """What the user is told of a model that does not take the fast path."""
    config = read_config(folder)
    support, how = find_support(config), "which is slower"
    if support.path == "fast":
        return None
    if support.path == "unbatched":
        how = "one sequence at a time, which is much slower"
    return (
        f"Note: {architecture_name(config)} cannot share prefixes, since {support.why_not_fast}. "
        f"It runs through stock transformers, {how}."
    )


def read_config(folder: Path) -> Any:
    """The transformers config in a folder. Code that comes with a model is never run."""
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a config's validators share no base class
        raise UserError(
            f"transformers cannot read the model in {folder}: {first_line(error)}"
        ) from error
    if config.model_type == "gemma3n":  # its image encoder needs timm, and text needs neither
        whole, config = config, config.text_config
        for name in ("eos_token_id", "quantization_config"):
            if value := getattr(whole, name, None):
                setattr(config, name, value)
    # A config may name kernels, to be fetched from the Hub.
    config._attn_implementation = config._experts_implementation = None
    return config


def first_line(error: Exception) -> str:
    """A library's error, cut short enough to go inside one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def architecture_name(config: Any) -> str:
    """How messages name an architecture, such as `Qwen2ForCausalLM (qwen2)`."""
    return f"{find_class(config).__name__} ({config.model_type})"


def find_class(config: Any) -> Any:
    """The causal language model for a config, or the multimodal wrapper round one."""
    mappings = (
        transformers.MODEL_FOR_CAUSAL_LM_MAPPING,
        transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    )
    found: list[Any] = [mapping[type(config)] for mapping in mappings if type(config) in mapping]
    if not found:
        raise UserError(f"A {config.model_type} model is not a causal language model.")
    # For Qwen3.5 and Llama 4, the first is built from the text model's config alone.
    is_only_text = found[0].config_class is config.sub_configs.get("text_config")
    return found[-1] if is_only_text else found[0]


def head_size(config: Any) -> int:
    """The size of one attention head."""
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def has_layer_embeddings(config: Any) -> bool:
    """Whether each layer looks a token up in a table of its own, besides the embedding matrix."""
    return bool(getattr(config.get_text_config(), "hidden_size_per_layer_input", None))


def _mean_key_width(text: Any) -> int:
    kinds = getattr(text, "layer_types", None) or [None] * text.num_hidden_layers
    widths = [
        _key_width(layer)
        for layer, kind in zip(text.per_layer_config, kinds, strict=False)
        if kind not in _LAYERS_WITHOUT_KEYS and hasattr(layer, "num_attention_heads")
    ]
    return max(1, sum(widths) // int(text.num_hidden_layers))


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
