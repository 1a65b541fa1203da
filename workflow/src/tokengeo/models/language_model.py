"""Load a causal language model, and on the fast path give it our attention."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from jaxtyping import Float
from safetensors import SafetensorError
from torch import Tensor, nn

from tokengeo.errors import UserError
from tokengeo.models import attention
from tokengeo.models.adapters import adapted_in
from tokengeo.models.causal_model import CausalModel
from tokengeo.models.comparison import compare, compare_plain, record_reference
from tokengeo.models.description import (
    architecture_name,
    find_class,
    find_support,
    first_line,
    read_config,
    slower_path_notice,
)
from tokengeo.models.devices import settle_for_cpu
from tokengeo.models.fast_linear import PackedLinear, can_pack, pack_linear_layers
from tokengeo.models.finite import require_finite, require_finite_weights
from tokengeo.models.plain_model import PlainModel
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
    return "sdpa" if find_class(config)._supports_sdpa and not is_capped else "eager"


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
            model, loading = find_class(config).from_pretrained(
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


class LanguageModel(CausalModel):
    """A transformers model whose attention is ours, so that sequences can share prefixes."""

    def __init__(
        self, source: Any, dtype: str = "float32", device: str = "auto", check: bool = True
    ) -> None:
        """`source` is a folder, or a transformers model that this takes over.

        With `check`, a model is refused unless it gives what it gave before it was taken over.
        """
        device = choose_device(device)
        model = load_pretrained(source, dtype, device) if isinstance(source, Path) else source
        super().__init__(model, device)
        self._body = model.get_decoder()

        reference = record_reference(model) if check else None
        model.set_attn_implementation(attention.NAME)
        pack_linear_layers(self.blocks)
        if can_pack(head := model.get_output_embeddings()):
            self._head = PackedLinear(head)
        if reference:
            compare(self, reference).require_agreement(_name_with_precision(model))

    @cached_property
    def _cache_bytes_per_token(self) -> Mapping[torch.device, int]:
        cache = SharedCache(prefixes=1, prefix_room=1, rows=0, row_room=0)
        self.run(self.embed([0]), [0], Prefill(cache, prefix=0, start=0))
        return cache.bytes_by_device

    @torch.inference_mode()
    def run(
        self, vectors: Float[Tensor, "token n"], positions: Sequence[int], plan: attention.Plan
    ) -> Float[Tensor, "token n"]:
        """z, after the final norm, for every token."""
        self._require_context(max(positions) + 1)
        position_ids = torch.tensor([positions], device=vectors.device)
        with attention.following(plan):
            out = self._body(
                inputs_embeds=vectors[None], position_ids=position_ids, use_cache=False
            )
        z: Tensor = out.last_hidden_state[0]
        return z

    def residuals(
        self, tree: PrefixTree, nodes: list[int], layers: Sequence[int], finish: bool = False
    ) -> tuple[Float[Tensor, "node layer n"], Tensor | None]:
        """The whole tree is one pass."""
        vectors = self.embed(tree.tokens)
        y, z = self._read(lambda: self.run(vectors, tree.positions, tree), nodes, layers, finish)
        require_finite(y)
        return y, z

    def _final_norm(self) -> nn.Module:
        in_blocks = set(self.blocks.modules())
        outside = [module for module in self._body.modules() if module not in in_blocks]
        norms = [module for module in outside if "Norm" in type(module).__name__]
        projection = getattr(self._body, "project_out", None)  # to OPT-350m's narrower head
        return nn.Sequential(*norms[-1:], projection or nn.Identity())


def _name_with_precision(model: Any) -> str:
    precision = str(model.get_input_embeddings().weight.dtype).removeprefix("torch.")
    return f"{architecture_name(model.config)} in {precision}"


def on_its_path(model: Any, device: str) -> CausalModel:
    """Take over a transformers model, on the fastest path that its architecture allows."""
    path = find_support(model.config).path
    if path == "fast":
        return LanguageModel(model, device=device)
    plain = PlainModel(model, copies_states=path == "plain")
    comparison = compare_plain(plain, record_reference(model))
    comparison.allowing_other_kernels().require_agreement(_name_with_precision(model))
    return plain


def load_model(folder: Path, dtype: str, device: str) -> CausalModel:
    """For use outside a run, which has said already if the path is a slower one."""
    if notice := slower_path_notice(folder):
        print(notice, file=sys.stderr)
    return on_its_path(load_pretrained(folder, dtype, choose_device(device)), device)


def job_model(
    folder: Path, dtype: str, device: str, untrained_seed: int | None = None
) -> CausalModel:
    """The model of a job, which an earlier job of its bundle may have loaded. Do not change it."""

    def load() -> nullcontext[CausalModel]:
        loaded = load_pretrained(folder, dtype, choose_device(device))
        if untrained_seed is not None:
            loaded = forget_training(loaded, untrained_seed)
        return nullcontext(on_its_path(loaded, device))

    with SLOT.using((folder, dtype, device, untrained_seed), load) as model:
        return model
