"""Find a model's blocks, and run each on a known input, so that no error passes to the next."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from jaxtyping import Float
from torch import Tensor, nn

ATTENTION, RESIDUAL = "attention outputs", "activations"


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


@contextmanager
def recording(
    blocks: nn.ModuleList, places: Sequence[int], passed_on: Mapping[Part, Tensor]
) -> Iterator[Outputs]:
    """What each block and its attention give at these places of one pass.

    A block's output is then replaced by the one in `passed_on`, if that has it.
    """
    found: Outputs = {}
    rows = list(places)

    def record(part: Part, _module: nn.Module, _inputs: Any, output: Any) -> None:
        vectors = (output[0] if isinstance(output, tuple) else output)[0]
        found[part] = vectors[rows].float().cpu()
        if part.what == RESIDUAL and part in passed_on:
            vectors[rows] = passed_on[part].to(vectors)

    with ExitStack() as hooks:
        for number, block in enumerate(blocks, 1):
            named = (module for module in block.modules() if "Attention" in type(module).__name__)
            for what, module in ((ATTENTION, next(named, block)), (RESIDUAL, block)):
                hook = partial(record, Part(what, number))
                hooks.enter_context(module.register_forward_hook(hook))
        yield found
