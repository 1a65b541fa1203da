"""Find out from a config alone which path computes what transformers computes for that model."""

from typing import Any

import torch

from tokengeo.errors import UserError
from tokengeo.models.blocks import NoResidualStream
from tokengeo.models.comparison import (
    Reference,
    compare,
    compare_plain,
    is_causal,
    record_reference,
)
from tokengeo.models.description import (
    Support,
    architecture_name,
    find_class,
    first_line,
    has_layer_embeddings,
)
from tokengeo.models.language_model import LanguageModel, reference_attention
from tokengeo.models.miniature import random_model, shrink_config
from tokengeo.models.plain_model import PlainModel

VOCABULARY, KEY_HEADS = 256, 2
MOST_PARAMETERS = 100e6  # a config with unfamiliar names for its sizes does not shrink
# "attention" is the name that some configs give to full attention.
_LAYER_TYPES = {"full_attention", "sliding_attention", "attention"}
# Options that, when set, take a model beyond our attention. A short sample need not show it.
_PLAIN_OPTIONS = {
    "attention_chunk_size": "it attends in chunks",
    "attn_temperature_tuning": "it scales attention by a token's place in the batch",
    "cross_attention_layers": "some of its layers attend only to images",
    "index_topk": "it attends only to the tokens that an indexer picks",
}
_FOUND: dict[str, Support] = {}


def check_miniature(config: Any) -> Support:
    """The fastest path on which a small random copy agrees with transformers on every token.

    The copy runs in float32 and far past its window, which the check on loading cannot afford.
    Raises a `UserError` if there is no such path.
    """
    key = config.to_json_string(use_diff=False)
    if key not in _FOUND:
        _FOUND[key] = _find_support(config)
    return _FOUND[key]


def _find_support(config: Any) -> Support:
    name, why = architecture_name(config), _beyond_our_attention(config)
    # An architecture that we have never seen can fail in any way, in transformers' code or ours.
    try:
        model = _miniature(config)
        reference = record_reference(model)
    except NoResidualStream as error:
        raise UserError(f"{name} is not supported: {error}") from error
    except Exception as error:
        why = why or f"no small copy of it could be made to check that on ({first_line(error)})"
        return Support("plain", why, has_miniature=False)
    if not why:
        if not (why := _fault_of_sharing(model, reference)):
            return Support("fast")
        model = _miniature(config)  # the first was taken over
    if not is_causal(PlainModel(model), reference):
        raise UserError(f"{name} is not supported: its tokens see later ones, as an encoder's do.")
    if not _fault_of_plain(PlainModel(model), reference):
        return Support("plain", why)
    if fault := _fault_of_plain(PlainModel(model, copies_states=False), reference):
        raise UserError(f"{name} is not supported: {fault}.")
    return Support("unbatched", why)


def _beyond_our_attention(config: Any) -> str:
    text = config.get_text_config()
    for option, reason in _PLAIN_OPTIONS.items():
        if getattr(text, option, None):
            return reason
    if has_layer_embeddings(config):
        return "each of its layers has token embeddings of its own"
    if others := set(getattr(text, "layer_types", None) or ()) - _LAYER_TYPES:
        return f"it has {min(others)} layers"
    if not find_class(config)._supports_attention_backend:
        return "it does not use transformers' attention interface"
    return ""


def _miniature(config: Any) -> Any:
    small = shrink_config(config, VOCABULARY, KEY_HEADS)
    with torch.device("meta"):
        if find_class(small)(small).num_parameters() > MOST_PARAMETERS:
            raise ValueError("it is still too large")
    model = random_model(small)
    model.set_attn_implementation(reference_attention(small))
    return model


def _fault_of_sharing(model: Any, reference: Reference) -> str:
    try:
        shared = LanguageModel(model, device="cpu", check=False)
        return compare(shared, reference).fault(every_token=True)
    except Exception as error:
        return f"it does not run with our attention ({first_line(error)})"


def _fault_of_plain(model: PlainModel, reference: Reference) -> str:
    try:
        return compare_plain(model, reference).fault(every_token=True)
    except Exception as error:
        return f"it does not decode with a cache ({first_line(error)})"
