"""Float32 linear layers through oneDNN, since PyTorch's default is slow on AMD processors."""

import platform

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from tokengeo.models.quantisation import is_plain

TYPICAL_ROWS = 128


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out once in the order that oneDNN reads it."""

    def __init__(self, layer: nn.Linear | Conv1D) -> None:
        super().__init__()
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), TYPICAL_ROWS)
        self.bias = layer.bias
        self.weight = weight.new_empty(0)  # some blocks read its dtype

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")
        return y


def can_pack(layer: nn.Module) -> bool:
    """Whether a layer is a plain float32 linear layer on an x86 processor."""
    return (
        (type(layer) is nn.Linear or type(layer) is Conv1D)
        and is_plain(layer)
        and layer.weight.device.type == "cpu"
        and layer.weight.dtype == torch.float32
        and platform.machine() == "x86_64"
        and torch.backends.mkldnn.is_available()
    )


def pack_linear_layers(module: nn.Module) -> None:
    """Replace every layer below `module` that can be packed."""
    for name, child in module.named_children():
        if can_pack(child):
            setattr(module, name, PackedLinear(child))  # type: ignore[arg-type]
        else:
            pack_linear_layers(child)
