"""What can be known about a model without loading its weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, GenerationConfig

from tokengeo.errors import UserError


@dataclass(frozen=True)
class Description:
    parameters: int
    layers: int
    width: int
    key_width: int
    context: int | None

    def check_layer(self, layer: int, setting: str) -> None:
        if layer > self.layers:
            raise UserError(f"{setting} is {layer}, and the model has layers 1 to {self.layers}.")

    def check_length(self, tokens: int, what: str, remedy: str) -> None:
        if self.context and tokens > self.context:
            raise UserError(
                f"{what} needs {tokens} tokens, and the model's context is {self.context}. {remedy}"
            )


def read_config(folder: Path) -> Any:
    try:
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"transformers cannot read the model in {folder}: {reason}") from error


def model_class(config: Any) -> Any:
    """The causal language model for a config, or the multimodal wrapper round one."""
    for mapping in (
        transformers.MODEL_FOR_CAUSAL_LM_MAPPING,
        transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    ):
        if type(config) in mapping:
            found: Any = mapping[type(config)]
            if not found._supports_attention_backend:
                raise UserError(
                    f"{found.__name__} is not supported: it does not use transformers' "
                    "attention interface."
                )
            return found
    raise UserError(f"A {config.model_type} model is not a causal language model.")


def describe(folder: Path) -> Description:
    config = read_config(folder)
    text = config.get_text_config()
    with torch.device("meta"):
        parameters = model_class(config)(config).num_parameters()
    heads = text.num_attention_heads
    head_size = getattr(text, "head_dim", None) or text.hidden_size // heads
    return Description(
        parameters=parameters,
        layers=text.num_hidden_layers,
        width=text.hidden_size,
        key_width=head_size * (getattr(text, "num_key_value_heads", None) or heads),
        context=getattr(text, "max_position_embeddings", None),
    )


def stop_tokens(folder: Path) -> frozenset[int]:
    """Every end-of-text id that the model's config or generation config names."""
    configs = [read_config(folder).get_text_config()]
    if (folder / "generation_config.json").is_file():
        configs.append(GenerationConfig.from_pretrained(folder))
    ids = [getattr(config, "eos_token_id", None) for config in configs]
    lists = [[one] if isinstance(one, int) else one or [] for one in ids]
    return frozenset(token for tokens in lists for token in tokens)
