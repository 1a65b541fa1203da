"""The parts of `trace`, `forks` and `curve` that need torch. They run in the process of `worker`.

The parent imports this module to name them, so whatever imports torch is imported where it is used.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.config.forks import Search
from tokengeo.config.runtime import Runtime, Server
from tokengeo.errors import UserError
from tokengeo.forks.bases import base_completions
from tokengeo.forks.curves.continuing import Continuer, CurveRule, Drawing, Row, Wanted
from tokengeo.forks.rows import RowMaker
from tokengeo.forks.search import Searched, SwapRule, groups
from tokengeo.forks.stages.branch_activations import middle_layer
from tokengeo.forks.task import AnyAsking
from tokengeo.models.backends import open_backend
from tokengeo.models.backends.protocol import Backend, Limits, Problem
from tokengeo.models.chat import Chat
from tokengeo.models.sources import obtain
from tokengeo.setup.fetched import FetchedModel
from tokengeo.studies.questions.outputs import FORKS

if TYPE_CHECKING:
    from tokengeo.forks.prompting import Prompting
    from tokengeo.models.causal_model import CausalModel
    from tokengeo.models.text import Tokenizer

NamedArrays = dict[str, NDArray[Any]]
HOW_TO_SHORTEN = "Shorten it, or lower max_new_tokens."


@dataclass(frozen=True)
class Asked:
    """How questions are put to the model."""

    chat: Chat
    asking: AnyAsking
    max_new_tokens: int


class HeldModel:
    """One model. Each part is loaded when it is first needed, so bad input is refused early."""

    def __init__(
        self,
        source: str,
        revision: str | None,
        dtype: str,
        device: str,
        server: Server | None = None,
    ) -> None:
        self._source, self._revision, self._dtype, self._device = source, revision, dtype, device
        self._server = server
        self._latest_tokenizer: tuple[Chat, Tokenizer] | None = None
        self._latest_prompting: tuple[Asked, Prompting] | None = None

    @cached_property
    def fetched(self) -> FetchedModel:
        """Its files and sizes."""
        folder, _ = obtain(self._source, self._revision, weights=not self._server)
        return FetchedModel.described(folder, is_served=bool(self._server))

    @cached_property
    def model(self) -> "CausalModel":
        """Its weights."""
        from tokengeo.models.language_model import load_model

        return load_model(self.fetched.folder, self._dtype, self._device)

    def tokenizer(self, chat: Chat) -> "Tokenizer":
        """With these settings of the chat template."""
        if not self._latest_tokenizer or self._latest_tokenizer[0] != chat:
            self._latest_tokenizer = chat, chat.tokenizer(self.fetched.folder)
        return self._latest_tokenizer[1]

    def prompting(self, asked: Asked) -> "Prompting":
        """It is kept between a curve's rounds, since it sorts the whole vocabulary."""
        if not self._latest_prompting or self._latest_prompting[0] != asked:
            tokenizer = self.tokenizer(asked.chat)
            from tokengeo.forks.prompting import Prompting

            made = Prompting.using(self.fetched, asked.asking, tokenizer, asked.max_new_tokens)
            self._latest_prompting = asked, made
        return self._latest_prompting[1]

    def meet_server(self, tokenizer: "Tokenizer", context: int) -> None:
        """Check the server, if there is one. Until the next meeting, its model may not change."""
        if self._server:
            from tokengeo.models.backends.server_check import check_server

            identity = check_server(replace(self._server, identity=None), tokenizer, context)
            self._server = replace(self._server, identity=identity)

    @contextmanager
    def backend(self, limits: Limits) -> Iterator[Backend]:
        """The server's, or else one on the weights."""
        if not self._server:
            yield self._own_backend(limits)
            return
        runtime = Runtime(server=self._server)
        with open_backend("server", self.fetched.folder, "", limits, 0, runtime) as backend:
            yield backend

    def _own_backend(self, limits: Limits) -> Backend:
        """With the batches of a run, which gives its numbers."""
        from tokengeo.models.backends.transformers_backend import TransformersBackend

        cache_tokens = self.model.cache_tokens(Runtime.cache_gb)
        return TransformersBackend(self.model, limits, Runtime.batch_size, cache_tokens)

    def layer(self, given: int | None) -> int:
        """The given layer if the model has it, or for None the middle one."""
        layer = given or middle_layer(self.fetched.description.layers)
        self.fetched.description.check_layer(layer, "layer")
        return layer


