"""Merge an adapter into its base's weights, which leaves an ordinary transformers model."""

import re
import warnings
from dataclasses import fields
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from peft import PEFT_TYPE_TO_CONFIG_MAPPING, PeftConfig, PeftModel, PeftType, load_peft_weights
from peft.tuners.tuners_utils import BaseTunerLayer
from torch import nn

from tokengeo.errors import UserError
from tokengeo.models.adapters import Adapted, adapter_settings
from tokengeo.models.description import find_class, read_config, without_weights
from tokengeo.models.quantisation import check_can_unpack

LONGEST_REASON = 300  # torch lists every weight that does not fit


def merge(model: Any, adapter: Path) -> Any:
    """`model` is used up. Weights that have no storage are checked for their names and shapes."""
    _check_options(adapter)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            _resize_embeddings(model, embedding_rows(model, adapter))
            adapted = _attach(model, adapter)
            _untie_adapted_embeddings(model)
            merged = adapted.merge_and_unload()
    except (KeyError, RuntimeError, TypeError, UnpicklingError, ValueError) as error:
        reason = " ".join(str(error).split())[:LONGEST_REASON]
        raise UserError(f"The adapter in {adapter} does not fit its base: {reason}") from error
    if merged.get_input_embeddings().weight is not merged.get_output_embeddings().weight:
        for config in (merged.config, merged.config.get_text_config()):
            config.tie_word_embeddings = False  # or vLLM would drop the head
    return merged


def check_merge(adapted: Adapted) -> None:
    """Refuse an adapter that could not be merged. None of its base's weights are read."""
    config = read_config(adapted.base)
    check_can_unpack(config)
    merge(without_weights(find_class(config), config, adapted.base), adapted.adapter)


def embedding_rows(model: Any, adapter: Path) -> int:
    """The size of the vocabulary. An adapter that changed it holds the whole matrices."""
    matrices = model.get_input_embeddings(), model.get_output_embeddings()
    names = [name.rpartition(".")[2] for name, part in model.named_modules() if part in matrices]
    whole = re.compile(rf"\.({'|'.join(names)})\.(token_adapter\.)?(base_layer\.)?weight$")
    weights = load_peft_weights(str(adapter), device="cpu")
    sizes = (len(weight) for name, weight in weights.items() if whole.search(name))
    return next(sizes, len(matrices[0].weight))


def _attach(model: Any, adapter: Path) -> Any:
    """peft only warns of weights that it leaves out, or leaves as they began."""
    adapted = PeftModel(model, PeftConfig.from_pretrained(str(adapter)))
    renamed = getattr(model, "_checkpoint_conversion_mapping", None)
    loading = adapted.load_adapter(str(adapter), "default", torch_device="cpu", key_mapping=renamed)
    if loading.missing_keys:
        raise ValueError(f"it lacks {min(loading.missing_keys)}.")
    weights = load_peft_weights(str(adapter), device="cpu", key_mapping=renamed)
    used = [weight for name, weight in weights.items() if name not in loading.unexpected_keys]
    for name in sorted(loading.unexpected_keys):
        # With a new vocabulary, peft saves some weights a second time under a name it cannot load.
        if name not in weights or not any(map(weights[name].equal, used)):
            raise ValueError(f"there is no place for {name}.")
    return adapted


def _check_options(adapter: Path) -> None:
    """peft would load the adapter without an option that it does not know."""
    settings = adapter_settings(adapter)
    known = fields(PEFT_TYPE_TO_CONFIG_MAPPING[PeftType(settings["peft_type"])])
    used = {name for name, value in settings.items() if value}
    if unknown := used - {field.name for field in known}:
        raise UserError(
            f"The adapter in {adapter} sets {min(unknown)}, which this version of peft would "
            "ignore. Merge it with the library that trained it."
        )


def _resize_embeddings(model: Any, rows: int) -> None:
    before = len(model.get_input_embeddings().weight)
    if rows != before:
        model.resize_token_embeddings(rows, mean_resizing=False)
        for matrix in (model.get_input_embeddings(), model.get_output_embeddings()):
            matrix.weight[before:] = torch.nan  # so that a row that the adapter lacks is refused


def _untie_adapted_embeddings(model: Any) -> None:
    """Merged into a matrix that both share, a change to one would change the other too."""
    for matrix in (model.get_input_embeddings(), model.get_output_embeddings()):
        for layer in matrix.modules():
            if isinstance(layer, BaseTunerLayer):
                base: Any = layer.get_base_layer()
                base.weight = nn.Parameter(base.weight.clone(), requires_grad=False)
