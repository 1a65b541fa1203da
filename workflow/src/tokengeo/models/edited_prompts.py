"""Prompts in which one position holds a vector of our choosing. The weights are never touched."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray

from tokengeo.models.decoder import Decoder, Reply, Row, Script
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation

Result = TypeVar("Result")
SLOT = "\0"
YES = (" Y", "Y", " y", "y", " yes", "yes", " YES", "YES")
NO = (" N", "N", " n", "n", " no", "no", " NO", "NO")
# The vector, or the tokens, that go where a prompt has `SLOT`.
Filling = NDArray[Any] | list[int]


class Prompter:
    def __init__(self, model: LanguageModel, tokenizer: Tokenizer, batch_size: int) -> None:
        self.model, self.tokenizer, self._batch_size = model, tokenizer, batch_size
        self.tokens_of = cache(lambda text: continuation(tokenizer, text))

    def _run(
        self,
        prompts: Sequence[str],
        fillings: Sequence[Filling],
        script: Callable[[int, list[Any]], Script],
        more_room: int,
        what: str,
    ) -> None:
        if not prompts:
            return
        parts = [prompt.split(SLOT) for prompt in prompts]
        openings = list(dict.fromkeys(opening for opening, _ in parts))
        prefixes = [self.tokenizer.opening(opening) for opening in openings]
        rows, longest = [], 0
        for index, ((opening, rest), filling) in enumerate(zip(parts, fillings, strict=True)):
            slot = filling if isinstance(filling, list) else [torch.from_numpy(filling)]
            feed, prefix = [*slot, *self.tokens_of(rest)], openings.index(opening)
            rows.append(Row(prefix, len(prefixes[prefix]), script(index, feed)))
            longest = max(longest, len(feed))
        decoder = Decoder(
            self.model, prefixes, min(self._batch_size, len(rows)), longest + more_room
        )
        decoder.run(sorted(rows, key=lambda row: row.prefix), what)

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
        prompts = [template.format(token=SLOT)] * len(vectors)
        return self.predict(prompts, vectors, lambda reply: self.tokenizer.decode([reply.token]))

    def single_tokens(self, texts: Sequence[str]) -> list[int]:
        return sorted({ids[0] for ids in map(self.tokens_of, texts) if len(ids) == 1})

    def yes_and_no(
        self, prompts: Sequence[str], vectors: Sequence[Filling]
    ) -> list[tuple[float, ...]]:
        """The probabilities of yes and of no, each pooled over its spellings."""
        groups = self.single_tokens(YES), self.single_tokens(NO)
        return self.predict(
            prompts,
            vectors,
            lambda reply: tuple(float(reply.log_probabilities[g].exp().sum()) for g in groups),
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
