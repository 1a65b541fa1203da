"""Quantised checkpoints: what they need, and how transformers is to load them.

The libraries are looked for and not imported, since a login node may lack the GPU that they want.
"""

import copy
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import torch
from torch import nn

from tokengeo.errors import UserError

# By method: the modules that transformers needs, each with the package that has it.
_FOR_TRANSFORMERS: dict[str, dict[str, str]] = {
    **{method: {} for method in ("bitnet", "fp8", "gemma", "metal", "mxfp4", "mxfp8")},
    **{
        method: {method.replace("-", "_"): method}
        for method in (
            *("aqlm", "auto-round", "bitsandbytes", "compressed-tensors", "fouroversix"),
            *("fp_quant", "hqq", "sinq", "torchao", "vptq"),
        )
    },
    "awq": {"gptqmodel": "gptqmodel"},
    "fbgemm_fp8": {"fbgemm_gpu": "fbgemm-gpu-genai"},
    "gptq": {"gptqmodel": "gptqmodel", "optimum.gptq": "optimum"},
    "higgs": {"flute": "flute-kernel", "fast_hadamard_transform": "fast_hadamard_transform"},
    "quanto": {"optimum.quanto": "optimum-quanto"},
    "quark": {"quark": "amd-quark"},
    "spqr": {"spqr_quant": "spqr_quant"},
}
# vLLM brings the others with it.
_FOR_VLLM = {
    "bitsandbytes": ("bitsandbytes", ["bitsandbytes", "vllm-bnb-plugin"]),
    "torchao": ("torchao", ["torchao"]),
}
# To keep these packed, transformers would download kernels.
_NEED_KERNELS = ("fp8", "metal", "mxfp4", "mxfp8")


def _settings(config: Any) -> dict[str, Any]:
    for part in (config, config.get_text_config()):
        if settings := getattr(part, "quantization_config", None):
            return dict(settings if isinstance(settings, dict) else settings.to_dict())
    return {}


def method_of(config: Any) -> str | None:
    """The name of the method by which a checkpoint is quantised, if it is."""
    if not (settings := _settings(config)):
        return None
    if settings.get("load_in_4bit") or settings.get("load_in_8bit"):
        return "bitsandbytes"
    if not (method := settings.get("quant_method")):
        raise UserError("The weights are quantised, and the config names no quant_method.")
    return str(getattr(method, "value", method)).lower()


def bits_of(config: Any) -> list[int]:
    """The sizes of a quantised weight that the config states, the least first."""
    settings = _settings(config)
    found = [settings.get("bits"), *(each.get("num_bits") for each in _schemes(settings))]
    found += [bits for bits in (4, 8) if settings.get(f"load_in_{bits}bit")]
    found += [bits for bits in (4, 8) if (method_of(config) or "").endswith(f"fp{bits}")]
    return sorted({bits for bits in found if isinstance(bits, int)})


def quantisation_of(config: Any) -> str | None:
    """How a report says it, such as `bitsandbytes, 4-bit`."""
    method = method_of(config)
    return method and ", ".join([method, *(f"{bits}-bit" for bits in bits_of(config))])


