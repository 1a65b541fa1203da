"""Attention over tokens that share prefixes.

transformers lets a model's attention be replaced by name. Ours receives all tokens of a pass as
one flat sequence and hands them to the current `Plan`, which knows who may see whom. So no
model family needs code of its own, and a shared prefix is computed and stored once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from jaxtyping import Float
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

NAME = "tokengeo"


@dataclass(frozen=True)
class Heads:
    """What one layer's attention is given. Several query heads may share a key-value head."""

    layer: int
    query: Float[Tensor, "head token key_size"]
    key: Float[Tensor, "key_head token key_size"]
    value: Float[Tensor, "key_head token value_size"]
    scale: float
    window: int | None  # a token sees this many positions, its own included
    softcap: float | None
    sinks: Float[Tensor, " head"] | None

    @property
    def group_size(self) -> int:
        """The number of query heads per key-value head."""
        return len(self.query) // len(self.key)

    def capped(self, scores: Tensor) -> Tensor:
        """Attention scores after the soft cap, if the layer has one."""
        return torch.tanh(scores / self.softcap) * self.softcap if self.softcap else scores

    def with_sinks(
        self, output: Float[Tensor, "token head size"], logsumexp: Float[Tensor, "token head 1"]
    ) -> Float[Tensor, "token head size"]:
        """A sink is one more score in a head's softmax, whose value is zero."""
        if self.sinks is None:
            return output
        # The share left to real tokens: sigmoid(a - b) = e^a / (e^a + e^b).
        return output * (logsumexp - self.sinks.float()[:, None]).sigmoid()


class Plan(Protocol):
    """Decides which tokens each token of a pass attends to."""

    def attend(self, heads: Heads) -> Float[Tensor, "token head size"]: ...


_PLAN: ContextVar[Plan] = ContextVar("plan")


@contextmanager
def following(plan: Plan) -> Iterator[None]:
    """Within this block, every attention layer follows `plan`."""
    token = _PLAN.set(plan)
    try:
        yield
    finally:
        _PLAN.reset(token)


@dataclass(frozen=True)
class _Mask:
    """Travels through the model in place of an attention mask, to tell each layer its window.

    Not every architecture passes its window to the attention function, but all put it in the mask.
    """

    window: int | None


def _mask(local_size: int | None = None, **_: Any) -> _Mask:
    return _Mask(window=local_size)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: _Mask | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    heads = Heads(
        layer=module.layer_idx,
        query=query[0],
        key=key[0],
        value=value[0],
        scale=options.get("scaling") or query.shape[-1] ** -0.5,
        window=attention_mask.window if attention_mask else None,
        softcap=options.get("softcap"),
        sinks=options.get("s_aux"),
    )
    return _PLAN.get().attend(heads)[None].to(value.dtype), None


AttentionInterface.register(NAME, _attention)
AttentionMaskInterface.register(NAME, _mask)
