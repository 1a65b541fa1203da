"""A key-value cache in which many rows continue a few prefixes, each stored once."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from tokengeo.models.attention import Heads
from tokengeo.models.dense_attention import KeysAndValues, cache_dtype
from tokengeo.models.lookups import BandedLookup, SparseLookup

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
    def bytes_by_device(self) -> Counter[torch.device]:
        """The memory taken so far."""
        taken: Counter[torch.device] = Counter()
        for keys, values in (*self._prefixes.values(), *self._rows.values()):
            taken[keys.device] += keys.nbytes + values.nbytes
        return taken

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
        shape, dtype = (count, len(heads.key), room), cache_dtype(heads)
        layers[heads.layer] = KeysAndValues(
            keys=heads.key.new_zeros(*shape, heads.key.shape[-1], dtype=dtype),
            values=heads.value.new_zeros(*shape, heads.value.shape[-1], dtype=dtype),
        )
    return layers[heads.layer]


def _kind(heads: Heads) -> Hashable:
    """Layers of one kind can share a pass's indices."""
    return heads.query.device, heads.window, heads.query.shape[0], heads.key.shape[0]


class Prefill:
    """Run a prefix's tokens from `start` on, and keep their keys and values."""

    def __init__(self, cache: SharedCache, prefix: int, start: int) -> None:
        self._cache, self._prefix, self._start = cache, prefix, start
        self._lookups: dict[Hashable, BandedLookup] = {}

    def attend(self, heads: Heads) -> Tensor:
        """Store the new tokens' keys and values, and attend causally within the prefix."""
        stored, kind = self._cache.prefixes(heads), _kind(heads)
        start, end = self._start, self._start + heads.key.shape[1]
        stored.keys[self._prefix, :, start:end] = heads.key
        stored.values[self._prefix, :, start:end] = heads.value
        if kind not in self._lookups:
            position = list(range(start, end))
            seen = [before + 1 for before in position]
            self._lookups[kind] = BandedLookup(heads, [self._prefix] * len(seen), seen, position)
        return heads.with_sinks(*self._lookups[kind].attend(heads, stored))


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
    places: tuple[Tensor, ...]  # of each key head and token, among the rows
    extending: Tensor | None  # the tokens that extend a prefix, if any do
    extensions: tuple[Tensor, ...]  # and their places among the prefixes


class Step:
    """One or more new tokens for each of some rows of the cache."""

    def __init__(self, cache: SharedCache, entries: Sequence[Entry]) -> None:
        self._cache, self._entries = cache, entries
        self._layouts: dict[Hashable, _Layout] = {}

    def _layout(self, heads: Heads) -> _Layout:
        kind = _kind(heads)
        if kind not in self._layouts:
            row, prefix, shared, own, extends = map(list, zip(*self._entries, strict=True))
            position = [entry.shared + entry.own for entry in self._entries]
            device = heads.query.device
            extensions = torch.tensor([range(len(row)), prefix, position])[:, extends].to(device)
            places = torch.tensor([row, own], device=device)
            key_head = torch.arange(len(heads.key), device=device)[:, None]
            self._layouts[kind] = _Layout(
                in_rows=self._lookup_in_rows(heads, row, own),
                in_prefixes=BandedLookup(heads, prefix, seen=shared, position=position),
                places=(places[0], key_head, places[1]),
                extending=extensions[0] if any(extends) else None,
                extensions=(extensions[1], key_head, extensions[2]),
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
        for new, in_rows, in_prefixes in zip((heads.key, heads.value), rows, prefixes, strict=True):
            kept = new.to(in_rows.dtype)
            in_rows[layout.places] = kept
            if layout.extending is not None:
                in_prefixes[layout.extensions] = kept.index_select(1, layout.extending)

        own, prefix = layout.in_rows.attend(heads, rows), layout.in_prefixes.attend(heads, prefixes)
        # Merge the two partial softmaxes: sigmoid(a - b) = e^a / (e^a + e^b).
        output = own.output.lerp(prefix.output, (prefix.logsumexp - own.logsumexp).sigmoid())
        if heads.sinks is None:
            return output
        return heads.with_sinks(output, own.logsumexp.logaddexp(prefix.logsumexp))
