"""Prompts in which one position holds a vector of our choosing. The weights are never touched."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray

from tokengeo.models.cache_budget import prefixes_at_once
from tokengeo.models.causal_model import CausalModel
from tokengeo.models.decoder import Reply, Row, Script
from tokengeo.models.plain_decoder import open_decoder
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation

Result = TypeVar("Result")
SLOT = "\0"
# The vector, or the tokens, that go where a prompt has `SLOT`.
Filling = NDArray[Any] | list[int]


class Prompter:
    """Runs prompts that have a `SLOT`, in batches whose keys and values fit in `cache_gb`."""

    def __init__(
        self,
        model: CausalModel,
        tokenizer: Tokenizer,
        batch_size: int,
        cache_gb: float | None = None,
    ) -> None:
        self.model, self.tokenizer, self._batch_size = model, tokenizer, batch_size
        self._cache_tokens = model.cache_tokens(cache_gb)
        self.tokens_of = cache(lambda text: continuation(tokenizer, text))

    def _run(
        self,
        prompts: Sequence[str],
        fillings: Sequence[Filling],
        script: Callable[[int, list[Any]], Script],
        more_room: int,
        what: str,
    ) -> None:
        """Run `script(index, feed)` for each prompt, where `feed` is the prompt from its slot on.

        `more_room` is the most tokens that a script feeds after that.
        """
        if not prompts:
            return
        scripts: dict[str, list[Script]] = {}  # by the text before the slot
        longest = 0
        for index, prompt in enumerate(prompts):
            opening, rest = prompt.split(SLOT)
            filling = fillings[index]
            slot = filling if isinstance(filling, list) else [torch.from_numpy(filling)]
            feed = [*slot, *self.tokens_of(rest)]
            scripts.setdefault(opening, []).append(script(index, feed))
            longest = max(longest, len(feed))
        prefixes = {opening: self.tokenizer.opening(opening) for opening in scripts}
        room, prefix_room = longest + more_room, max(map(len, prefixes.values()))
        at_once = prefixes_at_once(
            self._cache_tokens, prefix_room, room, self._batch_size, len(prompts) / len(scripts)
        )
        openings = list(scripts)
        for start in range(0, len(openings), at_once):
            group = openings[start : start + at_once]
            rows = [
                Row(index, len(prefixes[opening]), one)
                for index, opening in enumerate(group)
                for one in scripts[opening]
            ]
            open_decoder(
                self.model,
                [prefixes[opening] for opening in group],
                min(self._batch_size, len(rows)),
                self._cache_tokens,
                room,
            ).run(rows, what)

    def predict(
        self, prompts: Sequence[str], fillings: Sequence[Filling], read: Callable[[Reply], Result]
    ) -> list[Result]:
        """`read` of the prediction that follows each prompt."""
        results: dict[int, Result] = {}

        def script(index: int, feed: list[Any]) -> Script:
            results[index] = read((yield feed))

        self._run(prompts, fillings, script, 0, "prompts")
        return [results[index] for index in range(len(prompts))]

    def next_texts(self, template: str, vectors: Sequence[Filling]) -> list[str]:
        """The likeliest next token's text, for each vector in the template's `{token}`."""
        prompts = [template.format(token=SLOT)] * len(vectors)
        return self.predict(prompts, vectors, lambda reply: self.tokenizer.decode([reply.token]))

    def single_tokens(self, texts: Sequence[str]) -> list[int]:
        """The ids of those texts that are one token."""
        return sorted({ids[0] for ids in map(self.tokens_of, texts) if len(ids) == 1})

    def probabilities(
        self, prompts: Sequence[str], fillings: Sequence[Filling], groups: Sequence[list[int]]
    ) -> list[list[float]]:
        """[prompt, group]: the probability that the next token is one of the group's."""
        return self.predict(
            prompts,
            fillings,
            lambda reply: [float(reply.log_probabilities[g].exp().sum()) for g in groups],
        )

    def first_lines(
        self, template: str, vectors: Sequence[Filling], limit: int, stop_tokens: frozenset[int]
    ) -> list[str]:
        """Greedy continuations, up to the end of their first line of text."""
        lines = [""] * len(vectors)

        def script(index: int, feed: list[Any]) -> Script:
            tokens: list[int] = []
            while len(tokens) < limit:
                token = (yield feed).token
                if token in stop_tokens:
                    return
                tokens.append(token)
                line, ended, _ = self.tokenizer.decode(tokens).lstrip().partition("\n")
                lines[index], feed = line.rstrip(), [token]
                if ended:
                    return

        self._run(
            [template.format(token=SLOT)] * len(vectors), vectors, script, limit, "definitions"
        )
        return lines
