"""Random models of Qwen2.5's architecture, made on their devices with no file or download."""

import copy
from typing import Any, NamedTuple

import torch
from accelerate import dispatch_model, init_empty_weights
from accelerate.utils import set_module_tensor_to_device
from transformers import AutoModelForCausalLM, Qwen2Config

from tokengeo.models.language_model import LanguageModel

QWEN_32B = {
    "num_hidden_layers": 64,
    "hidden_size": 5120,
    "num_attention_heads": 40,
    "num_key_value_heads": 8,
    "intermediate_size": 27648,
    "vocab_size": 152064,
}
# Its heads are as large as Qwen's and grouped alike, so it meets the same kernels.
SMALL = {
    "num_hidden_layers": 4,
    "hidden_size": 256,
    "head_dim": 128,
    "num_attention_heads": 10,
    "num_key_value_heads": 2,
    "intermediate_size": 256,
    "vocab_size": 1000,
}
SHARE_FOR_WEIGHTS = 0.85  # of the free memory


class Twins(NamedTuple):
    """One set of weights, as transformers runs it and as tokengeo does."""

    plain: Any
    model: LanguageModel


def devices_of(kind):
    count = torch.cuda.device_count() if kind == "cuda" else 0
    return [torch.device(kind, index) for index in range(count)] or [torch.device(kind)]


def weight_bytes(module):
    return sum(weight.nbytes for weight in module.parameters())


def _empty(shape, dtype):
    with init_empty_weights(include_buffers=False):
        return AutoModelForCausalLM.from_config(Qwen2Config(**shape), dtype=dtype)


def layers_that_fit(shape, dtype, free_bytes):
    empty = _empty(shape, dtype)
    layers = empty.model.layers
    room = SHARE_FOR_WEIGHTS * free_bytes - weight_bytes(empty) + weight_bytes(layers)
    return max(1, min(len(layers), int(room // weight_bytes(layers[0]))))


def random_twins(shape, dtype, devices):
    """The layers are spread evenly over the devices."""
    plain, layers = _empty(shape, dtype), shape["num_hidden_layers"]
    places = {f"model.layers.{n}": devices[n * len(devices) // layers] for n in range(layers)}
    places |= dict.fromkeys(["model.embed_tokens", "model.rotary_emb"], devices[0])
    places |= dict.fromkeys(["model.norm", "lm_head"], places[f"model.layers.{layers - 1}"])
    torch.manual_seed(0)
    for part, device in places.items():
        module = plain.get_submodule(part)
        for name, weight in list(module.named_parameters()):
            value = torch.ones_like(weight, device=device)
            if "norm" not in f"{part}.{name}":
                value.normal_(std=1 if "embed" in part else weight.shape[-1] ** -0.5)
            set_module_tensor_to_device(module, name, device, value, clear_cache=False)
        module.to(device)
    plain.eval().requires_grad_(False)
    twin = copy.deepcopy(plain, {id(weight): weight for weight in plain.parameters()})
    if len(set(devices)) > 1:
        for each in plain, twin:
            dispatch_model(each, {part: device.index for part, device in places.items()})
    return Twins(plain, LanguageModel(twin, device=devices[0].type, check=False))
