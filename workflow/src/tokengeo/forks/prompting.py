"""A task's problems as token ids, and the completions that come back as text."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.forks.conversation import COMPLETION, conversations
from tokengeo.forks.task import AnyAsking, Choices, Cue, NumberCue, RunsOn
from tokengeo.forks.thinking import without_second_opener
from tokengeo.models.backends.number_tokens import NumberTokens
from tokengeo.models.backends.protocol import Limits, NumberAnswer, OpenAnswer, Problem
from tokengeo.models.chat import Chat, Conversation
from tokengeo.models.description import Description
from tokengeo.models.foreign import stop_tokens_of_any
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation
from tokengeo.setup.fetched import FetchedModel


@dataclass(frozen=True)
class Prompting:
    """One model's way of being asked one task's problems."""

    task: AnyAsking
    tokenizer: Tokenizer
    limits: Limits
    description: Description

    @classmethod
    def open(
        cls, model: FetchedModel, task: AnyAsking, chat: Chat, max_new_tokens: int
    ) -> "Prompting":
        """Load the tokenizer, and no weights."""
        return cls.using(model, task, chat.tokenizer(model.folder), max_new_tokens)

    @classmethod
    def using(
        cls, model: FetchedModel, task: AnyAsking, tokenizer: Tokenizer, max_new_tokens: int
    ) -> "Prompting":
        """With a tokenizer that is loaded already."""
        limits = Limits(max_new_tokens, stop_tokens_of_any(model.folder) | tokenizer.end_tokens())
        return cls(task, tokenizer, limits, model.description)

    def problems(self, table: pd.DataFrame) -> Mapping[int, Problem]:
        """The problems of the study's table, by their number."""
        rows = zip(self.task.problems(table).items(), conversations(table), strict=True)
        return {key: self._encode(problem, around) for (key, problem), around in rows}

    def given_completions(self, table: pd.DataFrame) -> dict[int, list[int]]:
        """The table's own completions, if it has any, each ended as the model would end it."""
        if COMPLETION.name not in table:
            return {}
        end, given = self.tokenizer.reply_end(), {}
        if end is None:
            raise UserError("The model has no token with which to end a given completion.")
        texts = table[COMPLETION.name]
        for (number, problem), text in zip(self.problems(table).items(), texts, strict=True):
            prompt = self.tokenizer.decode(list(problem.prompt))
            tokens = continuation(self.tokenizer, without_second_opener(prompt, text))
            given[number] = [*self.limits.without_stop(tokens), end]
            if not self.limits.stop_tokens.isdisjoint(given[number][:-1]):
                raise UserError(f"Completion {number} goes on after a token that ends a reply.")
            if len(given[number]) > self.limits.max_new_tokens:
                raise UserError(
                    f"Completion {number} has {len(given[number]):,} tokens, and max_new_tokens is "
                    f"{self.limits.max_new_tokens:,}. Raise it, with room for longer samples."
                )
        return given

    def forcing_tokens(self, problem: Problem, forced: str) -> int:
        """About how many it took to force that answer."""
        if isinstance(problem.answers, Mapping):
            return len(problem.answers[forced])
        return len(problem.answers.cue) + len(self.tokenizer.encode(forced))

    def decode(self, tokens: list[int]) -> str:
        """A completion's text, without its stop token."""
        return self.tokenizer.decode(self.limits.without_stop(tokens))

    def needed_context(self, problems: Iterable[Problem], how_to_shorten: str) -> int:
        """The longest sequence that the search may reach. Raises if the model cannot hold it."""
        longest = max(len(problem.prompt) + problem.longest_answer for problem in problems)
        tokens = longest + self.limits.max_new_tokens
        self.description.check_length(
            tokens, "The longest prompt with its completion", how_to_shorten
        )
        return tokens

    def _encode(self, problem: Any, conversation: Conversation) -> Problem:
        prompt = self.tokenizer.prompt(self.task.prompt(problem), conversation)
        answers = self._answers(self.task.forcing(problem))
        if isinstance(self.task, RunsOn):
            return Problem(prompt, answers, partial(self._before_new_question, self.task, problem))
        return Problem(prompt, answers)

    def _answers(self, forcing: Choices | Cue) -> dict[str, list[int]] | OpenAnswer | NumberAnswer:
        if isinstance(forcing, Choices):
            return {name: self._continuation(text) for name, text in forcing.texts.items()}
        cued = self._continuation(forcing.text), forcing.max_tokens, self.limits.stop_tokens
        if isinstance(forcing, NumberCue):
            return NumberAnswer(*cued, self._number_tokens)
        return OpenAnswer(*cued, self.tokenizer.decode)

    @cached_property
    def _continuation(self) -> Callable[[str], list[int]]:
        return cache(partial(continuation, self.tokenizer))

    @cached_property
    def _number_tokens(self) -> NumberTokens:
        return NumberTokens(self.tokenizer.raw.get_vocab(), self.tokenizer.piece)

    def _before_new_question(self, task: RunsOn, problem: Any, tokens: list[int]) -> int | None:
        text = self.decode(tokens)
        if (start := task.new_question_at(problem, text)) is None:
            return None
        own = text[:start].rstrip()
        counts = range(len(tokens))
        return bisect_left(counts, True, key=lambda n: self.decode(tokens[:n]).startswith(own))
