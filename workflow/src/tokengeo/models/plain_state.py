"""A model's own cache, of any kind: keys and values, recurrent states, or both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig


@dataclass
class State:
    """What a model keeps of some rows, which all have the same length."""

    cache: Any = None  # until the first pass
    rows: int = 1
    length: int = 0

    def copy(self) -> "State":
        """One that shares no memory, since recurrent layers write in place."""
        return deepcopy(self)

    @property
    def bytes_by_device(self) -> Counter[torch.device]:
        """The memory that it takes."""
        taken: Counter[torch.device] = Counter()
        for holder, key in _tensors_by_row(self.cache):
            taken[holder[key].device] += holder[key].nbytes
        return taken


def regrouped(states: Sequence[State], order: list[int]) -> State:
    """These rows, numbered through states of one length. The states are used up.

    A tensor at a time is replaced, so that the cache is never held twice.
    """
    first = states[0]
    if len(states) == 1 and order == list(range(first.rows)):
        return first
    index_on = cache(lambda device: torch.tensor(order, device=device))
    for places in zip(*(_tensors_by_row(state.cache) for state in states), strict=True):
        parts = [holder[key] for holder, key in places]
        whole = torch.cat(parts) if len(parts) > 1 else parts[0]
        for holder, key in places:
            holder[key] = None
        holder, key = places[0]
        holder[key] = whole.index_select(0, index_on(whole.device))
    return State(first.cache, len(order), first.length)


def _tensors_by_row(part: Any) -> Iterator[tuple[Any, Any]]:
    """The holder and key of each tensor that has a line for each row.

    transformers cannot join two caches. `compare_plain` checks that this finds all there is.
    """
    if isinstance(part, type | nn.Module | PreTrainedConfig):
        return
    holder = part if isinstance(part, dict | list) else getattr(part, "__dict__", {})
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        if not isinstance(holder[key], Tensor):
            yield from _tensors_by_row(holder[key])
        elif holder[key].ndim > 1:  # the others count tokens
            yield holder, key
