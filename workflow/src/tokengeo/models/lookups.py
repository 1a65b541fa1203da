"""How new tokens attend to stored keys and values."""

import warnings
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import embedding_bag

from tokengeo.models.attention import Heads
from tokengeo.models.bands import arrange


class KeysAndValues(NamedTuple):
    """One layer's cache. It is float32 at every precision: attention scores need that range."""

    keys: Float[Tensor, "sequence key_head token key_size"]
    values: Float[Tensor, "sequence key_head token value_size"]

    def view(self, sequences: slice, length: int) -> "KeysAndValues":
        """The first `length` tokens of these sequences, without a copy."""
        return KeysAndValues(self.keys[sequences, :, :length], self.values[sequences, :, :length])


class Attended(NamedTuple):
    """Attention's output, and the log-sum-exp of its scores, by which two outputs are merged."""

    output: Tensor
    logsumexp: Tensor


class BandedLookup:
    """By dense products, which suit many tokens that read one sequence, and a GPU."""

    def __init__(
        self, heads: Heads, sequence: list[int], seen: list[int], position: list[int]
    ) -> None:
        """Token `i` sees the first `seen[i]` tokens of `sequence[i]`, from `position[i]` there."""
        device = heads.query.device
        arranged = arrange(sequence, seen, device.type)
        self._bands = arranged.bands
        self._token_of_cell = torch.tensor(arranged.token_of_cell, device=device)
        self._cell_of_token = torch.tensor(arranged.cell_of_token, device=device)
        limits = torch.tensor([seen, position], device=device)[:, self._token_of_cell, None]
        self._biases = []
        for band in self._bands:
            seen_by_cell, position_of_cell = limits[:, band.cells]
            stored = torch.arange(band.length, device=device)
            distance = torch.where(stored < seen_by_cell, position_of_cell - stored, -1)
            bias = hiding_bias(distance, heads.window).repeat_interleave(heads.group_size, 0)
            self._biases.append(bias.view(band.lines, 1, -1, band.length))

    def attend(
        self, heads: Heads, query: Float[Tensor, "token group key_head size"], stored: KeysAndValues
    ) -> Attended:
        """In the shape of `query`."""
        _, group_size, key_heads, key_size = query.shape
        cells = query.index_select(0, self._token_of_cell)
        outputs, logsumexps = [], []
        for band, bias in zip(self._bands, self._biases, strict=True):
            grid = cells[band.cells].view(band.lines, -1, key_heads, key_size).transpose(1, 2)
            output, logsumexp = attend(heads, grid, stored.view(band.sequences, band.length), bias)
            outputs.append(
                output.transpose(1, 2).reshape(-1, group_size, key_heads, output.shape[-1])
            )
            logsumexps.append(logsumexp.transpose(1, 2).reshape(-1, group_size, key_heads))
        return Attended(self._by_token(outputs), self._by_token(logsumexps))

    def _by_token(self, by_band: list[Tensor]) -> Tensor:
        return torch.cat(by_band).index_select(0, self._cell_of_token)


class SparseLookup:
    """By one dot product for each *pair* of a query and a key that it sees, on a CPU.

    Where each token reads a sequence of its own, dense products are too small to repay their start.
    """

    def __init__(
        self, heads: Heads, sequence: list[int], position: list[int], stored: KeysAndValues
    ) -> None:
        """Token `i` sees `sequence[i]` up to its own `position[i]`."""
        sequences, key_heads, room, _ = stored.keys.shape
        by_query = (len(sequence), heads.group_size, key_heads)
        place = torch.tensor(position)[:, None, None].expand(by_query)
        line = torch.tensor(sequence)[:, None, None] * key_heads + torch.arange(key_heads)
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

    def attend(
        self, heads: Heads, query: Float[Tensor, "token group key_head size"], stored: KeysAndValues
    ) -> Attended:
        """In the shape of `query`."""
        queries, keys, values = (each.flatten(0, 2) for each in (query, *stored))
        products = torch.sparse.sampled_addmm(self._pairs, queries, keys.T, alpha=heads.scale)
        scores = heads.capped(products.values())
        peak = torch.segment_reduce(scores, "max", offsets=self._bounds)
        weights = (scores - peak.index_select(0, self._query_of_pair)).exp()
        total = torch.segment_reduce(weights, "sum", offsets=self._bounds)
        weighted_sums = embedding_bag(
            self._key_of_pair, values, self._bounds[:-1], mode="sum", per_sample_weights=weights
        )
        output, logsumexp = weighted_sums / total[:, None], peak + total.log()
        return Attended(output.view(*query.shape[:-1], -1), logsumexp.view(query.shape[:-1]))


def hiding_bias(distance: Tensor, window: int | None) -> Tensor:
    """Hide keys that lie ahead or beyond the window. Finite, since a row may see no key at all."""
    hidden = (distance < 0) | (distance >= window) if window else distance < 0
    return torch.where(hidden, -1e30, 0.0)


def attend(heads: Heads, query: Tensor, stored: KeysAndValues, bias: Tensor) -> Attended:
    """Dense attention, fused where PyTorch has a kernel that also gives the log-sum-exp."""
    keys, values = stored
    if query.device.type == "cpu" and not heads.softcap and keys.shape == values.shape:
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return Attended(*fused(query, keys, values, attn_mask=bias, scale=heads.scale))
    scores = heads.capped(query @ keys.mT * heads.scale).add_(bias)
    return Attended(scores.softmax(-1) @ values, scores.logsumexp(-1))
