"""Activations for the probe set, for swaps and for steps, from one pass per problem."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tokengeo.models.causal_model import CausalModel
from tokengeo.models.finite import require_finite
from tokengeo.models.prefix_tree import PrefixTree

SWAPS_AT_ONCE = 256
VOCABULARY_AT_ONCE = 16_384
FRAME = ("z", "g", "y", "embedding1", "embedding2", "unembedding1", "unembedding2")


def last_token_residuals(
    model: CausalModel, prompts: Sequence[list[int]], layers: Sequence[int]
) -> NDArray[Any]:
    """These blocks' outputs at each prompt's last token, as [prompt, layer, n]."""
    tree = PrefixTree()
    ends = [tree.add(prompt)[-1] for prompt in prompts]
    return model.residuals(tree, ends, layers)[0].numpy()


@torch.inference_mode()
def swap_activations(
    model: CausalModel,
    prompt: list[int],
    greedy: list[int],
    steps: list[int],
    runners_up: list[int],
    layer: int,
) -> dict[str, NDArray[Any]]:
    """What the holonomy needs, for a greedy completion swapped at `steps` for `runners_up`.

    Per swap: `z`, the final hidden state that chose the token; the gradient `g`; the residuals
    `y_greedy` and `y_branch` at either token; `p1`, `p2`, `entropy`; and `top_pair_agrees`, which
    says whether this pass also finds those two tokens likeliest. `z_by_step` is z at every step.
    """
    tree = PrefixTree()
    path = tree.add(prompt + greedy)
    deciding = [path[len(prompt) + step - 1] for step in steps]
    kept = [path[len(prompt) + step] for step in steps]
    swapped = [tree.add([token], node)[0] for token, node in zip(runners_up, deciding, strict=True)]
    y, every_z = model.residuals(tree, kept + swapped, [layer], finish=True)
    assert every_z is not None
    z = every_z[deciding].to(model.unembedding.device)
    require_finite(z)
    pairs = torch.tensor([[greedy[step] for step in steps], runners_up], device=z.device).T
    blocks = zip(z.split(SWAPS_AT_ONCE), pairs.split(SWAPS_AT_ONCE), strict=True)
    terms = (_charge_terms(model, some, model.logits(some), pair) for some, pair in blocks)
    p, g, agrees, entropy = (torch.cat(part).cpu() for part in zip(*terms, strict=True))
    return {
        "z": z.float().cpu().numpy(),
        "g": g.numpy(),
        "y_greedy": y[: len(steps), 0].numpy(),
        "y_branch": y[len(steps) :, 0].numpy(),
        "p1": p[:, 0].double().numpy(),
        "p2": p[:, 1].double().numpy(),
        "top_pair_agrees": agrees.numpy(),
        "entropy": entropy.double().numpy(),
        "z_by_step": every_z[path[len(prompt) - 1 : -1]].float().cpu().numpy(),
    }


@torch.inference_mode()
def step_activations(
    model: CausalModel,
    prompt: list[int],
    base: list[int],
    steps: list[int],
    layers: Sequence[int],
    y_layer: int,
) -> tuple[list[NDArray[Any]], dict[str, NDArray[Any]]]:
    """Each layer's residuals just before `steps` and at the base's end, and each step's geometry.

    That is its `top_tokens`, their `top_probabilities`, its `entropy`, and its `frame`.
    """
    tree = PrefixTree()
    path = tree.add(prompt + base)
    before = [path[len(prompt) + step - 1] for step in (*steps, len(base))]
    taken = [path[len(prompt) + step] for step in steps]
    nodes, read = sorted({*before, *taken}), sorted({*layers, y_layer})
    found, every_z = model.residuals(tree, nodes, read, finish=True)
    assert every_z is not None
    z = every_z[before[:-1]].to(model.unembedding.device)
    require_finite(z)

    def residuals(wanted: list[int], layer: int) -> Tensor:
        return found[np.searchsorted(nodes, wanted).tolist(), read.index(layer)]

    y = residuals(taken, y_layer)
    blocks = zip(z.split(SWAPS_AT_ONCE), y.split(SWAPS_AT_ONCE), strict=True)
    parts = [_at_top_pair(model, *block) for block in blocks]
    geometry = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return [residuals(before, layer).numpy() for layer in layers], geometry


def _at_top_pair(model: CausalModel, z: Tensor, y: Tensor) -> dict[str, NDArray[Any]]:
    logits = model.logits(z)
    pairs = logits.topk(2).indices
    p, g, _, entropy = _charge_terms(model, z, logits, pairs)
    has_q = y.shape == z.shape
    vectors = [vector.float().cpu().numpy() for vector in (z, g, y if has_q else z)]
    for matrix in (model.embedding, model.unembedding):
        vectors += [token_rows(matrix, tokens) for tokens in pairs.T.tolist()]
    # Blurriness and |q| depend only on lengths and angles. So the vectors of `FRAME` are kept
    # in an orthonormal basis of their span, which takes 49 numbers at any width.
    frame = np.asarray(np.linalg.qr(np.stack(vectors, -1, dtype=float), "r")).mT
    if not has_q:  # y lies in another space
        frame[:, FRAME.index("y")] = np.nan
    return {
        "top_tokens": pairs.cpu().numpy(),
        "top_probabilities": p.cpu().double().numpy(),
        "entropy": entropy.cpu().double().numpy(),
        "frame": frame,
    }


def _charge_terms(
    model: CausalModel, z: Tensor, logits: Tensor, pairs: Tensor
) -> tuple[Tensor, ...]:
    """(p1 and p2, the gradient of log(p1 p2) at unit z, whether they are on top, entropy)"""
    p = logits.softmax(-1)
    # Either order counts, and so do ties, which are common in bfloat16.
    agrees = logits.gather(1, pairs).min(-1).values >= logits.topk(2).values[:, 1]
    # The derivative of log(p1 p2) by logit i is [i is one of the pair] - 2 p_i.
    by_logit = (-2 * p).scatter_add_(1, pairs, torch.ones_like(p[:, :2]))
    by_product = by_logit * model.logit_slopes(logits)
    # In blocks, so that no float32 copy of the whole unembedding matrix is made.
    blocks = zip(
        by_product.split(VOCABULARY_AT_ONCE, 1),
        model.unembedding.split(VOCABULARY_AT_ONCE),
        strict=True,
    )
    by_z = torch.stack([weights @ rows.float() for weights, rows in blocks]).sum(0)
    gradient = z.float().norm(dim=-1, keepdim=True) * by_z
    return p.gather(1, pairs), gradient, agrees, torch.special.entr(p).sum(-1)


def volumes(
    z: NDArray[Any], matrix: Tensor, first: Sequence[int], second: Sequence[int]
) -> NDArray[Any]:
    """Of the box spanned by unit z and two tokens' rows: the blurriness without its charge."""
    edges = np.stack([z, token_rows(matrix, first), token_rows(matrix, second)], -1, dtype=float)
    heights = np.diagonal(np.linalg.qr(edges, "r"), axis1=1, axis2=2)
    return np.asarray(np.abs(heights[:, 1] * heights[:, 2]))


def token_rows(matrix: Tensor, tokens: Sequence[int]) -> NDArray[Any]:
    """These tokens' rows of an embedding or unembedding matrix, in float32."""
    return matrix[list(tokens)].float().cpu().numpy()
