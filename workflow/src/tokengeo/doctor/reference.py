"""`PlainModel` on the CPU, and how far a result lies from it.

Rounding may break a near-tie either way, so tokens are never compared. The reference scores the
tokens that were generated, and its own run in the same precision shows what rounding explains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from tokengeo.models.backends.protocol import Completion, Scored
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.plain_model import PlainModel
from tokengeo.models.prefix_tree import PrefixTree

TIMES_ROUNDING = 4
LEAST_ALLOWED = 0.005  # some of a GPU's float32 kernels keep only ten bits
MOST_TELLING = 0.1  # a result that is allowed a larger error may pass with a plain fault


@dataclass(frozen=True)
class Gap:
    """A result's relative error, beside that of plain transformers in the same precision."""

    error: float
    rounding: float
    multiple: float = TIMES_ROUNDING

    @property
    def allowed(self) -> float:
        """The largest error that the precision explains."""
        return self.multiple * self.rounding + LEAST_ALLOWED

    @property
    def is_rounding(self) -> bool:
        """Whether the error is no more than that."""
        return self.error <= self.allowed  # false for NaN

    @property
    def is_telling(self) -> bool:
        """Whether a fault could have been told from rounding."""
        return self.allowed <= MOST_TELLING


@dataclass(frozen=True)
class Generated:
    """A completion of `prompt`, whose first `given` tokens were not the model's choice."""

    prompt: list[int]
    completion: Completion
    given: int = 0


class Reference:
    """One model in float32 and in `dtype`, each run on whole sequences with no cache."""

    def __init__(self, folder: Path, dtype: str) -> None:
        self._exact = PlainModel(load_pretrained(folder, "float32", "cpu"))
        self._rounded = PlainModel(load_pretrained(folder, dtype, "cpu"))

    def generation_gap(self, runs: Sequence[Generated]) -> Gap:
        """The mean error in log-probability, as a share of the spread of the logits.

        It counts how far each token falls short of the likeliest, and the error of any p1 and p2.
        """
        errors, roundings = [], []
        for run in runs:
            tokens = run.prompt + run.completion.tokens
            first = len(run.prompt) + run.given
            exact = self._exact.own_logits(tokens).log_softmax(-1)[first - 1 : -1]
            rounded = self._rounded.own_logits(tokens).log_softmax(-1)[first - 1 : -1]
            chosen = exact[range(len(exact)), tokens[first:]]
            error = exact.max(-1).values - chosen
            if top_two := run.completion.top_two:
                pairs = torch.tensor([[step.first, step.second] for step in top_two])
                reported = torch.tensor([[step.p1, step.p2] for step in top_two]).log()
                error += (reported - exact.gather(1, pairs)).abs().mean(-1)
            spread = exact.std(-1)
            errors.append(error / spread)
            roundings.append((rounded - exact).abs().mean(-1) / spread)
        # Rounding changes a token only in a near-tie, so tokens alone show little of it.
        multiple = TIMES_ROUNDING if runs[0].completion.top_two else 1
        return Gap(float(torch.cat(errors).mean()), float(torch.cat(roundings).mean()), multiple)

    def score_gap(self, prompt: list[int], completion: list[int], steps: Sequence[Scored]) -> Gap:
        """Likewise, for the tokens of a given completion and for those listed beside them."""
        exact, rounded = (
            model.own_logits(prompt + completion).log_softmax(-1)[len(prompt) - 1 : -1]
            for model in (self._exact, self._rounded)
        )
        pairs = torch.tensor(
            [
                [(token, step.taken), *step.likeliest]
                for token, step in zip(completion, steps, strict=True)
            ]
        )
        errors = (pairs[..., 1].log() - exact.gather(1, pairs[..., 0].long())).abs().mean(-1)
        roundings, spread = (rounded - exact).abs().mean(-1), exact.std(-1)
        return Gap(float((errors / spread).mean()), float((roundings / spread).mean()))

    def activation_gap(
        self, found: NDArray[Any], sequences: Sequence[list[int]], layer: int | None
    ) -> Gap:
        """`found` is the output of a block at each sequence's end. Without a `layer`, it is z."""
        exact = torch.stack([_last_state(self._exact, tokens, layer) for tokens in sequences])
        rounded = torch.stack([_last_state(self._rounded, tokens, layer) for tokens in sequences])

        def relative_errors(states: Tensor) -> Tensor:
            errors: Tensor = (states - exact).norm(dim=-1) / exact.norm(dim=-1)
            return errors

        # The median, because rounding may send one of so few tokens to other experts.
        error = relative_errors(torch.from_numpy(found)).median()
        return Gap(float(error), float(relative_errors(rounded).mean()))


def _last_state(model: PlainModel, tokens: list[int], layer: int | None) -> Tensor:
    if layer is None:
        return model.run([tokens])[-1].float()
    tree = PrefixTree()
    return model.residuals(tree, tree.add(tokens)[-1:], [layer])[0][0, 0]
