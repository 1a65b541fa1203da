"""Attention of a grid of queries to stored keys, which also gives each query's log-sum-exp.

PyTorch's public function withholds that, so its kernels are called by name.
"""

import sys
from functools import cache
from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.functional import pad

from tokengeo.models.attention import Heads

# Their cache is in the model's precision, and they use CUDA's memory-efficient kernel.
GPU_TYPES = {"cuda"}
BIAS_ALIGNMENT = 16  # that kernel wants it of each line of a bias
MOST_SCORES = 2**31  # of one head: the kernel's offsets have 32 bits, and wrap in silence
# Finite, since a query may see no key at all. A power of two, so that scaling it rounds nothing.
HIDDEN = -(2.0**100)


class KeysAndValues(NamedTuple):
    """One layer's cache."""

    keys: Float[Tensor, "sequence key_head token key_size"]
    values: Float[Tensor, "sequence key_head token value_size"]

    def view(self, sequences: slice, length: int) -> "KeysAndValues":
        """The first `length` tokens of these sequences, without a copy."""
        return KeysAndValues(self.keys[sequences, :, :length], self.values[sequences, :, :length])


class Attended(NamedTuple):
    """Attention's output, and the log-sum-exp of its scores, by which two outputs are merged."""

    output: Tensor
    logsumexp: Tensor


def cache_dtype(heads: Heads) -> torch.dtype:
    """A CPU attends faster in float32. Scores are float32 whatever the cache is."""
    return heads.value.dtype if heads.value.device.type in GPU_TYPES else torch.float32


def hiding_bias(
    hidden: Bool[Tensor, "sequence query token"], key_heads: int, dtype: torch.dtype
) -> Float[Tensor, "sequence key_head query token"]:
    """What to add to the scores, laid out as every kernel accepts it."""
    length = hidden.shape[-1]
    padded = pad(hidden, (0, -length % BIAS_ALIGNMENT))
    bias = torch.zeros_like(padded, dtype=dtype, memory_format=torch.contiguous_format)
    bias.masked_fill_(padded, max(HIDDEN, torch.finfo(dtype).min))
    return bias[:, None, :, :length].expand(-1, key_heads, -1, -1)


def attend(heads: Heads, query: Tensor, stored: KeysAndValues, bias: Tensor) -> Attended:
    """`query` is [sequence, key head, query, size]. Padding may follow the log-sum-exps."""
    keys, values = stored
    sizes = keys.shape[-1], values.shape[-1]
    if heads.softcap:  # which no kernel has
        return _unfused(heads, query, stored, bias)
    if query.device.type in GPU_TYPES:
        is_small = bias.shape[2] * bias.stride(2) < MOST_SCORES
        if is_small and gpu_kernel_works(query.device, query.dtype, *sizes):
            return _fused_on_gpu(heads, query, stored, bias)
    elif query.is_cpu and sizes[0] == sizes[1]:
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return Attended(*fused(query, keys, values, attn_mask=bias, scale=heads.scale))
    return _unfused(heads, query, stored, bias)


def _unfused(heads: Heads, query: Tensor, stored: KeysAndValues, bias: Tensor) -> Attended:
    scores = heads.capped(query.float() @ stored.keys.float().mT * heads.scale).add_(bias)
    return Attended(scores.softmax(-1) @ stored.values.float(), scores.logsumexp(-1))


def _fused_on_gpu(heads: Heads, query: Tensor, stored: KeysAndValues, bias: Tensor) -> Attended:
    output, logsumexp, *_ = torch.ops.aten._scaled_dot_product_efficient_attention(
        query, *stored, attn_bias=bias, compute_log_sumexp=True, scale=heads.scale
    )
    return Attended(output, logsumexp)


@cache
def gpu_kernel_works(
    device: torch.device, dtype: torch.dtype, key_size: int, value_size: int
) -> bool:
    """Whether it gives what plain products give. If not, that is said once, and they are used."""
    try:
        for queries, length in (1, 1), (5, 131), (70, 300):  # within a tile, and over several
            _try_gpu_kernel(device, dtype, key_size, value_size, queries, length)
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, AssertionError) as error:
        print(
            f"Warning: fused attention fails its check on {device} in {dtype}, so slower, plain "
            f"products are used: {str(error).strip().splitlines()[0]}",
            file=sys.stderr,
        )
        return False
    return True


def _try_gpu_kernel(
    device: torch.device,
    dtype: torch.dtype,
    key_size: int,
    value_size: int,
    queries: int,
    length: int,
) -> None:
    """On part of a larger cache, where each query sees a span of keys, which may be empty."""
    sequences, key_heads, generator = 8, 2, torch.Generator().manual_seed(0)

    def noise(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator).to(device, dtype)

    room = sequences + 1, key_heads, length + 3
    whole = KeysAndValues(noise(*room, key_size), noise(*room, value_size))
    stored, query = (
        whole.view(slice(1, None), length),
        noise(sequences, key_heads, queries, key_size),
    )
    ends = torch.randint(length + 1, (2, sequences, queries, 1), generator=generator).to(device)
    first, end = ends.aminmax(dim=0)
    end[0, 0] = first[0, 0]
    places = torch.arange(length, device=device)
    bias = hiding_bias((places < first) | (places >= end), key_heads, dtype)
    heads = Heads(
        0, query[0], stored.keys[0], stored.values[0], 2 / key_size**0.5, None, None, None
    )

    found, expected = (way(heads, query, stored, bias) for way in (_fused_on_gpu, _unfused))
    sees_any = (first < end)[:, None].expand(-1, key_heads, -1, -1)
    # The output of a query that sees nothing gets no weight, so it need only be finite.
    output, logsumexp = found.output.float() * sees_any, found.logsumexp[..., :queries]
    tolerance = max(1e-3, 4 * torch.finfo(dtype).eps)
    torch.testing.assert_close(output, expected.output * sees_any, rtol=tolerance, atol=tolerance)
    torch.testing.assert_close(logsumexp, expected.logsumexp, rtol=1e-3, atol=tolerance)
