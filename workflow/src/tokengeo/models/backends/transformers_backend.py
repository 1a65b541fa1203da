"""The swap search on transformers. Branches continue the greedy run's keys and values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import transformers

from tokengeo.config.runtime import Runtime
from tokengeo.models.backends.drafts import Drafts
from tokengeo.models.backends.forcing import start_forcing
from tokengeo.models.backends.protocol import (
    RAN_ON,
    Completion,
    Draw,
    Explored,
    Fork,
    ForkChoice,
    Limits,
    Problem,
)
from tokengeo.models.decoder import Decoder, Row, Sampler, Script
from tokengeo.models.language_model import LanguageModel, Nudge, job_model


class TransformersBackend:
    """A `Backend` that keeps the keys and values of at most `cache_tokens` tokens.

    Half are for prompts with their greedy completions, and half for branches. One problem and
    one branch are held even if they do not fit.
    """

    def __init__(self, model: LanguageModel, limits: Limits, batch_size: int, cache_tokens: int):
        self._model, self._limits = model, limits
        self._batch_size, self._cache_tokens = batch_size, cache_tokens
        self._decoder: Decoder | None = None
        self._problems: Sequence[Problem] = []
        self._greedy: list[Completion] = []
        self._drafts: list[Drafts] = []

    def facts(self) -> dict[str, Any]:
        """What is recorded with a shard's costs."""
        return {"backend": f"transformers {transformers.__version__}", "device": self._model.device}

    def _room(self, problems: Sequence[Problem]) -> int:
        """The most tokens that one row feeds: the prompt's last, a completion and an answer."""
        return 1 + self._limits.max_new_tokens + max(p.longest_answer for p in problems)

    def group_size(self, problems: Sequence[Problem]) -> int:
        """How many problems leave half of the cache for their branches."""
        longest = max(len(problem.prompt) for problem in problems) + self._room(problems)
        return max(1, self._cache_tokens // 2 // longest)

    def _start(self, problems: Sequence[Problem], prefixes: list[list[int]], grow: bool) -> Decoder:
        if self._decoder and self._decoder.ran_out_of_memory:
            self._batch_size = self._decoder.batch_size
        room = self._room(problems)
        rows = min(self._batch_size, self._cache_tokens // 2 // room)
        self._decoder = None  # free the last group's cache first
        self._decoder = Decoder(self._model, prefixes, rows, self._cache_tokens, room, grow)
        self._problems = problems
        return self._decoder

    def adopt(self, problems: Sequence[Problem], greedy: Sequence[list[int]]) -> None:
        """In place of `greedy`, take completions that were generated earlier."""
        prefixes = [p.prompt + tokens for p, tokens in zip(problems, greedy, strict=True)]
        self._start(problems, prefixes, grow=False)
        self._follow([Completion(tokens) for tokens in greedy])

    def _follow(self, greedy: list[Completion]) -> None:
        self._greedy, self._drafts = greedy, [Drafts(run.tokens) for run in greedy]

    def greedy(self, problems: Sequence[Problem], top_k: int = 2) -> list[Completion]:
        """Complete each problem, and keep its keys and values for `resume`."""
        return self.explore(problems, top_k, lambda *_: [])[0]

    def explore(self, problems: Sequence[Problem], top_k: int, choose: ForkChoice) -> Explored:
        """Branches join the greedy completions' batch as soon as they are chosen."""
        decoder = self._start(problems, [p.prompt[:-1] for p in problems], grow=True)
        self._follow([Completion([]) for _ in problems])
        branches: dict[Fork, Completion] = {}

        def start_branches(index: int) -> None:
            run, limits = self._greedy[index], self._limits
            steps_left = 0 if run.finish else limits.max_new_tokens - len(run.tokens)
            for fork in choose(index, run, steps_left):
                if fork not in branches:
                    branches[fork], row = self._branch_row(fork)
                    decoder.add(row)

        rows = []
        for index, (problem, run) in enumerate(zip(problems, self._greedy, strict=True)):
            after_token = partial(start_branches, index)
            script = self._finish(index, run, problem.prompt[-1:], top_k, after_token=after_token)
            rows.append(Row(index, len(problem.prompt) - 1, script, extends_prefix=True, urgency=1))
        decoder.run(rows, "completions")
        return self._greedy, branches

    def resume(self, forks: Sequence[Fork], nudges: Sequence[Nudge] = ()) -> list[Completion]:
        """With `nudges`, each fork's own token gets one."""
        return self._branch(forks, [None] * len(forks), nudges, "branches")

    def sample(self, forks: Sequence[Fork], draws: Sequence[Draw]) -> list[Completion]:
        """Finish each fork by its draw."""
        return self._branch(forks, [Sampler(draw) for draw in draws], (), "samples")

    def _branch(
        self,
        forks: Sequence[Fork],
        samplers: Sequence[Sampler | None],
        nudges: Sequence[Nudge | None],
        what: str,
    ) -> list[Completion]:
        assert self._decoder is not None
        started = list(map(self._branch_row, forks, samplers, nudges or [None] * len(forks)))
        self._decoder.run([row for _, row in started], what)
        return [branch for branch, _ in started]

    def _branch_row(
        self, fork: Fork, sampler: Sampler | None = None, nudge: Nudge | None = None
    ) -> tuple[Completion, Row]:
        index, step, token = fork
        problem, limits = self._problems[index], self._limits
        branch = Completion([*self._greedy[index].tokens[:step], token])

        def draft(most: int) -> list[int]:
            room = 0 if limits.finish(branch.tokens) else limits.max_new_tokens - len(branch.tokens)
            return self._drafts[index].after(branch.tokens, min(most, room - 1)) if room else []

        script = self._finish(index, branch, [token], sampler=sampler, nudge=nudge)
        # The longest first, so that the batch stays full to the end.
        shared = len(problem.prompt) + step
        return branch, Row(index, shared, script, nudge=nudge, draft=draft, urgency=-step)

    def _finish(
        self,
        index: int,
        completion: Completion,
        unfed: list[int],
        top_k: int = 0,
        sampler: Sampler | None = None,
        nudge: Nudge | None = None,
        after_token: Callable[[], None] | None = None,
    ) -> Script:
        """Finish a completion, greedily unless there is a `sampler`, then force an answer.

        `unfed` is not yet in the cache. The `top_k` likeliest tokens of each step are recorded.
        """
        problem, given = self._problems[index], len(completion.tokens)
        self._limits.end_if_over(problem, completion, given)
        while not completion.finish:
            reply = yield unfed
            unfed = [sampler.token(reply) if sampler else reply.token]
            completion.tokens += unfed
            if top_k:
                completion.top_two.append(reply.top_two)
            if top_k > 2:
                completion.below_top_two.append(reply.below(completion.top_two[-1], top_k))
            self._limits.end_if_over(problem, completion, given)
            if after_token:
                after_token()
        if completion.finish != RAN_ON:
            yield from self._force(problem, completion, unfed)
            return
        # This row's cache holds the new question, so another row feeds what the prefix lacks.
        assert self._decoder is not None
        step = (given or len(completion.tokens)) - 1
        script = self._force(problem, completion, completion.tokens[step:])
        self._decoder.add(Row(index, len(problem.prompt) + step, script, nudge=nudge))

    def _force(self, problem: Problem, completion: Completion, unfed: list[int]) -> Script:
        unfed = self._limits.without_stop(unfed)
        forced = start_forcing(problem)
        while forced.answer is None:
            shared, allowed = forced.question()
            reply = yield unfed + shared
            unfed = [allowed[int(reply.logits[allowed].argmax())] if allowed else reply.token]
            forced.choose(shared, unfed[0])
        completion.forced = forced.answer


@contextmanager
def open_backend(
    folder: Path, dtype: str, limits: Limits, context: int, runtime: Runtime
) -> Iterator[TransformersBackend]:
    """Load the model. `context` is for backends that must know the longest sequence beforehand."""
    model = job_model(folder, dtype, runtime.device)
    cache_tokens = model.cache_tokens(runtime.cache_gb)
    yield TransformersBackend(model, limits, runtime.batch_size, cache_tokens)
