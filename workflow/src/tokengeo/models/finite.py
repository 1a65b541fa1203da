"""Stop on NaN and infinity, which would otherwise flow into every result."""

from pathlib import Path

import torch
from torch import Tensor, nn

from tokengeo.errors import UserError

NOT_FINITE = "The model's output is not finite. If its dtype is float16, use bfloat16."


def require_finite_weights(model: nn.Module, folder: Path) -> None:
    """Refuse NaN or infinity in any weight, even one that most prompts would never reach."""
    for name, weight in model.named_parameters():
        if type(weight) is not nn.Parameter or weight.element_size() == 1:
            continue  # quantised
        # The extremes carry any NaN, and need no second tensor of the weight's size.
        if weight.numel() and not torch.stack(weight.detach().aminmax()).isfinite().all():
            advice = ", or overflow float16" if weight.dtype == torch.float16 else ""
            raise UserError(f"The weights in {folder} hold NaN or infinity{advice}: see {name}.")


def require_finite(values: Tensor) -> None:
    """Stop on NaN or infinity in something that a model computed."""
    if not values.isfinite().all():
        raise UserError(NOT_FINITE)