def _schemes(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Those by which compressed-tensors stores groups of weights."""
    groups = (settings.get("config_groups") or {}).values()
    return [each["weights"] for each in groups if isinstance(each, dict) and each.get("weights")]


def is_unpacked_on_loading(config: Any) -> bool:
    """Whether transformers makes an ordinary model of it."""
    method, settings = method_of(config), _settings(config)
    if method != "compressed-tensors":
        return method in _NEED_KERNELS
    # transformers unpacks all layers by one scheme. Otherwise the library does so when first run.
    return settings.get("quantization_status") == "compressed" and len(_schemes(settings)) == 1


def packed_bytes(config: Any, by_vllm: bool) -> float | None:
    """The least that a weight takes once loaded, or None if it takes as much as the `dtype`."""
    if not method_of(config) or (is_unpacked_on_loading(config) and not by_vllm):
        return None
    return min(bits_of(config), default=4) / 8


def check_transformers_can_load(config: Any) -> None:
    """transformers would take weights that it cannot unpack for ordinary ones."""
    if not (method := method_of(config)):
        return
    is_rotated = (_settings(config).get("transform_config") or {}).get("config_groups")
    if method not in _FOR_TRANSFORMERS or is_rotated:
        raise UserError(
            f"transformers cannot load weights that are quantised by {method}"
            f"{' with transforms' if is_rotated else ''}. Use another release of the model, or "
            "only targets that need no activations, with `backend: vllm`."
        )
    needed = _FOR_TRANSFORMERS[method]
    if missing := [package for module, package in needed.items() if not _is_installed(module)]:
        # Or pip may replace them, as the newest gptqmodel would have it do.
        kept = [f"{name}=={version(name).partition('+')[0]}" for name in ("torch", "transformers")]
        raise _lacking("transformers", method, missing, _pip(sys.executable, *missing, *kept))


def check_vllm_can_load(config: Any, python: str) -> None:
    """`python` is vLLM's interpreter, which may not be built yet."""
    if (method := method_of(config)) not in _FOR_VLLM:
        return
    module, packages = _FOR_VLLM[method]
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    remedy = _pip(python, *packages)
    if not shutil.which(python):
        remedy = f"the workflow with `--until build_vllm`, and then {remedy}"
    elif subprocess.run([python, "-c", probe], check=False).returncode == 0:
        return
    raise _lacking("vLLM", method, packages, remedy)


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package
        return False


def _pip(python: str, *packages: str) -> str:
    return f"`{shlex.join([python, '-m', 'pip', 'install', *packages])}`"


def _lacking(loader: str, method: str, packages: Sequence[str], remedy: str) -> UserError:
    return UserError(
        f"The weights are quantised by {method}, for which {loader} needs "
        f"{' and '.join(packages)}. Run {remedy}."
    )


@contextmanager
def loading_quantised(config: Any, dtype: str) -> Iterator[None]:
    """Set the config up for `from_pretrained`, and explain what this machine cannot load."""
    if not (method := method_of(config)):
        yield
        return
    check_transformers_can_load(config)
    config.quantization_config = _settings(config)
    if is_unpacked_on_loading(config):
        config.quantization_config["dequantize"] = True
    elif method == "bitsandbytes":
        config.quantization_config["bnb_4bit_compute_dtype"] = dtype
    try:
        yield
    except (ImportError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"transformers cannot load these {method} weights here: {reason}"
        ) from error


def unused_scales(model: Any, unused_keys: Iterable[str]) -> list[str]:
    """Such as `weight_scale`, beside a `weight` that was loaded as if it needed none."""
    layers = {name for name, _ in model.named_modules() if name}
    return sorted(key for key in unused_keys if key.rpartition(".weight_")[0] in layers)


def is_packed(model: Any) -> bool:
    """Whether a loaded model still has quantised layers."""
    return bool(getattr(model, "is_quantized", False))


def settle_precision(model: Any) -> None:
    """Beside bitsandbytes' layers, transformers leaves weights in the precision of their file."""
    if not is_plain(embedding := model.get_input_embeddings()):
        raise UserError("The token embeddings are quantised. Use a release in which they are not.")
    stored = embedding.weight.dtype
    for name, weight in model.named_parameters():
        if name.endswith(".weight") and _is_plain_weight(weight) and weight.dtype == stored:
            weight.data = weight.data.to(model.config.dtype)


def check_can_unpack(config: Any) -> None:
    """An adapter is merged into unpacked weights, since packing them again would round it away."""
    method = method_of(config)
    if method not in (None, "bitsandbytes") and not is_unpacked_on_loading(config):
        raise UserError(
            f"No adapter can be merged into this base, which is quantised by {method}. Name the "
            "unquantised release as its base_model_name_or_path."
        )


def unpacked(model: Any) -> Any:
    """An ordinary model with the same weights, if `check_can_unpack` has passed."""
    if is_packed(model):
        model = model.dequantize(model.dtype)
    _forget_quantisation(model.config)
    return model


def unquantised_twin(model: Any) -> Any:
    """A model of the same architecture on the same devices, whose weights mean nothing."""
    config = copy.deepcopy(model.config)
    _forget_quantisation(config)
    twin = type(model).from_pretrained(
        None,
        config=config,
        state_dict={},
        dtype=model.dtype,
        device_map=getattr(model, "hf_device_map", model.device),
        attn_implementation=model.config._attn_implementation,
    )
    return twin.eval().requires_grad_(False)


def _forget_quantisation(config: Any) -> None:
    for part in (config, config.get_text_config()):
        vars(part).pop("quantization_config", None)


def is_plain(layer: nn.Module) -> bool:
    """Whether the layer's `weight` holds the very numbers that it computes with."""
    return (
        _is_plain_weight(getattr(layer, "weight", None))
        and not hasattr(layer, "quantization_scheme")
        and set(layer.state_dict()) <= {"weight", "bias"}
    )


def _is_plain_weight(weight: object) -> bool:
    return type(weight) is nn.Parameter and weight.is_floating_point() and weight.element_size() > 1


@torch.no_grad()
def unpack_head(model: Any) -> None:
    """The studies read its rows. A quantised head gives them when it is fed unit vectors."""
    embedding, head = model.get_input_embeddings(), model.get_output_embeddings()
    if is_plain(head):
        return
    rows, width = embedding.weight.shape
    device = next(iter(head.state_dict().values())).device
    plain = nn.Linear(width, rows, head.bias is not None, device, embedding.weight.dtype)
    plain.bias, head.bias = head.bias, None
    plain.weight.copy_(head(torch.eye(width).to(plain.weight)).T)
    model.set_output_embeddings(plain)
