"""How new tokens attend to stored keys and values.

A lookup is made once for a pass, with all its indices, so that a layer issues few operations. It
gives float32 outputs as [token, head, size], and their log-sum-exps as [token, head, 1].
"""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from tokengeo.models.attention import Heads
from tokengeo.models.bands import Band, arrange
from tokengeo.models.dense_attention import (
    Attended,
    KeysAndValues,
    attend,
    cache_dtype,
    hiding_bias,
)


class BandedLookup:
    """By dense products, which suit many tokens that read one sequence, and a GPU."""

    def __init__(
        self, heads: Heads, sequence: list[int], seen: list[int], position: list[int]
    ) -> None:
        """Token `i` sees the first `seen[i]` tokens of `sequence[i]`, from `position[i]` there."""
        device = heads.query.device
        bands = list(arrange(sequence, seen, device.type))
        self._grids = [_Grid(heads, band, seen, position) for band in bands]
        by_band = [token for band in bands for token, _, _ in band.cells]
        self._order = torch.as_tensor(np.argsort(by_band), device=device)

    def attend(self, heads: Heads, stored: KeysAndValues) -> Attended:
        """For every token."""
        parts = [grid.attend(heads, stored) for grid in self._grids]
        if len(parts) == 1:
            return parts[0]
        joined = (torch.cat(each).index_select(0, self._order) for each in zip(*parts, strict=True))
        return Attended(*joined)


class _Grid:
    """One band's queries. The query heads of a key-value head are stacked like more tokens."""

    def __init__(self, heads: Heads, band: Band, seen: list[int], position: list[int]) -> None:
        def on_device(*indices: np.ndarray) -> tuple[Tensor, ...]:
            return tuple(torch.as_tensor(each, device=heads.query.device) for each in indices)

        self._band = band
        group, key_heads = heads.group_size, len(heads.key)
        token = np.repeat(band.grid, group, axis=1)  # [line, query]
        head = group * np.arange(key_heads)[:, None] + np.arange(token.shape[1]) % group
        self._queries = on_device(head, token[:, None])

        _, line, column = np.array(band.cells).T[..., None].copy()
        key_head, member = np.divmod(np.arange(len(heads.query)), group)
        self._outputs = on_device(line, key_head, column * group + member)
        self._logsumexps = tuple(each[..., None] for each in self._outputs)

        first = np.subtract(position, heads.window - 1) if heads.window else np.zeros_like(seen)
        start, end = on_device(first[token, None], np.array(seen)[token, None])
        stored = torch.arange(band.length, device=heads.query.device)
        self._bias = hiding_bias((stored < start) | (stored >= end), key_heads, cache_dtype(heads))

    def attend(self, heads: Heads, stored: KeysAndValues) -> Attended:
        query = heads.query[self._queries].to(stored.keys.dtype)
        seen = stored.view(self._band.sequences, self._band.length)
        output, logsumexp = attend(heads, query, seen, self._bias)
        return Attended(output[self._outputs].float(), logsumexp[self._logsumexps])


class SparseLookup:
    """By one dot product for each *pair* of a query and a key that it sees, on a CPU.

    Where each token reads a sequence of its own, dense products are too small to repay their start.
    """

    def __init__(
        self, heads: Heads, sequence: list[int], position: list[int], stored: KeysAndValues
    ) -> None:
        """Token `i` sees `sequence[i]` up to its own `position[i]`."""
        sequences, key_heads, room, _ = stored.keys.shape
        by_query = (len(sequence), key_heads, heads.group_size)
        place = torch.tensor(position)[:, None, None].expand(by_query)
        line = torch.tensor(sequence)[:, None, None] * key_heads + torch.arange(key_heads)[:, None]
        last_key = (line * room + place).flatten()
        keys_seen = (place + 1).clamp(max=heads.window or room).flatten()

        # Pairs are in the order of their queries, and then of their keys.
        self._bounds = torch.cat([keys_seen.new_zeros(1), keys_seen.cumsum(0)])
        self._query_of_pair = torch.repeat_interleave(keys_seen)
        pairs = torch.arange(len(self._query_of_pair))
        last_pair = self._bounds[1:] - 1
        self._key_of_pair = pairs + (last_key - last_pair)[self._query_of_pair]
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            self._pairs = torch.sparse_csr_tensor(
                self._bounds,
                self._key_of_pair,
                torch.zeros(len(pairs)),
                size=(len(keys_seen), sequences * key_heads * room),
                check_invariants=True,
            )

    def attend(self, heads: Heads, stored: KeysAndValues) -> Attended:
        """For every token."""
        query = heads.query.transpose(0, 1).float()
        queries, keys, values = (each.flatten(0, -2) for each in (query, *stored))
        products = torch.sparse.sampled_addmm(self._pairs, queries, keys.T, alpha=heads.scale)
        scores = heads.capped(products.values())
        peak = torch.segment_reduce(scores, "max", offsets=self._bounds)
        weights = (scores - peak.index_select(0, self._query_of_pair)).exp()
        total = torch.segment_reduce(weights, "sum", offsets=self._bounds)
        weighted_sums = embedding_bag(
            self._key_of_pair, values, self._bounds[:-1], mode="sum", per_sample_weights=weights
        )
        output, logsumexp = weighted_sums / total[:, None], peak + total.log()
        return Attended(*(each.view(*query.shape[:-1], -1) for each in (output, logsumexp)))
