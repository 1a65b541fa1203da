"""Compare our packed passes and our decoding with plain transformers, block by block.

Each block is given what it was given in transformers, so rounding does not grow with depth. Its
attention is compared by itself, since very large activations would hide it in the block's output.

reference = record_reference(load_pretrained(folder, dtype, "cpu"))
compare(LanguageModel(folder, dtype, device), reference).require_agreement("The model")
"""

import itertools
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from tokengeo.errors import UserError
from tokengeo.models.attention import Plan
from tokengeo.models.blocks import ATTENTION, Outputs, Part, blocks_of, recording
from tokengeo.models.description import context_length
from tokengeo.models.finite import require_finite
from tokengeo.models.prefix_tree import PrefixTree
from tokengeo.models.quantisation import is_packed
from tokengeo.models.shared_cache import Entry, Prefill, SharedCache, Step

if TYPE_CHECKING:
    from tokengeo.models.language_model import LanguageModel

SAMPLE_LENGTH = 32
DECODED_STEPS = 3
FLOAT32_TOLERANCE = 1e-3
# In 16 bits, two correct computations differ by about the model's own rounding noise.
NOISE_MULTIPLE = 2
MOST_ALLOWED = 0.1  # where rounding explains more, a comparison tells nothing either way
LOGITS = Part("logits")


@dataclass(frozen=True)
class Reference:
    """What plain transformers gives for a sample of tokens."""

    tokens: list[int]
    outputs: Outputs
    tolerances: dict[Part, float]  # the relative error that rounding alone can explain


@dataclass(frozen=True)
class Comparison:
    """Each token's relative error against a `Reference`, by kind of pass and by part."""

    errors: dict[str, dict[Part, Tensor]]
    tolerances: dict[Part, float]

    def require_agreement(self, name: str, every_token: bool = False) -> None:
        """Raise a `UserError` that begins with `name`, unless the errors are within tolerance.

        The median token counts by default, because rounding may send a token to other experts.
        """
        telling = {part: each for part, each in self.tolerances.items() if each <= MOST_ALLOWED}
        for kind, by_part in self.errors.items():
            for part, tolerance in telling.items():
                error = float(by_part[part].max() if every_token else by_part[part].median())
                if not error <= tolerance:
                    where = f" in block {part.block}" if part.block else ""
                    raise UserError(
                        f"{name} is not supported: its {part.what} in {kind} differ from "
                        f"transformers' by {error:.2%}{where}, and rounding explains at most "
                        f"{tolerance:.2%}."
                    )
        checked = [part in telling for part in self.tolerances if part.what == ATTENTION]
        if checked.count(True) <= checked.count(False):
            print(
                f"Warning: {name} could not be checked against transformers in "
                f"{checked.count(False)} of its {len(checked)} blocks, where rounding alone "
                f"explains an error of over {MOST_ALLOWED:.0%} in attention. Its results depend on "
                "rounding too, so set its `dtype` to float32 if that fits.",
                file=sys.stderr,
            )


