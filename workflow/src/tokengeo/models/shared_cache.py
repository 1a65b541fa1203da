"""A key-value cache in which many rows continue a few prefixes, each stored once."""

from dataclasses import dataclass

import torch
from torch import Tensor

from tokengeo.models.attention import Heads
from tokengeo.models.prefix_tree import PrefixTree


class SharedCache:
    """Per layer, `prefixes` and `rows` are [key or value, which, key head, token, size].

    It is float32 at every precision, because attention scores need that range.
    """

    def __init__(self, prefixes: int, prefix_room: int, rows: int, row_room: int) -> None:
        self._prefix_size, self._row_size = (prefixes, prefix_room), (rows, row_room)
        self._prefixes: dict[int, Tensor] = {}
        self._rows: dict[int, Tensor] = {}

    def prefixes(self, heads: Heads) -> Tensor:
        return _of_layer(self._prefixes, heads, *self._prefix_size)

    def rows(self, heads: Heads) -> Tensor:
        return _of_layer(self._rows, heads, *self._row_size)

    def restart_rows(self, count: int) -> None:
        self._rows.clear()
        self._row_size = count, self._row_size[1]

    def move_row(self, source: int, target: int, length: int) -> None:
        for rows in self._rows.values():
            rows[:, target, :, :length] = rows[:, source, :, :length]

    def extend_prefix(self, prefix: int, start: int, row: int, length: int) -> None:
        for layer, rows in self._rows.items():
            self._prefixes[layer][:, prefix, :, start : start + length] = rows[:, row, :, :length]


def _of_layer(layers: dict[int, Tensor], heads: Heads, count: int, room: int) -> Tensor:
    """Made on first use, on the layer's own device."""
    if heads.layer not in layers:
        key_heads, _, size = heads.key.shape
        layers[heads.layer] = torch.zeros(2, count, key_heads, room, size, device=heads.key.device)
    return layers[heads.layer]


@dataclass(frozen=True)
class Prefill:
    """Run one prefix and keep its keys and values."""

    cache: SharedCache
    prefix: int
    tree: PrefixTree

    def attend(self, heads: Heads) -> Tensor:
        stored = self.cache.prefixes(heads)[:, self.prefix, :, : heads.key.shape[1]]
        stored[0], stored[1] = heads.key, heads.value
        return self.tree.attend(heads)


class Step:
    """One new token for each of the first rows of the cache.

    A row sees the first `shared` tokens of its prefix, then its `own` earlier tokens. Rows of
    one prefix are laid side by side in a grid, so that one product serves them all.
    """

    def __init__(self, cache: SharedCache, prefix: list[int], shared: list[int], own: list[int]):
        self._cache = cache
        self._prefixes = slice(min(prefix), max(prefix) + 1)
        self._shared_length, self._own_length = max(shared), max(own) + 1
        counts = [0] * (self._prefixes.stop - self._prefixes.start)
        line, column = [p - self._prefixes.start for p in prefix], []
        for index in line:
            column.append(counts[index])
            counts[index] += 1
        self._grid = len(counts), max(counts)
        self._indices = torch.tensor([range(len(prefix)), line, column, shared, own])
        self._prepared: dict[tuple[torch.device, int | None], tuple[Tensor, ...]] = {}

    def _prepare(self, device: torch.device, window: int | None) -> tuple[Tensor, ...]:
        if (device, window) not in self._prepared:
            row, line, column, shared, own = self._indices.to(device)
            in_prefix = torch.arange(self._shared_length, device=device)
            in_row = torch.arange(self._own_length, device=device)
            hidden = torch.cat([in_prefix >= shared[:, None], in_row > own[:, None]], dim=1)
            if window:
                age = torch.cat([(shared + own)[:, None] - in_prefix, own[:, None] - in_row], dim=1)
                hidden |= age >= window
            bias = torch.where(hidden, -torch.inf, 0.0)[:, None, None]
            self._prepared[device, window] = row, line, column, own, bias
        return self._prepared[device, window]

    def attend(self, heads: Heads) -> Tensor:
        row, line, column, own, bias = self._prepare(heads.query.device, heads.window)
        prefixes, rows = self._cache.prefixes(heads), self._cache.rows(heads)
        key_heads, count, size = heads.key.shape
        rows[0][row, :, own] = heads.key.transpose(0, 1).float()
        rows[1][row, :, own] = heads.value.transpose(0, 1).float()
        shared_keys, shared_values = prefixes[:, self._prefixes, :, : self._shared_length]
        own_keys, own_values = rows[:, :count, :, : self._own_length]
        query = (heads.query.transpose(0, 1).float() * heads.scale).reshape(
            count, key_heads, -1, size
        )
        lines, columns = self._grid

        def times_prefix(left: Tensor, right: Tensor) -> Tensor:
            grid = left.new_zeros(lines, key_heads, columns, *left.shape[2:])
            grid[line, :, column] = left
            product: Tensor = grid.flatten(2, 3) @ right
            return torch.unflatten(product, 2, (columns, -1))[line, :, column]

        scores = torch.cat([times_prefix(query, shared_keys.mT), query @ own_keys.mT], dim=-1)
        weights = heads.capped(scores).add_(bias).softmax(-1)
        on_prefix, on_own = weights.split([self._shared_length, self._own_length], dim=-1)
        mixed: Tensor = times_prefix(on_prefix, shared_values) + on_own @ own_values
        return mixed.flatten(1, 2)
