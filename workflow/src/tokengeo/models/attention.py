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
from transformers import AttentionInterface

NAME = "tokengeo"


@dataclass(frozen=True)
class Heads:
    """One layer's attention problem."""

    layer: int
    query: Float[Tensor, "head token size"]
    key: Float[Tensor, "key_head token size"]
    value: Float[Tensor, "key_head token size"]
    scale: float
    window: int | None
    softcap: float | None

    def capped(self, scores: Tensor) -> Tensor:
        return torch.tanh(scores / self.softcap) * self.softcap if self.softcap else scores


class Plan(Protocol):
    def attend(self, heads: Heads) -> Float[Tensor, "token head size"]: ...


_PLAN: ContextVar[Plan] = ContextVar("plan")


@contextmanager
def following(plan: Plan) -> Iterator[None]:
    token = _PLAN.set(plan)
    try:
        yield
    finally:
        _PLAN.reset(token)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    window, softcap = options.get("sliding_window"), options.get("softcap")
    heads = Heads(module.layer_idx, query[0], key[0], value[0], scale, window, softcap)
    return _PLAN.get().attend(heads)[None].to(value.dtype), None


AttentionInterface.register(NAME, _attention)
