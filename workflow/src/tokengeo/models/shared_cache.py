"""A key-value cache in which many rows continue a few prefixes, each stored once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from tokengeo.models.attention import Heads
from tokengeo.models.lookups import BandedLookup, KeysAndValues, SparseLookup, attend, hiding_bias

# With more queries than this to a row and key-value head, dense products are faster.
MOST_SPARSE_QUERIES = 8


class SharedCache:
    """Keys and values of the prefixes, and of the tokens that each row adds to its prefix."""

    def __init__(self, prefixes: int, prefix_room: int, rows: int, row_room: int) -> None:
        """A room is the most tokens that one prefix, or one row, can hold."""
        self._prefix_count, self._prefix_room = prefixes, prefix_room
        self._row_count, self._row_room = rows, row_room
        self._prefixes: dict[int, KeysAndValues] = {}
        self._rows: dict[int, KeysAndValues] = {}

    def prefixes(self, heads: Heads) -> KeysAndValues:
        return _of_layer(self._prefixes, heads, self._prefix_count, self._prefix_room)

    def rows(self, heads: Heads) -> KeysAndValues:
        """One layer's keys and values of the tokens that each row has to itself."""
        return _of_layer(self._rows, heads, self._row_count, self._row_room)

    @property
    def nbytes(self) -> int:
        """The memory taken so far."""
        layers = [*self._prefixes.values(), *self._rows.values()]
        return sum(layer.keys.nbytes + layer.values.nbytes for layer in layers)

    def restart_rows(self, count: int) -> None:
        """Drop every row, and from here on keep room for `count` of them."""
        self._rows.clear()
        self._row_count = count

    def move_row(self, source: int, target: int, length: int) -> None:
        """Copy a row's first `length` tokens to another row, in every layer."""
        for layer in self._rows.values():
            for stored in layer:
                stored[target, :, :length] = stored[source, :, :length]

    def copy_prefix(self, source: int, target: int, length: int) -> None:
        """Copy a prefix's first `length` tokens to another prefix, in every layer."""
        for layer in self._prefixes.values():
            for stored in layer:
                stored[target, :, :length] = stored[source, :, :length]


def _of_layer(
    layers: dict[int, KeysAndValues], heads: Heads, count: int, room: int
) -> KeysAndValues:
    """Made on first use, on the layer's own device."""
    if heads.layer not in layers:
        shape, device = (count, len(heads.key), room), heads.key.device
        layers[heads.layer] = KeysAndValues(
            keys=torch.zeros(*shape, heads.key.shape[-1], device=device),
            values=torch.zeros(*shape, heads.value.shape[-1], device=device),
        )
    return layers[heads.layer]


@dataclass(frozen=True)
class Prefill:
    """Run a prefix's tokens from `start` on, and keep their keys and values."""

    cache: SharedCache
    prefix: int
    start: int

    def attend(self, heads: Heads) -> Tensor:
        """Store the new tokens' keys and values, and attend causally within the prefix."""
        key_heads, count, key_size = heads.key.shape
        end = self.start + count
        stored = self.cache.prefixes(heads).view(slice(self.prefix, self.prefix + 1), end)
        stored.keys[0, :, self.start :] = heads.key
        stored.values[0, :, self.start :] = heads.value
        positions = torch.arange(end, device=heads.key.device)
        bias = hiding_bias(positions[self.start :, None] - positions, heads.window)
        # The query heads of one key-value head are stacked, as if they were more tokens.
        query = heads.query.float().reshape(1, key_heads, -1, key_size)
        output, logsumexp = attend(heads, query, stored, bias.repeat(heads.group_size, 1))
        output = output.reshape(len(heads.query), count, -1).transpose(0, 1)
        return heads.with_sinks(output, logsumexp.reshape(-1, count).T).contiguous()


class Entry(NamedTuple):
    """One new token. It sees the start of a prefix, then its row's earlier tokens and itself."""

    row: int
    prefix: int
    shared: int  # how many tokens of the prefix it sees
    own: int  # how many tokens come before it in its row
    extends_prefix: bool = False  # it is also stored in the prefix, for rows that start later


@dataclass(frozen=True)
class _Layout:
    """A step's indices, on one device and for one kind of layer."""

    in_rows: BandedLookup | SparseLookup
    in_prefixes: BandedLookup
    places: Tensor  # each token's row, and its place there
    extensions: Tensor  # the tokens that extend a prefix, those prefixes, and the places there


class Step:
    """One or more new tokens for each of some rows of the cache."""

    def __init__(self, cache: SharedCache, entries: Sequence[Entry]) -> None:
        self._cache, self._entries = cache, entries
        self._layouts: dict[tuple[torch.device, int | None, int, int], _Layout] = {}

    def _layout(self, heads: Heads) -> _Layout:
        device = heads.query.device
        kind = (device, heads.window, len(heads.query), len(heads.key))
        if kind not in self._layouts:
            row, prefix, shared, own, extends = map(list, zip(*self._entries, strict=True))
            position = [entry.shared + entry.own for entry in self._entries]
            extensions = torch.tensor([range(len(row)), prefix, position])[:, extends]
            self._layouts[kind] = _Layout(
                in_rows=self._lookup_in_rows(heads, row, own),
                in_prefixes=BandedLookup(heads, prefix, seen=shared, position=position),
                places=torch.tensor([row, own], device=device),
                extensions=extensions.to(device),
            )
        return self._layouts[kind]

    def _lookup_in_rows(
        self, heads: Heads, row: list[int], own: list[int]
    ) -> BandedLookup | SparseLookup:
        queries_per_row = len(row) * heads.group_size / len(set(row))
        if heads.query.is_cpu and queries_per_row <= MOST_SPARSE_QUERIES:
            return SparseLookup(heads, row, own, self._cache.rows(heads))
        return BandedLookup(heads, row, seen=[before + 1 for before in own], position=own)

    def attend(self, heads: Heads) -> Tensor:
        """Attend to each token's shared prefix and to its own row, and merge the two."""
        layout = self._layout(heads)
        rows, prefixes = self._cache.rows(heads), self._cache.prefixes(heads)
        (row, own), (extending, prefix, position) = layout.places, layout.extensions
        for new, in_rows, in_prefixes in zip((heads.key, heads.value), rows, prefixes, strict=True):
            by_token = new.transpose(0, 1).float()
            in_rows[row, :, own] = by_token
            if len(extending):
                in_prefixes[prefix, :, position] = by_token[extending]

        by_head = heads.query.float().unflatten(0, (len(heads.key), -1))
        query = by_head.permute(2, 1, 0, 3).contiguous()  # token, group, key head, size
        own_output, own_logsumexp = layout.in_rows.attend(heads, query, rows)
        prefix_output, prefix_logsumexp = layout.in_prefixes.attend(heads, query, prefixes)
        # Merge the two partial softmaxes: sigmoid(a - b) = e^a / (e^a + e^b).
        prefix_weight = (prefix_logsumexp - own_logsumexp).sigmoid()
        output = own_output.lerp(prefix_output, prefix_weight[..., None])
        output = output.transpose(1, 2).flatten(1, 2)
        if heads.sinks is None:
            return output
        logsumexp = own_logsumexp.logaddexp(prefix_logsumexp)
        return heads.with_sinks(output, logsumexp.transpose(1, 2).flatten(1))
