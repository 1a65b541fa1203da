"""Draw the next token of many rows at once, each by random numbers of its own.

A draw is a race: each token's probability is divided by an exponential random number, and the
largest wins. Unlike a search of the cumulative probabilities, a race almost never turns on the
rounding that another batch brings. The vocabulary is laid out as a square, and a race of its lines
is followed by one within the winning line, so a draw takes hundreds of random numbers.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from tokengeo.models.backends.protocol import Decoding

FIRST_RANKED, WIDENING = 64, 16  # most nuclei are small, and sorting a vocabulary is slow


class RandomNumbers:
    """Those of one sample. Each of its steps has its own, however often it is computed."""

    def __init__(self, seed: int) -> None:
        self._bits = np.random.PCG64(seed % 2**128)
        self._generator = np.random.Generator(self._bits)
        self._used = 0

    def uniform(self, step: int, count: int) -> NDArray[np.float64]:
        """The `count` numbers of this step."""
        self._bits.advance(step * count - self._used)
        self._used = (step + 1) * count
        return self._generator.random(count)


def draw_tokens(
    logits: Float[Tensor, "row vocabulary"],
    decoding: Decoding,
    sources: Sequence[tuple[RandomNumbers, int]],
) -> list[int]:
    """A token for each row, by the random numbers of that row's sample and step."""
    rows, vocabulary = logits.shape
    side = math.isqrt(vocabulary - 1) + 1
    uniform = np.stack([numbers.uniform(step, 2 * side) for numbers, step in sources])
    exponential = -torch.from_numpy(uniform).log().float().to(logits.device)

    weights = pad(logits, (0, side * side - vocabulary), value=-torch.inf)
    weights.sub_(weights.amax(-1, keepdim=True)).div_(decoding.temperature).exp_()
    if decoding.top_k or decoding.top_p < 1:
        weights.mul_(weights >= _least_kept(weights, decoding))
    square = weights.view(rows, side, side)
    line = (square.sum(-1) / exponential[:, :side]).argmax(-1)
    in_line = square[torch.arange(rows, device=line.device), line]
    column = (in_line / exponential[:, side:]).argmax(-1)
    tokens: list[int] = (line * side + column).tolist()
    return tokens


def _least_kept(weights: Tensor, decoding: Decoding) -> Float[Tensor, "row 1"]:
    """The weight of the last token that `top_k` and `top_p` keep. Its equals are kept too."""
    if not decoding.top_k:
        wanted = decoding.top_p * weights.sum(-1, keepdim=True)
        return _completing(weights, wanted, FIRST_RANKED)
    ranked = weights.topk(min(decoding.top_k, weights.shape[-1])).values
    if decoding.top_p == 1:
        return ranked[:, -1:]
    wanted = decoding.top_p * ranked.sum(-1, keepdim=True)
    return _completing(ranked, wanted, ranked.shape[-1])


def _completing(weights: Tensor, wanted: Tensor, count: int) -> Float[Tensor, "row 1"]:
    """The weight with which the largest add up to `wanted`. The first `count` are tried first."""
    count = min(count, weights.shape[-1])
    ranked = weights.topk(count).values
    before = (ranked.cumsum(-1) < wanted).sum(-1, keepdim=True)
    found = ranked.gather(-1, before.clamp(max=count - 1))
    short = before[:, 0] == count
    if count < weights.shape[-1] and short.any():
        found[short] = _completing(weights[short], wanted[short], WIDENING * count)
    return found
