"""A loaded causal language model, reduced to the parts that the studies use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor, nn

from tokengeo.config.schema import CPU_CACHE_GB
from tokengeo.errors import UserError
from tokengeo.models import attention
from tokengeo.models.adapters import adapted_in
from tokengeo.models.blocks import blocks_of
from tokengeo.models.cache_budget import tokens_in_free_memory
from tokengeo.models.comparison import compare, record_reference
from tokengeo.models.description import (
    architecture_name,
    context_length,
    first_line,
    model_class,
    read_config,
)
from tokengeo.models.devices import settle_for_cpu
from tokengeo.models.fast_linear import PackedLinear, can_pack, pack_linear_layers
from tokengeo.models.finite import require_finite, require_finite_weights
from tokengeo.models.prefix_tree import PrefixTree
from tokengeo.models.quantisation import (
    is_packed,
    loading_quantised,
    settle_precision,
    unpack_head,
    unpacked,
    unquantised_twin,
    unused_scales,
)
from tokengeo.models.shared_cache import Prefill, SharedCache
from tokengeo.models.slot import SLOT

Nudge = tuple[int, NDArray[Any]]  # a block, from 1, and the vector to add to its output


class _DeepEnough(Exception):
    """Ends a forward pass once the last layer that is wanted has run."""


def choose_device(device: str) -> str:
    """Where a model with this `device` setting runs. A job with a GPU must be able to use it."""
    if device in ("auto", "cuda") and torch.cuda.is_available():
        return "cuda"
    if device in ("auto", "mps") and torch.backends.mps.is_available():
        return "mps"
    if device == "mps":
        raise UserError("The model's device is mps, and PyTorch finds none on this machine.")
    if device not in ("auto", "cuda"):
        return device
    settle_for_cpu(device, "PyTorch")
    return "cpu"


def reference_attention(config: Any) -> str:
    """The attention of transformers that ours must equal. Only `eager` applies a soft cap."""
    is_capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    return "sdpa" if model_class(config)._supports_sdpa and not is_capped else "eager"


def load_pretrained(folder: Path, dtype: str, device: str) -> Any:
    """A plain transformers model. On CUDA its layers are spread over all visible GPUs."""
    if adapted := adapted_in(folder):
        from tokengeo.models.merging import check_merge, merge  # peft is slow to import

        check_merge(adapted)
        model = merge(unpacked(_load_weights(adapted.base, dtype, device)), adapted.adapter)
    else:
        model = _load_weights(folder, dtype, device)
    require_finite_weights(model, adapted.adapter if adapted else folder)
    return model.eval().requires_grad_(False)


def _load_weights(folder: Path, dtype: str, device: str) -> Any:
    config = read_config(folder)
    try:
        with loading_quantised(config, dtype):
            model, loading = model_class(config).from_pretrained(
                folder,
                config=config,
                dtype=getattr(torch, dtype),
                device_map="auto" if device == "cuda" else device,
                attn_implementation=reference_attention(config),
                use_kernels=False,
                trust_remote_code=False,
                ignore_mismatched_sizes=True,  # so that they are listed, and refused below
                output_loading_info=True,
            )
    except SafetensorError as error:
        raise UserError(f"The weights in {folder} are damaged: {first_line(error)}") from error
    if missing := sorted(loading["missing_keys"]):
        raise UserError(f"The weights in {folder} lack {missing[0]}, which would be left random.")
    if misshapen := sorted(entry[0] for entry in loading["mismatched_keys"]):
        raise UserError(f"In {folder}, {misshapen[0]} has another shape than the config says.")
    if unused := unused_scales(model, loading["unexpected_keys"]):
        raise UserError(f"The weights in {folder} are quantised, but {unused[0]} would be ignored.")
    if any(weight.is_meta for weight in model.parameters()):
        raise UserError("The model does not fit on its GPUs. Raise its `gpus`, or use bfloat16.")
    if is_packed(model):
        settle_precision(model)
        unpack_head(model)
    return model


def forget_training(model: Any, seed: int) -> Any:
    """Draw every weight afresh, as the architecture does before training."""
    if is_packed(model):  # transformers would leave its quantised weights as they are
        model = unquantised_twin(model)
    for part in (*model.modules(), *model.parameters()):
        part._is_hf_initialized = False  # transformers skips whatever it has loaded
    torch.manual_seed(seed)
    model.initialize_weights()
    return model


class LanguageModel:
    """A transformers model whose attention is ours, so that sequences can share prefixes."""

    def __init__(
        self, source: Any, dtype: str = "float32", device: str = "auto", check: bool = True
    ) -> None:
        """`source` is a folder, or a transformers model that this takes over.

        With `check`, a model is refused unless it gives what it gave before it was taken over.
        """
        self.device = choose_device(device)
        model = load_pretrained(source, dtype, self.device) if isinstance(source, Path) else source
        config = model.config.get_text_config()
        self._context = context_length(model.config)
        self._body = model.get_decoder()
        self._embed = model.get_input_embeddings()
        head = model.get_output_embeddings()
        self.blocks = blocks_of(model)
        self.embedding: Tensor = self._embed.weight
        self.unembedding: Tensor = head.weight
        self._logit_cap = getattr(config, "final_logit_softcapping", None)
        self._logit_scale = getattr(config, "logit_scale", 1) / getattr(config, "logits_scaling", 1)

        reference = record_reference(model) if check else None
        model.set_attn_implementation(attention.NAME)
        pack_linear_layers(self.blocks)
        self._head: Callable[[Tensor], Tensor] = PackedLinear(head) if can_pack(head) else head
        if reference:
            precision = str(self.embedding.dtype).removeprefix("torch.")
            name = f"{architecture_name(model.config)} in {precision}"
            compare(self, reference).require_agreement(name)

    @cached_property
    def _cache_bytes_per_token(self) -> Mapping[torch.device, int]:
        cache = SharedCache(prefixes=1, prefix_room=1, rows=0, row_room=0)
        self.run(self.embed([0]), [0], Prefill(cache, prefix=0, start=0))
        return cache.bytes_by_device

    def cache_tokens(self, gigabytes: float | None) -> int:
        """How many tokens' keys and values fit in this much memory, or else in the free GPUs."""
        sizes = self._cache_bytes_per_token
        on_gpus = {device: size for device, size in sizes.items() if device.type == "cuda"}
        if gigabytes is None and on_gpus:
            return tokens_in_free_memory(on_gpus, *self.unembedding.shape)
        return int((gigabytes or CPU_CACHE_GB) * 1e9) // sum(sizes.values())

    @torch.inference_mode()
    def embed(self, tokens: Sequence[int]) -> Float[Tensor, "token n"]:
        """What the first block is given for these tokens; a copy, free to edit."""
        vectors: Tensor = self._embed(torch.tensor(tokens, device=self.embedding.device))
        return vectors

    @torch.inference_mode()
    def run(
        self, vectors: Float[Tensor, "token n"], positions: Sequence[int], plan: attention.Plan
    ) -> Float[Tensor, "token n"]:
        """z, after the final norm, for every token."""
        if self._context and max(positions) >= self._context:
            raise UserError(
                f"A sequence needs {max(positions) + 1} tokens, and the model's context is "
                f"{self._context}. Shorten the prompt or its completion."
            )
        position_ids = torch.tensor([positions], device=vectors.device)
        with attention.following(plan):
            out = self._body(
                inputs_embeds=vectors[None], position_ids=position_ids, use_cache=False
            )
        z: Tensor = out.last_hidden_state[0]
        return z

    @contextmanager
    def nudged(self, nudges: Mapping[int, Nudge]) -> Iterator[None]:
        """In passes within this block, add to the residuals of the tokens at these places."""

        def push(
            places: Tensor, vectors: Tensor, _block: nn.Module, _inputs: Any, output: Any
        ) -> None:
            hidden = output[0] if isinstance(output, tuple) else output
            hidden.index_add_(1, places.to(hidden.device), vectors.to(hidden)[None])

        with ExitStack() as hooks:
            for layer in {layer for layer, _ in nudges.values()}:
                here = {place: vector for place, (at, vector) in nudges.items() if at == layer}
                vectors = torch.from_numpy(np.stack(list(here.values())))
                hook = partial(push, torch.tensor(list(here)), vectors)
                hooks.enter_context(self.blocks[layer - 1].register_forward_hook(hook))
            yield

    def residuals(
        self, tree: PrefixTree, nodes: list[int], layers: Sequence[int], finish: bool = False
    ) -> tuple[Float[Tensor, "node layer n"], Tensor | None]:
        """The outputs of these blocks (from 1) at these nodes, and with `finish` every z too."""
        found: dict[int, Tensor] = {}

        def keep(layer: int, _block: nn.Module, _inputs: Any, output: Any) -> None:
            hidden = output[0] if isinstance(output, tuple) else output
            found[layer] = hidden[0, nodes].float().cpu()
            if layer == max(layers) and not finish:
                raise _DeepEnough

        z = None
        with ExitStack() as hooks, suppress(_DeepEnough):
            for layer in layers:
                hook = self.blocks[layer - 1].register_forward_hook(partial(keep, layer))
                hooks.callback(hook.remove)
            z = self.run(self.embed(tree.tokens), tree.positions, tree)
        y = torch.stack([found[layer] for layer in layers], dim=1)
        require_finite(y)
        return y, z

    @torch.inference_mode()
    def logits(self, z: Float[Tensor, "token n"]) -> Float[Tensor, "token vocabulary"]:
        """In float32, after the model's own scale and soft cap."""
        logits = self._head(z.to(self.unembedding.device)).float()
        if self._logit_scale != 1:
            logits *= self._logit_scale
        return torch.tanh(logits / self._logit_cap) * self._logit_cap if self._logit_cap else logits

    @torch.inference_mode()
    def output_directions(self, tokens: Sequence[int]) -> NDArray[Any]:
        """[token, n]: the directions of the last block's output that these tokens' logits read."""
        rows = self.unembedding[list(tokens)].float().cpu()
        return (rows @ self._final_norm_matrix.T).numpy()

    @cached_property
    def _final_norm_matrix(self) -> Float[Tensor, "n n"]:
        """What the final norm does to a direction, up to a factor and without its bias."""
        in_blocks = set(self.blocks.modules())
        outside = [module for module in self._body.modules() if module not in in_blocks]
        norms = [module for module in outside if "Norm" in type(module).__name__]
        norm = norms[-1] if norms else nn.Identity()
        basis = torch.eye(self.unembedding.shape[1]).to(self.unembedding)
        matrix: Tensor = (norm(basis) - norm(-basis)).float().cpu()
        return matrix

    def logit_slopes(self, logits: Tensor) -> Tensor | float:
        """The derivative of each logit with respect to its unembedding row's product with z."""
        flattening = 1 - (logits / self._logit_cap) ** 2 if self._logit_cap else 1.0
        slopes: Tensor | float = self._logit_scale * flattening
        return slopes


def job_model(
    folder: Path, dtype: str, device: str, untrained_seed: int | None = None
) -> LanguageModel:
    """The model of a job, which an earlier job of its bundle may have loaded. Do not change it."""

    def load() -> nullcontext[LanguageModel]:
        loaded = load_pretrained(folder, dtype, choose_device(device))
        if untrained_seed is not None:
            loaded = forget_training(loaded, untrained_seed)
        return nullcontext(LanguageModel(loaded, dtype, device))

    with SLOT.using((folder, dtype, device, untrained_seed), load) as model:
        return model
