"""A key-value cache in which many rows continue a few prefixes, each stored once."""

from dataclasses import dataclass

import torch
from torch import Tensor

from tokengeo.models.attention import Heads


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

    def copy_prefix(self, source: int, target: int, length: int) -> None:
        for prefixes in self._prefixes.values():
            prefixes[:, target, :, :length] = prefixes[:, source, :, :length]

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
    """Run a prefix's tokens from `start` on, and keep their keys and values."""

    cache: SharedCache
    prefix: int
    start: int

    def attend(self, heads: Heads) -> Tensor:
        key_heads, count, size = heads.key.shape
        stored = self.cache.prefixes(heads)[:, self.prefix, None, :, : self.start + count]
        stored[0, 0, :, self.start :], stored[1, 0, :, self.start :] = heads.key, heads.value
        places = torch.arange(self.start + count, device=stored.device)
        bias = _bias(places[self.start :, None] - places, heads.window)
        query = heads.query.float().reshape(1, key_heads, -1, size)
        mixed, _ = _attend(heads, query, stored, bias.repeat(len(heads.query) // key_heads, 1))
        return mixed.reshape(-1, count, size).transpose(0, 1).contiguous()


class Step:
    """One new token for each of the first rows of the cache.

    A row sees the first `shared` tokens of its prefix, then its `own` earlier tokens. Rows of
    one prefix are laid side by side in a grid, so that one product serves them all.
    """

    def __init__(self, cache: SharedCache, prefix: list[int], shared: list[int], own: list[int]):
        self._cache = cache
        self._prefixes = slice(min(prefix), max(prefix) + 1)
        self._shared_length, self._own_length = max(1, *shared), max(own) + 1
        counts = [0] * (self._prefixes.stop - self._prefixes.start)
        line, column = [p - self._prefixes.start for p in prefix], []
        for index in line:
            column.append(counts[index])
            counts[index] += 1
        self._grid = len(counts), max(counts)
        self._indices = torch.tensor([range(len(prefix)), line, column, shared, own])
        self._prepared: dict[tuple[torch.device, int | None], tuple[Tensor, ...]] = {}

    def _prepare(self, device: torch.device, window: int | None, group: int) -> tuple[Tensor, ...]:
        if (device, window) not in self._prepared:
            row, line, column, shared, own = self._indices.to(device)
            in_prefix = torch.arange(self._shared_length, device=device)
            age = torch.where(in_prefix < shared[:, None], (shared + own)[:, None] - in_prefix, -1)
            grid_bias = torch.zeros(*self._grid, self._shared_length, device=device)
            grid_bias[line, column] = _bias(age, window)
            own_bias = _bias(own[:, None] - torch.arange(self._own_length, device=device), window)
            biases = grid_bias.repeat_interleave(group, 1)[:, None], own_bias[:, None, None]
            self._prepared[device, window] = row, line, column, own, *biases
        return self._prepared[device, window]

    def attend(self, heads: Heads) -> Tensor:
        key_heads, count, size = heads.key.shape
        group = len(heads.query) // key_heads
        row, line, column, own, grid_bias, own_bias = self._prepare(
            heads.query.device, heads.window, group
        )
        prefixes, rows = self._cache.prefixes(heads), self._cache.rows(heads)
        rows[0][row, :, own] = heads.key.transpose(0, 1).float()
        rows[1][row, :, own] = heads.value.transpose(0, 1).float()
        query = heads.query.transpose(0, 1).float().reshape(count, key_heads, group, size)
        on_own, own_mass = _attend(heads, query, rows[:, :count, :, : self._own_length], own_bias)

        lines, columns = self._grid
        grid = query.new_zeros(lines, key_heads, columns, group, size)
        grid[line, :, column] = query
        shared = prefixes[:, self._prefixes, :, : self._shared_length]
        on_prefix, prefix_mass = (
            torch.unflatten(part, 2, (columns, group))[line, :, column]
            for part in _attend(heads, grid.flatten(2, 3), shared, grid_bias)
        )
        return on_own.lerp(on_prefix, (prefix_mass - own_mass).sigmoid()[..., None]).flatten(1, 2)


def _bias(age: Tensor, window: int | None) -> Tensor:
    """Finite, since a row may see nothing at all of its prefix."""
    hidden = (age < 0) | (age >= window) if window else age < 0
    return torch.where(hidden, -1e30, 0.0)


def _attend(heads: Heads, query: Tensor, stored: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """The mixed values, and the log of the softmax's denominator, by which two parts are joined."""
    key, value = stored
    if query.device.type == "cpu" and not heads.softcap:
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        mixed, mass = fused(query, key, value, attn_mask=bias, scale=heads.scale)
        return mixed, mass
    scores = heads.capped(query @ key.mT * heads.scale).add_(bias)
    return scores.softmax(-1) @ value, scores.logsumexp(-1)
