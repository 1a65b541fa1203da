"""Stock transformers, with hooks for activations and edits.

It runs the models that cannot share prefixes, and is what all the others are compared with.
No row is ever padded, since a recurrent layer or a count of places would see the padding.
"""

import inspect
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn
from transformers import DynamicCache

from tokengeo.models.causal_model import CausalModel
from tokengeo.models.finite import require_finite
from tokengeo.models.plain_state import State, regrouped
from tokengeo.models.prefix_tree import PrefixTree

# To go further along a known sequence, one pass over all of it is quicker than single steps.
MOST_STEPS_REPLAYED = 16
TYPICAL_LENGTH = 256  # a recurrent state counts as its share of so many tokens

_Read = tuple[list[int], Tensor, Tensor | None]  # some nodes, their residuals, and perhaps their z


class PlainModel(CausalModel):
    """It leaves the transformers model as it is."""

    def __init__(self, model: Any, copies_states: bool = True) -> None:
        """Without `copies_states`, only one sequence at a time may be in progress."""
        super().__init__(model, model.get_input_embeddings().weight.device.type)
        self._model, self.copies_states = model, copies_states
        self._arguments = inspect.signature(model.forward).parameters
        self._cache_name = "state" if "state" in self._arguments else "cache"  # as RWKV has it

    @torch.inference_mode()
    def own_logits(self, tokens: list[int]) -> Float[Tensor, "token vocabulary"]:
        """From the model's own head, in one pass with no cache."""
        ids = torch.tensor([tokens], device=self.embedding.device)
        logits: Tensor = self._model(input_ids=ids, use_cache=False).logits[0]
        return logits.float()

    @torch.inference_mode()
    def run(
        self, rows: Sequence[Sequence[int | Tensor]], state: State | None = None
    ) -> Float[Tensor, "place n"]:
        """z of rows of one length, which `state` then includes. A vector stands for an embedding.

        A state that has begun takes one token at a time: Mamba would start afresh on several.
        """
        self._require_context(len(rows[0]) + (state.length if state else 0))
        fed = [item for row in rows for item in row]
        vectors = {place: item for place, item in enumerate(fed) if isinstance(item, Tensor)}
        tokens = [0 if isinstance(item, Tensor) else item for item in fed]
        ids = torch.tensor(tokens, device=self.embedding.device).view(len(rows), -1)
        found = []

        def edit(_module: nn.Module, _inputs: Any, embeddings: Tensor) -> None:
            for place, vector in vectors.items():
                embeddings[divmod(place, ids.shape[1])] = vector

        def take_z(_head: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            found.append(inputs[0].flatten(0, 1))
            return inputs[0][:, :0]  # most places need no logits

        given = self._continuing(state, ids) if state else {}
        head = self._model.get_output_embeddings()
        with self._embed.register_forward_hook(edit), head.register_forward_pre_hook(take_z):
            output = self._model(input_ids=ids, use_cache=state is not None, **given)
        if state:
            state.cache, state.rows = output.get(self._cache_name, state.cache), len(rows)
            state.length += ids.shape[1]
        return found[0]

    def _continuing(self, state: State, ids: Tensor) -> dict[str, Any]:
        """The arguments that `generate` would give."""
        if not state.length and self._model._supports_default_dynamic_cache():
            state.cache = DynamicCache(config=self._model.config)
        given = {self._cache_name: state.cache}
        if "position_ids" in self._arguments:
            positions = state.length + torch.arange(ids.shape[1], device=ids.device)
            given["position_ids"] = positions.expand_as(ids)
        return given

    def state_after(self, tokens: Sequence[int]) -> State:
        """Of one row."""
        if not self.copies_states:
            self.run([[0]])  # with no cache, which clears what RecurrentGemma's layers keep
        state = State()
        if tokens:
            self.run([tokens], state)
        return state

    @torch.inference_mode()
    def residuals(
        self, tree: PrefixTree, nodes: list[int], layers: Sequence[int], finish: bool = False
    ) -> tuple[Float[Tensor, "node layer n"], Tensor | None]:
        """Each path is a pass of its own, but for those that leave the longest by one token."""
        y: dict[int, Tensor] = {}
        z: dict[int, Tensor] = {}
        for read, some_y, some_z in self._read_tree(tree, set(nodes), layers, finish):
            y.update(zip(read, some_y, strict=True))
            if some_z is not None and finish:
                z.update(zip(read, some_z, strict=True))
        found = torch.stack([y[node] for node in nodes])
        require_finite(found)
        return found, torch.stack([z[node] for node in range(len(z))]) if finish else None

    def _read_tree(
        self, tree: PrefixTree, wanted: set[int], layers: Sequence[int], finish: bool
    ) -> Iterator[_Read]:
        paths = [tree.path_to(leaf) for leaf in tree.leaves]
        trunk = max(paths, key=len)
        twigs: dict[int, list[int]] = defaultdict(list)  # by position
        unread = set(range(len(tree.tokens))) if finish else wanted
        for path in paths:
            is_twig = path is not trunk and len(path) > 1 and path[-2] == trunk[len(path) - 2]
            if is_twig and self.copies_states:
                twigs[len(path) - 1].append(path[-1])
            elif places := [place for place, node in enumerate(path) if node in unread]:
                run = partial(self.run, [[tree.tokens[node] for node in path]])
                y, z = self._read(run, places, layers, finish)
                unread = unread.difference(path)
                yield [path[place] for place in places], y, None if z is None else z[places]
        yield from self._read_twigs(tree, [tree.tokens[node] for node in trunk], twigs, layers)

    def _read_twigs(
        self,
        tree: PrefixTree,
        trunk: list[int],
        twigs: Mapping[int, list[int]],
        layers: Sequence[int],
    ) -> Iterator[_Read]:
        """Step along the trunk, and give each twig a copy of its state."""
        state = State()
        for position, leaves in sorted(twigs.items()):
            if not state.length or position - state.length > MOST_STEPS_REPLAYED:
                state = self.state_after(trunk[:position])
            for token in trunk[state.length : position]:
                self.run([[token]], state)
            rows = [*([tree.tokens[leaf]] for leaf in leaves), [trunk[position]]]
            state = regrouped([state], [0] * len(rows))
            run = partial(self.run, rows, state)
            y, z = self._read(run, list(range(len(leaves))), layers, finish=True)
            assert z is not None
            yield leaves, y, z[:-1]
            state = regrouped([state], [len(leaves)])

    def tokens_held(self, length: int) -> int:
        """What a row of this length takes of `cache_tokens`, with its recurrent states."""
        taken, sizes = self._bytes_held(length), self._cache_bytes_per_token
        return max(math.ceil(taken[device] / size) for device, size in sizes.items())

    @cached_property
    def _cache_bytes_per_token(self) -> Mapping[torch.device, int]:
        taken = self._bytes_held(TYPICAL_LENGTH)
        sizes = {device: math.ceil(size / TYPICAL_LENGTH) for device, size in taken.items()}
        return sizes or {self.embedding.device: 1}  # some models keep their state in themselves

    def _bytes_held(self, length: int) -> Counter[torch.device]:
        """A window is taken to hold every token."""
        one, two = self._bytes_of_short_rows
        return Counter({at: one[at] + (length - 1) * (two[at] - one[at]) for at in two})

    @cached_property
    def _bytes_of_short_rows(self) -> list[Counter[torch.device]]:
        return [self.state_after([0] * length).bytes_by_device for length in (1, 2)]

    def _final_norm(self) -> nn.Module:
        """Found by a pass, since Gemma 3n lists other norms after it."""
        ran: list[nn.Module] = []
        outside = set(self._model.modules()) - set(self.blocks.modules())
        norms = [each for each in outside if "Norm" in type(each).__name__]
        with ExitStack() as hooks:
            for module in (*norms, self.blocks[-1]):
                hooks.enter_context(module.register_forward_hook(lambda own, *_: ran.append(own)))
            self.run([[0]])
        return nn.Identity() if ran[-1] is self.blocks[-1] else ran[-1]