def trace_steps(
    held: HeldModel, chat: Chat, prompt: str, max_new_tokens: int, layer: int | None
) -> tuple[int, NamedArrays]:
    """The layer that was read, and the tokens and activations of each greedy step."""
    layer, tokenizer = held.layer(layer), held.tokenizer(chat)
    from tokengeo.models.backends.transformers_backend import TransformersBackend
    from tokengeo.models.description import stop_tokens

    if not (ids := tokenizer.prompt(prompt)):
        raise UserError("The prompt is empty.")
    held.fetched.description.check_length(len(ids) + max_new_tokens, "The prompt", HOW_TO_SHORTEN)

    limits = Limits(max_new_tokens, stop_tokens(held.fetched.folder) | tokenizer.end_tokens())
    (run,) = TransformersBackend(held.model, limits, 1, 0).greedy([Problem(ids, {"": []})])
    others = [top.second for top in run.top_two]
    found = _activations(held.model, ids, run.tokens, list(range(len(others))), others, layer)
    for name, tokens in (("token", run.tokens), ("runner_up", others)):
        found[name] = np.array([tokenizer.piece(token) for token in tokens])
        found[f"{name}_id"] = np.array(tokens)
    return layer, found


@dataclass(frozen=True)
class SearchedQuestion:
    """One question's rows of the search's tables, and more about each of its swaps."""

    greedy: Row
    swaps: list[Row]
    geometry: NamedArrays  # `entropy`, and what the blurriness needs; empty if not asked for


def search_questions(
    held: HeldModel,
    asked: Asked,
    prompts: pd.DataFrame,
    settings: Search,
    rule: SwapRule | Drawing,
    *,
    layer: int | None,
    with_geometry: bool,
) -> list[SearchedQuestion]:
    """The base completions of a table of prompts and their swaps, in the shards of a run."""
    layer, prompting = held.layer(layer), held.prompting(asked)
    problems, given = prompting.problems(prompts), prompting.given_completions(prompts)
    context = prompting.needed_context(problems.values(), HOW_TO_SHORTEN)
    held.meet_server(prompting.tokenizer, context)

    rows, piece, questions = RowMaker(FORKS, prompting.decode), prompting.tokenizer.piece, []
    for shard in map(settings.shard, range(settings.shard_count)):
        with held.backend(prompting.limits) as backend:
            own = {n: problems[n] for n in shard}
            results = list(base_completions(backend, prompting, own, given, rule))
        del backend  # with its cache
        for found in results:
            prompt = problems[found.problem].prompt
            geometry = _geometry(held.model, prompt, found, layer) if with_geometry else {}
            greedy, swaps = rows.greedy(found, prompt, piece), rows.swaps(found, piece)
            questions.append(SearchedQuestion(greedy, swaps, geometry))
    return questions


def count_tokens(held: HeldModel, chat: Chat, text: str) -> int:
    """It needs no weights."""
    return len(held.tokenizer(chat).encode(text))


@dataclass(frozen=True)
class Bases:
    """Completions to sample along. Their answers are read by the parent, between the rounds."""

    asked: Asked
    prompts: pd.DataFrame
    completions: dict[int, Row]
    rule: CurveRule

    def continuers(self, held: HeldModel) -> Iterator[Continuer]:
        """One after another, since they share a backend."""
        prompting = held.prompting(self.asked)
        with held.backend(prompting.limits) as backend:
            for group in groups(backend, prompting.problems(self.prompts)):
                yield Continuer(backend, prompting, group, self.completions, self.rule, FORKS)


def curve_steps(held: HeldModel, bases: Bases) -> dict[int, list[Row]]:
    """Each question's rows of the table of steps."""
    return {n: rows for each in bases.continuers(held) for n, rows in each.steps().items()}


def sample_round(held: HeldModel, bases: Bases, wanted: Sequence[Wanted]) -> list[Row]:
    """`wanted` is in the order of the questions."""
    rows = []
    for continuer in bases.continuers(held):
        own = [each for each in wanted if each.problem in continuer.problems]
        rows += continuer.sample(own, lambda tokens: None)
    return rows


def _geometry(model: "CausalModel", prompt: list[int], found: Searched, layer: int) -> NamedArrays:
    if not found.swaps:
        return {}
    steps = [swap.step for swap in found.swaps]
    swapped = [swap.candidate.token for swap in found.swaps]
    arrays = _activations(model, prompt, found.greedy.tokens, steps, swapped, layer)
    return {name: arrays[name] for name in ("entropy", "p1", "p2", "z", "v1", "v2")}


def _activations(
    model: "CausalModel",
    prompt: list[int],
    greedy: list[int],
    steps: list[int],
    swapped: list[int],
    layer: int,
) -> NamedArrays:
    """What `swap_activations` gives for each swap, and the two tokens' embeddings."""
    from tokengeo.models.activations import swap_activations, token_rows

    found = swap_activations(model, prompt, greedy, steps, swapped, layer)
    del found["z_by_step"]
    found["v1"] = token_rows(model.embedding, [greedy[step] for step in steps])
    found["v2"] = token_rows(model.embedding, swapped)
    return found
