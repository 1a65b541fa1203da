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

LOGITS_AT_ONCE_ON_CPU = 2**18  # so many stay in its cache from one operation to the next
NUMBERS_PER_STEP = 10**7 + 19  # in a sample's stream: far more than a step uses


class RandomNumbers:
    """Those of one sample. Each of its steps has its own, however often it is computed."""

    def __init__(self, seed: int) -> None:
        self._bits = np.random.PCG64DXSM(seed % 2**128)
        self._generator = np.random.Generator(self._bits)
        self._used = 0

    def uniform(self, step: int, attempt: int, count: int) -> NDArray[np.float64]:
        """The `count` numbers of this attempt at this step."""
        start = step * NUMBERS_PER_STEP + attempt * count
        self._bits.advance(start - self._used)
        self._used = start + count
        return self._generator.random(count)


Source = tuple[RandomNumbers, int]  # a sample's, and its step


def draw_tokens(
    logits: Float[Tensor, "row vocabulary"], decoding: Decoding, sources: Sequence[Source]
) -> list[int]:
    """A token for each row. One that ties with the last that `top_k` or `top_p` keeps is kept."""
    rows, vocabulary = logits.shape
    at_once = max(1, LOGITS_AT_ONCE_ON_CPU // vocabulary) if logits.is_cpu else rows
    tokens: list[int] = []
    for start in range(0, rows, at_once):
        part = slice(start, start + at_once)
        weights = _weights(logits[part], decoding)
        if decoding.top_p < 1:
            nucleus = decoding.top_p * weights.sum(-1)
            tokens += _race_in_nucleus(weights, nucleus, sources[part]).tolist()
        else:
            tokens += _race(weights, sources[part]).tolist()
    return tokens


def _weights(logits: Tensor, decoding: Decoding) -> Float[Tensor, "row square"]:
    """In proportion to the probabilities after the temperature and `top_k`, and then zeros."""
    vocabulary = logits.shape[-1]
    side = math.isqrt(vocabulary - 1) + 1
    scores = pad(logits, (0, side * side - vocabulary), value=-torch.inf)
    weights = scores.sub_(scores.amax(-1, keepdim=True)).div_(decoding.temperature).softmax(-1)
    if decoding.top_k:
        least = weights.topk(min(decoding.top_k, vocabulary)).values[:, -1:]
        weights *= weights.clone().ge_(least)  # a CPU is several times slower with a mask
    return weights


def _race(weights: Tensor, sources: Sequence[Source], attempt: int = 0) -> Tensor:
    rows, side = len(weights), math.isqrt(weights.shape[-1])
    uniform = np.stack([numbers.uniform(step, attempt, 2 * side) for numbers, step in sources])
    exponential = -torch.from_numpy(uniform).log().float().to(weights.device)
    square = weights.view(rows, side, side)
    line = (square.sum(-1) / exponential[:, :side]).argmax(-1)
    in_line = square[torch.arange(rows, device=line.device), line]
    return line * side + (in_line / exponential[:, side:]).argmax(-1)


def _race_in_nucleus(
    weights: Tensor, nucleus: Tensor, sources: Sequence[Source], attempt: int = 0
) -> Tensor:
    """A winner is outside if the likelier tokens already weigh `nucleus`. Then they race again.

    That spares sorting the vocabulary, and each repeat halves the weight outside, on average.
    """
    tokens = _race(weights, sources, attempt)
    likelier = weights.clone().gt_(weights.gather(1, tokens[:, None])).mul_(weights)
    weight = likelier.sum(-1)
    if again := ((weight >= nucleus) & (weight > 0)).nonzero()[:, 0].tolist():
        theirs = [sources[row] for row in again]
        tokens[again] = _race_in_nucleus(likelier[again], nucleus[again], theirs, attempt + 1)
    return tokens
