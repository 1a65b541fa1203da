"""A task's problems as token ids, and the completions that come back as text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tokengeo.forks.conversation import conversations
from tokengeo.forks.task import AnyAsking, Choices
from tokengeo.models.backends.protocol import Limits, OpenAnswer, Problem
from tokengeo.models.chat import Chat, Conversation
from tokengeo.models.description import Description, stop_tokens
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
        limits = Limits(max_new_tokens, stop_tokens(model.folder) | tokenizer.end_tokens())
        return cls(task, tokenizer, limits, model.description)

    def problems(self, table: pd.DataFrame) -> Mapping[int, Problem]:
        """The problems of the study's table, by their number."""
        rows = zip(self.task.problems(table).items(), conversations(table), strict=True)
        return {key: self._encode(problem, around) for (key, problem), around in rows}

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
        prompt, forcing = (
            self.tokenizer.prompt(self.task.prompt(problem), conversation),
            self.task.forcing(problem),
        )
        if isinstance(forcing, Choices):
            texts = forcing.texts.items()
            return Problem(
                prompt, {name: continuation(self.tokenizer, text) for name, text in texts}
            )
        cue = continuation(self.tokenizer, forcing.text)
        answer = OpenAnswer(cue, forcing.max_tokens, self.limits.stop_tokens, self.tokenizer.decode)
        return Problem(prompt, answer)
