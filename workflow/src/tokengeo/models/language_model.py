"""A loaded causal language model, reduced to the parts that the studies use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from jaxtyping import Float
from numpy.typing import NDArray
from torch import Tensor, nn

from tokengeo.errors import UserError
from tokengeo.models import attention
from tokengeo.models.description import model_class, read_config
from tokengeo.models.fast_linear import PackedLinear, can_pack, pack_linear_layers
from tokengeo.models.prefix_tree import PrefixTree

Nudge = tuple[int, NDArray[Any]]  # a block, from 1, and the vector to add to its output


class _DeepEnough(Exception):
    pass


def choose_device(device: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((name for name, found in available.items() if found), "cpu")
    if not available.get(device, True):
        raise UserError(f"The model's device is {device}, and PyTorch finds none on this machine.")
    return device


def load_pretrained(folder: Path, dtype: str, device: str) -> Any:
    """On CUDA the layers are spread over all visible GPUs."""
    config = read_config(folder)
    # Only the eager kernel applies a soft cap, and it is the reference for ours.
    capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    model, loading = model_class(config).from_pretrained(
        folder,
        dtype=getattr(torch, dtype),
        device_map="auto" if device == "cuda" else device,
        attn_implementation="eager" if capped else None,
        output_loading_info=True,
    )
    if missing := sorted(loading["missing_keys"]):
        raise UserError(f"The weights in {folder} lack {missing[0]}, which would be left random.")
    if any(weight.is_meta for weight in model.parameters()):
        raise UserError("The model does not fit on its GPUs. Raise its `gpus`, or use bfloat16.")
    return model.eval().requires_grad_(False)


def forget_training(model: Any, seed: int) -> Any:
    """Draw every weight afresh, as the architecture does before training."""
    for part in (*model.modules(), *model.parameters()):
        part._is_hf_initialized = False  # transformers skips whatever it has loaded
    torch.manual_seed(seed)
    model.initialize_weights()
    return model


class LanguageModel:
    def __init__(self, source: Any, dtype: str = "float32", device: str = "auto") -> None:
        """`source` is a folder, or a transformers model that this takes over."""
        self.device = choose_device(device)
        model = load_pretrained(source, dtype, self.device) if isinstance(source, Path) else source
        config = model.config.get_text_config()
        self._body = model.get_decoder()
        self._embed = model.get_input_embeddings()
        head = model.get_output_embeddings()
        self.blocks = next(
            module
            for module in self._body.modules()
            if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers
        )
        self.embedding: Tensor = self._embed.weight
        self.unembedding: Tensor = head.weight
        self._logit_cap = getattr(config, "final_logit_softcapping", None)
        self._logit_scale = getattr(config, "logit_scale", 1) / getattr(config, "logits_scaling", 1)

        sample = list(range(40, 52))
        with torch.inference_mode():
            expected = model(torch.tensor([sample], device=self.embedding.device)).logits[0]
        model.set_attn_implementation(attention.NAME)
        pack_linear_layers(self.blocks)
        self._head: Callable[[Tensor], Tensor] = PackedLinear(head) if can_pack(head) else head
        self._check_against(sample, expected.float(), type(model).__name__)

    def _check_against(self, sample: list[int], expected: Tensor, name: str) -> None:
        """Refuse an architecture whose own forward pass ours does not reproduce."""
        tree = PrefixTree()
        tree.add([*sample[:3], *reversed(sample)])
        nodes = tree.add(sample)
        found = self.logits(self.run_tree(tree)[nodes]).to(expected.device)
        error = (found - expected).norm() / (expected - expected.mean(-1, keepdim=True)).norm()
        if not error < (2e-3 if self.embedding.dtype == torch.float32 else 0.3):
            raise UserError(
                f"{name} in {self.embedding.dtype} is not supported: with shared prefixes its "
                f"logits are off by {error:.1%}."
            )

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

        def push(place: int, vector: Tensor, _block: nn.Module, _inputs: Any, output: Any) -> None:
            hidden = output[0] if isinstance(output, tuple) else output
            hidden[0, place] += vector.to(hidden)

        with ExitStack() as hooks:
            for place, (layer, vector) in nudges.items():
                hook = partial(push, place, torch.from_numpy(vector))
                hooks.enter_context(self.blocks[layer - 1].register_forward_hook(hook))
            yield

    def run_tree(self, tree: PrefixTree) -> Float[Tensor, "token n"]:
        return self.run(self.embed(tree.tokens), tree.positions, tree)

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
            z = self.run_tree(tree)
        y = torch.stack([found[layer] for layer in layers], dim=1)
        require_finite(y)
        return y, z

    @torch.inference_mode()
    def logits(self, z: Float[Tensor, "token n"]) -> Float[Tensor, "token vocabulary"]:
        logits = self._head(z.to(self.unembedding.device)).float()
        if self._logit_scale != 1:
            logits *= self._logit_scale
        return torch.tanh(logits / self._logit_cap) * self._logit_cap if self._logit_cap else logits

    def logit_slopes(self, logits: Tensor) -> Tensor | float:
        """The derivative of each logit with respect to its unembedding row's product with z."""
        flattening = 1 - (logits / self._logit_cap) ** 2 if self._logit_cap else 1.0
        slopes: Tensor | float = self._logit_scale * flattening
        return slopes


def require_finite(values: Tensor) -> None:
    if not values.isfinite().all():
        raise UserError("The model's output is not finite. If its dtype is float16, use bfloat16.")
