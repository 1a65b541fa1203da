"""Many sequences in one pass, with every shared prefix computed once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from tokengeo.models.attention import Heads

ROOT = -1
# A CPU pays for the scores that a mask hides, and a GPU for each further product.
NODES_PER_BLOCK = {"cpu": 128}


class _Block(NamedTuple):
    """Neighbouring nodes, which between them see little of a tree with many branches."""

    nodes: slice
    seen: Tensor  # the nodes that any of them sees
    mask: Tensor  # which of those each one sees


class PrefixTree:
    """Nodes are tokens. Each sees its ancestors and sits at its depth."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._parents: list[int] = []
        self._nodes: dict[tuple[int, int], int] = {}  # by parent and token
        self._blocks: dict[tuple[torch.device, int | None], list[_Block]] = {}

    def add(self, tokens: Sequence[int], parent: int = ROOT) -> list[int]:
        """Add a path below `parent`, and return the node of each of its tokens."""
        path = []
        for token in tokens:
            if (parent, token) not in self._nodes:
                self._nodes[parent, token] = len(self.tokens)
                self.tokens.append(token)
                self._parents.append(parent)
                self.positions.append(0 if parent == ROOT else self.positions[parent] + 1)
            parent = self._nodes[parent, token]
            path.append(parent)
        self._blocks.clear()
        return path

    @property
    def leaves(self) -> list[int]:
        """The nodes at which a path ends."""
        return sorted(set(range(len(self.tokens))) - set(self._parents))

    def path_to(self, node: int) -> list[int]:
        """The node's ancestors, from the first token on, and the node."""
        path = []
        while node != ROOT:
            path.append(node)
            node = self._parents[node]
        return path[::-1]

    def attend(self, heads: Heads) -> Tensor:
        """Attention in which each token sees only itself and its ancestors."""
        kind = heads.query.device, heads.window
        if kind not in self._blocks:
            self._blocks[kind] = list(self._split(*kind))
        return torch.cat([_attend(heads, block) for block in self._blocks[kind]])

    def _split(self, device: torch.device, window: int | None) -> Iterator[_Block]:
        count = len(self.tokens)
        sees = np.eye(count, dtype=bool)
        for node, parent in enumerate(self._parents):
            if parent != ROOT:
                sees[node] |= sees[parent]
        if window:
            sees &= np.subtract.outer(self.positions, self.positions) < window
        size = NODES_PER_BLOCK.get(device.type, count)
        for start in range(0, count, size):
            nodes = slice(start, start + size)
            seen = np.flatnonzero(sees[nodes].any(axis=0))
            mask = sees[nodes].take(seen, axis=1)
            yield _Block(nodes, *(torch.from_numpy(each).to(device) for each in (seen, mask)))


def _attend(heads: Heads, block: _Block) -> Tensor:
    query = heads.query[:, block.nodes].to(heads.value.dtype)
    key, value = (
        each.index_select(1, block.seen).to(query.dtype).repeat_interleave(heads.group_size, 0)
        for each in (heads.key, heads.value)
    )
    if heads.softcap or heads.sinks is not None:  # the fused kernel has neither
        scores = heads.capped(query.float() @ key.float().mT * heads.scale)
        scores.masked_fill_(~block.mask, -torch.inf)
        output = (scores.softmax(-1) @ value.float()).transpose(0, 1)
        return heads.with_sinks(output, scores.logsumexp(-1, keepdim=True).transpose(0, 1))
    batch = query[None], key[None], value[None]
    return scaled_dot_product_attention(*batch, block.mask, scale=heads.scale)[0].transpose(0, 1)