@torch.inference_mode()
def record_reference(model: Any) -> Reference:
    """Run a transformers model that no `LanguageModel` has taken over."""
    embedding = model.get_input_embeddings()
    # Quantised layers compute in 16 bits or fewer, whatever the precision of the others.
    dtype = torch.bfloat16 if is_packed(model) else embedding.weight.dtype
    length = min(SAMPLE_LENGTH, context_length(model.config) or SAMPLE_LENGTH)
    # Both ends of a vocabulary hold special and untrained tokens.
    ordinary = range(len(embedding.weight) // 8, len(embedding.weight) // 2)
    tokens = random.Random(0).choices(ordinary, k=length)

    def run(passed_on: Outputs) -> Outputs:
        ids = torch.tensor([tokens], device=embedding.weight.device)
        with recording(blocks_of(model), range(length), passed_on) as found:
            logits = model(ids, use_cache=False).logits[0]
        require_finite(logits)
        return found | {LOGITS: _centred(logits)}

    outputs = run({})
    if dtype == torch.float32:
        return Reference(tokens, outputs, dict.fromkeys(outputs, FLOAT32_TOLERANCE))
    # How much a block magnifies rounding depends on its weights, so that is measured.
    with _rounding_otherwise(model):
        shaken = run(outputs)
    last_bit = torch.finfo(dtype).eps
    tolerances = {
        part: last_bit + NOISE_MULTIPLE * float(_relative_errors(shaken[part], each).mean())
        for part, each in outputs.items()
    }
    return Reference(tokens, outputs, tolerances)


@contextmanager
def _rounding_otherwise(model: Any) -> Iterator[None]:
    """Move about half of the numbers that each weight matrix gives by their last bit."""
    seeds = itertools.count()

    def shake(_module: Any, _inputs: Any, output: Any) -> Any:
        if not isinstance(output, Tensor) or not output.is_floating_point():  # as from a router
            return output
        generator = torch.Generator(output.device).manual_seed(next(seeds))
        shifts = torch.rand(output.shape, generator=generator, device=output.device) * 2 - 1
        last_bit = torch.finfo(torch.bfloat16 if is_packed(model) else output.dtype).eps
        return (output * (1 + shifts * last_bit * 0.75)).to(output.dtype)

    with ExitStack() as hooks:
        for module in model.modules():
            own = (*module.parameters(recurse=False), *module.buffers(recurse=False))
            if any(weight.ndim > 1 for weight in own):  # GPTQ and AWQ keep theirs in buffers
                hooks.enter_context(module.register_forward_hook(shake))
        yield


@torch.inference_mode()
def compare(model: "LanguageModel", reference: Reference) -> Comparison:
    """Run the reference's tokens in a packed pass, as a prefix, and as branches of that prefix."""
    tokens, everywhere = reference.tokens, range(len(reference.tokens))

    def errors_of(
        plan: Plan, fed: list[int], positions: Sequence[int], places: Sequence[int]
    ) -> dict[Part, Tensor]:
        """Of the tokens that are fed, those at `places` are the reference's."""
        theirs = [positions[place] for place in places]
        expected = {part: each[theirs] for part, each in reference.outputs.items()}
        with recording(model.blocks, places, expected) as found:
            z = model.run(model.embed(fed), positions, plan)
        found[LOGITS] = _centred(model.logits(z[list(places)]))
        return {part: _relative_errors(found[part], each) for part, each in expected.items()}

    tree = PrefixTree()
    nodes: list[int] = []
    for token in tokens:
        # A stray branch at every third token lies between neighbours in the flat sequence.
        if len(nodes) % 3 == 1:
            tree.add([token + 1], nodes[-1])
        nodes += tree.add([token], *nodes[-1:])
    errors = {"a packed pass": errors_of(tree, tree.tokens, tree.positions, nodes)}

    # Rows leave one prefix at several points, and are fed its next tokens.
    starts = range(len(tokens) - DECODED_STEPS, 0, -DECODED_STEPS)
    cache = SharedCache(1, len(tokens), len(starts), DECODED_STEPS)
    errors["a prefix"] = errors_of(Prefill(cache, 0, 0), tokens, everywhere, everywhere)
    steps = []
    for step in range(DECODED_STEPS):
        current = [start + step for start in starts]
        plan = Step(cache, [Entry(row, 0, shared, step) for row, shared in enumerate(starts)])
        steps.append(errors_of(plan, [tokens[at] for at in current], current, range(len(starts))))
    errors["decoding"] = {part: torch.cat([each[part] for each in steps]) for part in steps[0]}
    return Comparison(errors, reference.tolerances)


def _centred(logits: Tensor) -> Tensor:
    """A constant added to all logits changes no probability, so it is taken out."""
    logits = logits.float().cpu()
    return logits - logits.mean(-1, keepdim=True)


def _relative_errors(found: Tensor, expected: Tensor) -> Tensor:
    if found.shape != expected.shape:
        return torch.tensor([torch.inf])
    errors: Tensor = (found - expected).norm(dim=-1) / expected.norm(dim=-1).clamp(min=1e-30)
    return errors
