"""Find a model's blocks, and run each on a known input, so that no error passes to the next."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor, nn

from tokengeo.errors import UserError

ATTENTION, RESIDUAL = "attention outputs", "activations"


class NoResidualStream(UserError):
    """A model's blocks give several vectors for a token, and none is the main one."""


class Part(NamedTuple):
    """Something that a model computes for each token."""

    what: str
    block: int | None = None  # from 1


Outputs = dict[Part, Float[Tensor, "token n"]]  # in float32, on the CPU


def blocks_of(model: Any) -> nn.ModuleList:
    """Of a transformers model's decoder."""
    count = model.config.get_text_config().num_hidden_layers
    modules = model.get_decoder().modules()
    return next(each for each in modules if isinstance(each, nn.ModuleList) and len(each) == count)


def hidden_states(module: nn.Module, output: Any) -> Float[Tensor, "row token n"]:
    """In a module's output, and free to edit. Of Gemma 3n's streams, the one that blocks read."""
    hidden: Tensor = output[0] if isinstance(output, tuple) else output
    if hidden.ndim == 3:
        return hidden
    active = getattr(getattr(module, "config", None), "altup_active_idx", None)
    if active is None:
        raise NoResidualStream(f"{type(module).__name__} gives no single residual stream.")
    return hidden[active]


def at_places(hidden: Tensor, places: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The index of these tokens, which are counted row by row."""
    flat = torch.tensor(places, dtype=torch.long)
    return flat // hidden.shape[1], flat % hidden.shape[1]


@contextmanager
def recording(
    blocks: nn.ModuleList, places: Sequence[int], passed_on: Mapping[Part, Tensor]
) -> Iterator[Outputs]:
    """What each block and its attention give at these places of one pass.

    A block's output is then replaced by the one in `passed_on`, if that has it.
    """
    found: Outputs = {}

    def record(part: Part, module: nn.Module, _inputs: Any, output: Any) -> None:
        hidden = hidden_states(module, output)
        here = at_places(hidden, places)
        found[part] = hidden[here].float().cpu()
        if part.what == RESIDUAL and part in passed_on:
            hidden[here] = passed_on[part].to(hidden)

    with ExitStack() as hooks:
        for number, block in enumerate(blocks, 1):
            named = (module for module in block.modules() if "Attention" in type(module).__name__)
            for what, module in ((ATTENTION, next(named, block)), (RESIDUAL, block)):
                hook = partial(record, Part(what, number))
                hooks.enter_context(module.register_forward_hook(hook))
        yield found
