"""Compare packed passes and decoding with one whole pass of `PlainModel`, block by block.

Each block is given what it was given in transformers, so rounding does not grow with depth. Its
attention is compared by itself, since very large activations would hide it in the block's output.

reference = record_reference(load_pretrained(folder, dtype, "cpu"))
compare(LanguageModel(folder, dtype, device), reference).require_agreement("The model")
"""

import itertools
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from tokengeo.errors import UserError
from tokengeo.models.attention import Plan
from tokengeo.models.blocks import ATTENTION, Outputs, Part, recording
from tokengeo.models.causal_model import CausalModel
from tokengeo.models.description import context_length
from tokengeo.models.finite import require_finite
from tokengeo.models.plain_model import PlainModel
from tokengeo.models.plain_state import State, regrouped
from tokengeo.models.prefix_tree import PrefixTree
from tokengeo.models.quantisation import is_packed
from tokengeo.models.shared_cache import Entry, Prefill, SharedCache, Step

if TYPE_CHECKING:
    from tokengeo.models.language_model import LanguageModel

SAMPLE_LENGTH = 32
DECODED_STEPS, PLAIN_STEPS = 3, 8
FLOAT32_TOLERANCE = 1e-3
# In 16 bits, two correct computations differ by about the model's own rounding noise.
NOISE_MULTIPLE = 2
MOST_ALLOWED = 0.1  # where rounding explains more, a comparison tells nothing either way
OTHER_KERNELS_MULTIPLE = 3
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

    @property
    def _telling(self) -> dict[Part, float]:
        return {part: each for part, each in self.tolerances.items() if each <= MOST_ALLOWED}

    def allowing_other_kernels(self) -> "Comparison":
        """A recurrent layer has one kernel for whole passes, and quite another for steps."""
        wider = {
            part: min(OTHER_KERNELS_MULTIPLE * each, MOST_ALLOWED)
            for part, each in self._telling.items()
        }
        return Comparison(self.errors, self.tolerances | wider)

    def fault(self, every_token: bool = False) -> str:
        """The first error that is not within tolerance, in words; empty if there is none.

        The median token counts by default, because rounding may send a token to other experts.
        """
        for kind, by_part in self.errors.items():
            for part, tolerance in self._telling.items():
                error = float(by_part[part].max() if every_token else by_part[part].median())
                if not error <= tolerance:
                    where = f" in block {part.block}" if part.block else ""
                    return (
                        f"its {part.what} in {kind} differ from transformers' by "
                        f"{error:.2%}{where}, and rounding explains at most {tolerance:.2%}"
                    )
        return ""

    def require_agreement(self, name: str) -> None:
        """Raise a `UserError` that begins with `name` if there is a `fault`."""
        if fault := self.fault():
            raise UserError(f"{name} is not supported: {fault}.")
        telling = self._telling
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
    plain = PlainModel(model)
    # Quantised layers compute in 16 bits or fewer, whatever the precision of the others.
    dtype = torch.bfloat16 if is_packed(model) else plain.embedding.dtype
    vocabulary = len(plain.embedding)
    length = min(SAMPLE_LENGTH, context_length(model.config) or SAMPLE_LENGTH)
    # Both ends of a vocabulary hold special and untrained tokens.
    tokens = random.Random(0).choices(range(vocabulary // 8, vocabulary // 2), k=length)

    def run(passed_on: Outputs) -> Outputs:
        with recording(plain.blocks, range(length), passed_on) as found:
            logits = plain.own_logits(tokens)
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
        run = partial(model.run, model.embed(fed), positions, plan)
        return _errors(model, run, {place: positions[place] for place in places}, reference)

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
    return Comparison(errors | {"decoding": _together(steps)}, reference.tolerances)


@torch.inference_mode()
def compare_plain(model: PlainModel, reference: Reference) -> Comparison:
    """Run the reference's first tokens as a prefix, and decode the rest among other rows."""
    tokens, state, own_row = reference.tokens, State(), 0
    prefix = tokens[:-PLAIN_STEPS]
    everywhere = {place: place for place in range(len(prefix))}
    errors = _errors(model, partial(model.run, [prefix], state), everywhere, reference)
    steps: list[dict[Part, Tensor]] = []
    for position, token in list(enumerate(tokens))[len(prefix) :]:
        if model.copies_states and len(steps) == 1:
            stray = model.state_after(tokens[:position][::-1])
            state, own_row = regrouped([state.copy(), stray], [1, 0, 1]), 1
        rows = [[token if row == own_row else token + 1] for row in range(state.rows)]
        run = partial(model.run, rows, state)
        steps.append(_errors(model, run, {own_row: position}, reference))
    return Comparison({"a prefix": errors, "decoding": _together(steps)}, reference.tolerances)


def is_causal(model: PlainModel, reference: Reference) -> bool:
    """Whether the first half of the reference's tokens gives the same without the second."""
    half = len(reference.tokens) // 2
    found = _centred(model.own_logits(reference.tokens[:half]))
    errors = _relative_errors(found, reference.outputs[LOGITS][:half])
    return bool(errors.max() <= reference.tolerances[LOGITS])


def _errors(
    model: CausalModel, run: Callable[[], Tensor], positions: dict[int, int], reference: Reference
) -> dict[Part, Tensor]:
    """Of a pass that gives z. `positions` has, by place, those of its tokens in the reference."""
    places, theirs = list(positions), list(positions.values())
    expected = {part: each[theirs] for part, each in reference.outputs.items()}
    with recording(model.blocks, places, expected) as found:
        z = run()
    found[LOGITS] = _centred(model.logits(z[places]))
    return {part: _relative_errors(found[part], each) for part, each in expected.items()}


def _together(steps: Sequence[dict[Part, Tensor]]) -> dict[Part, Tensor]:
    return {part: torch.cat([each[part] for each in steps]) for part in steps[0]}


def _centred(logits: Tensor) -> Tensor:
    """A constant added to all logits changes no probability, so it is taken out."""
    logits = logits.float().cpu()
    return logits - logits.mean(-1, keepdim=True)


def _relative_errors(found: Tensor, expected: Tensor) -> Tensor:
    if found.shape != expected.shape:
        return torch.tensor([torch.inf])
    errors: Tensor = (found - expected).norm(dim=-1) / expected.norm(dim=-1).clamp(min=1e-30)
    return errors
