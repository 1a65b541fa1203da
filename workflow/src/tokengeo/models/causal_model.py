"""A loaded causal language model, reduced to the parts that the studies use on either path."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from numpy.typing import NDArray
from torch import Tensor, nn

from tokengeo.config.schema import CPU_CACHE_GB
from tokengeo.errors import UserError
from tokengeo.models.blocks import at_places, blocks_of, hidden_states
from tokengeo.models.cache_budget import tokens_in_free_memory
from tokengeo.models.description import context_length
from tokengeo.models.prefix_tree import PrefixTree

Nudge = tuple[int, NDArray[Any]]  # a block, from 1, and the vector to add to its output
_NAMES_OF_THE_CAP = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")


class _DeepEnough(Exception):
    """Ends a forward pass once the last layer that is wanted has run."""


class CausalModel(ABC):
    """A token's place in a pass is counted row by row."""

    def __init__(self, model: Any, device: str) -> None:
        config = model.config.get_text_config()
        self.device = device
        self.blocks = blocks_of(model)
        self._context, self._width = context_length(model.config), config.hidden_size
        self._embed = model.get_input_embeddings()
        self._head: Callable[[Tensor], Tensor] = model.get_output_embeddings()
        self.embedding: Tensor = self._embed.weight
        self.unembedding: Tensor = model.get_output_embeddings().weight
        caps = (getattr(config, name, None) for name in _NAMES_OF_THE_CAP)
        self._logit_cap = next(filter(None, caps), None)
        factor = getattr(config, "logit_scale", 1) * getattr(config, "lm_head_multiplier", 1)
        self._logit_scale = factor / getattr(config, "logits_scaling", 1)

    @abstractmethod
    def residuals(
        self, tree: PrefixTree, nodes: list[int], layers: Sequence[int], finish: bool = False
    ) -> tuple[Float[Tensor, "node layer n"], Tensor | None]:
        """The outputs of these blocks (from 1) at these nodes, and with `finish` every z too."""

    @cached_property
    @abstractmethod
    def _cache_bytes_per_token(self) -> Mapping[torch.device, int]: ...

    @abstractmethod
    def _final_norm(self) -> nn.Module:
        """Or whatever else comes between the last block and the head."""

    def cache_tokens(self, gigabytes: float | None) -> int:
        """How many tokens' keys and values fit in this much memory, or else in the free GPUs."""
        sizes = self._cache_bytes_per_token
        on_gpus = {device: size for device, size in sizes.items() if device.type == "cuda"}
        if gigabytes is None and on_gpus:
            return tokens_in_free_memory(on_gpus, *self.unembedding.shape)
        return int((gigabytes or CPU_CACHE_GB) * 1e9) // sum(sizes.values())

    @torch.inference_mode()
    def embed(self, tokens: Sequence[int]) -> Float[Tensor, "token n"]:
        """These tokens' embeddings, as the model scales them; a copy, free to edit."""
        vectors: Tensor = self._embed(torch.tensor(tokens, device=self.embedding.device))
        return vectors

    def _require_context(self, tokens: int) -> None:
        if self._context and tokens > self._context:
            raise UserError(
                f"A sequence needs {tokens} tokens, and the model's context is "
                f"{self._context}. Shorten the prompt or its completion."
            )

    @contextmanager
    def nudged(self, nudges: Mapping[int, Nudge]) -> Iterator[None]:
        """In passes within this block, add to the residuals of the tokens at these places."""

        def push(
            places: list[int], vectors: Tensor, block: nn.Module, _inputs: Any, output: Any
        ) -> None:
            hidden = hidden_states(block, output)
            hidden[at_places(hidden, places)] += vectors.to(hidden)

        with ExitStack() as hooks:
            for layer in {layer for layer, _ in nudges.values()}:
                here = {place: vector for place, (at, vector) in nudges.items() if at == layer}
                hook = partial(push, list(here), torch.from_numpy(np.stack(list(here.values()))))
                hooks.enter_context(self.blocks[layer - 1].register_forward_hook(hook))
            yield

    def _read(
        self, run: Callable[[], Tensor], places: list[int], layers: Sequence[int], finish: bool
    ) -> tuple[Float[Tensor, "place layer n"], Tensor | None]:
        """These blocks' outputs in one pass, and with `finish` what the pass gives."""
        found: dict[int, Tensor] = {}

        def keep(layer: int, block: nn.Module, _inputs: Any, output: Any) -> None:
            hidden = hidden_states(block, output)
            found[layer] = hidden[at_places(hidden, places)].float().cpu()
            if layer == max(layers) and not finish:
                raise _DeepEnough

        z = None
        with ExitStack() as hooks, suppress(_DeepEnough):
            for layer in layers:
                hook = partial(keep, layer)
                hooks.enter_context(self.blocks[layer - 1].register_forward_hook(hook))
            z = run()
        return torch.stack([found[layer] for layer in layers], dim=1), z

    @torch.inference_mode()
    def logits(self, z: Float[Tensor, "token n"]) -> Float[Tensor, "token vocabulary"]:
        """In float32, after the model's own scale and soft cap."""
        logits = self._head(z.to(self.unembedding.device)).float()
        if self._logit_scale != 1:
            logits *= self._logit_scale
        return torch.tanh(logits / self._logit_cap) * self._logit_cap if self._logit_cap else logits

    def logit_slopes(self, logits: Tensor) -> Tensor | float:
        """The derivative of each logit with respect to its unembedding row's product with z."""
        flattening = 1 - (logits / self._logit_cap) ** 2 if self._logit_cap else 1.0
        slopes: Tensor | float = self._logit_scale * flattening
        return slopes

    @torch.inference_mode()
    def output_directions(self, tokens: Sequence[int]) -> NDArray[Any]:
        """[token, n]: the directions of the last block's output that these tokens' logits read."""
        rows = self.unembedding[list(tokens)].float().cpu()
        return (rows @ self._final_norm_matrix.T).numpy()

    @cached_property
    def _final_norm_matrix(self) -> Tensor:
        """What the final norm does to a direction, up to a factor and without its bias."""
        norm, basis = self._final_norm(), torch.eye(self._width).to(self.unembedding)
        matrix: Tensor = (norm(basis) - norm(-basis)).float().cpu()
        return matrix
