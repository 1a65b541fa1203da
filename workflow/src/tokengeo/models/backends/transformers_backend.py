"""The swap search on transformers. Branches continue the greedy run's keys and values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from torch import Tensor

from tokengeo.config.runtime import Runtime
from tokengeo.models.backends.drafts import Drafts
from tokengeo.models.backends.forcing import start_forcing
from tokengeo.models.backends.protocol import (
    RAN_ON,
    Candidate,
    Completion,
    Decoding,
    Draw,
    Explored,
    Fork,
    ForkChoice,
    Limits,
    Problem,
    Scored,
)
from tokengeo.models.cache_budget import prefixes_at_once
from tokengeo.models.decoder import Decoder, Row, Script
from tokengeo.models.finite import require_finite
from tokengeo.models.language_model import LanguageModel, Nudge, job_model
from tokengeo.models.sampling import RandomNumbers

STEPS_SCORED_AT_ONCE = 128
# In a cache too small for a full batch. More rows speed up the branches, and more problems the
# greedy completions; at 20 to 40 branches a problem, their sum is least near this.
ROWS_PER_PROBLEM = 4


class TransformersBackend:
    """A `Backend` that keeps the keys and values of at most `cache_tokens` tokens.

    Branches get what the prompts with their completions leave. One problem and one branch are
    held even if they do not fit.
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
        """How many problems leave room for their branches."""
        room = self._room(problems)
        longest = max(len(problem.prompt) for problem in problems) + room
        return prefixes_at_once(
            self._cache_tokens, longest, room, self._batch_size, ROWS_PER_PROBLEM
        )

    def _start(self, problems: Sequence[Problem], prefixes: list[list[int]], grow: bool) -> Decoder:
        if self._decoder and self._decoder.ran_out_of_memory:
            self._batch_size = self._decoder.batch_size
        rows, room = self._batch_size, self._room(problems)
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
                    branches[fork], row = self._branch_row(*fork)
                    decoder.add(row)

        rows = []
        for index, (problem, run) in enumerate(zip(problems, self._greedy, strict=True)):
            after_token = partial(start_branches, index)
            script = self._finish(index, run, top_k, after_token=after_token)
            rows.append(Row(index, len(problem.prompt) - 1, script, extends_prefix=True, urgency=1))
        decoder.run(rows, "completions")
        return self._greedy, branches

    def resume(
        self, forks: Sequence[Fork], nudges: Sequence[Nudge | None] = ()
    ) -> list[Completion]:
        """With `nudges`, each fork's own token gets one."""
        nudged = zip(forks, nudges or [None] * len(forks), strict=True)
        return self._run([self._branch_row(*fork, nudge) for fork, nudge in nudged], "branches")

    def score(self, listed: int) -> list[list[Scored]]:
        """Each step of each adopted completion, with its `listed` likeliest tokens."""
        assert self._decoder is not None
        scored: list[list[Scored]] = [[] for _ in self._problems]
        for index, (problem, run) in enumerate(zip(self._problems, self._greedy, strict=True)):
            steps, fed = scored[index], (problem.prompt + run.tokens)[:-1]
            for z in self._decoder.prefill(index, fed, start=len(problem.prompt) - 1):
                for part in z.split(STEPS_SCORED_AT_ONCE):
                    taken = run.tokens[len(steps) : len(steps) + len(part)]
                    steps += _scored(self._model.logits(part), taken, listed)
        return scored

    def sample(
        self, draws: Sequence[Draw], decoding: Decoding, advance: Callable[[int], object]
    ) -> list[Completion]:
        """Continue the adopted completions. A temperature of 0 is greedy."""
        started = []
        for index, step, token, seed in draws:
            branch, row = self._branch_row(index, step, token, after_token=partial(advance, 1))
            row.random_numbers = RandomNumbers(seed)
            started.append((branch, row))
        return self._run(started, None, decoding if decoding.temperature else None)

    def _run(
        self,
        started: Sequence[tuple[Completion, Row]],
        what: str | None,
        decoding: Decoding | None = None,
    ) -> list[Completion]:
        assert self._decoder is not None
        self._decoder.run([row for _, row in started], what, decoding)
        return [branch for branch, _ in started]

    def _branch_row(
        self,
        index: int,
        step: int,
        token: int | None,
        nudge: Nudge | None = None,
        after_token: Callable[[], object] | None = None,
    ) -> tuple[Completion, Row]:
        problem, limits = self._problems[index], self._limits
        branch = Completion(self._greedy[index].tokens[:step] + ([] if token is None else [token]))

        def draft(most: int) -> list[int]:
            room = 0 if limits.finish(branch.tokens) else limits.max_new_tokens - len(branch.tokens)
            return self._drafts[index].after(branch.tokens, min(most, room - 1)) if room else []

        script = self._finish(index, branch, nudge=nudge, after_token=after_token)
        shared = len(problem.prompt) + len(branch.tokens) - 1
        # The longest first, so that the batch stays full to the end.
        return branch, Row(index, shared, script, nudge=nudge, draft=draft, urgency=-step)

    def _finish(
        self,
        index: int,
        completion: Completion,
        top_k: int = 0,
        nudge: Nudge | None = None,
        after_token: Callable[[], object] | None = None,
    ) -> Script:
        """Finish a completion, of which the cache lacks only the last token, then force an answer.

        The `top_k` likeliest tokens of each step are recorded, for a row that extends its prefix.
        """
        problem, given = self._problems[index], len(completion.tokens)
        unfed = (completion.tokens or problem.prompt)[-1:]
        self._limits.end_if_over(problem, completion, given)
        while not completion.finish:
            reply = yield unfed
            unfed = [reply.drawn]
            completion.tokens += unfed
            if reply.top_two:
                completion.top_two.append(reply.top_two)
            if top_k > 2:
                completion.below_top_two.append(reply.below(completion.top_two[-1], top_k))
            self._limits.end_if_over(problem, completion, given)
            if after_token:
                after_token()
        if completion.finish != RAN_ON:
            yield from self._force(problem, completion, self._limits.without_stop(unfed))
            return
        # This row's cache holds the new question, so another row feeds what the prefix lacks.
        assert self._decoder is not None
        shared = len(problem.prompt) + (len(completion.tokens) if top_k else given) - 1
        kept = problem.prompt + self._limits.without_stop(completion.tokens)
        script = self._force(problem, completion, kept[shared:])
        self._decoder.add(Row(index, shared, script, nudge=nudge))

    def _force(self, problem: Problem, completion: Completion, unfed: list[int]) -> Script:
        forced = start_forcing(problem)
        while forced.answer is None:
            shared, allowed = forced.question()
            reply = yield unfed + shared
            unfed = [allowed[int(reply.logits[allowed].argmax())] if allowed else reply.token]
            forced.choose(shared, unfed[0])
        completion.forced = forced.answer


def _scored(logits: Tensor, taken: list[int], listed: int) -> list[Scored]:
    require_finite(logits.amax(-1))
    probabilities = logits.softmax(-1)
    of_taken = probabilities[range(len(taken)), taken].tolist()
    best = probabilities.topk(min(listed, logits.shape[-1]))
    ranked = zip(of_taken, best.indices.tolist(), best.values.tolist(), strict=True)
    return [Scored(own, list(map(Candidate, tokens, values))) for own, tokens, values in ranked]


@contextmanager
def open_backend(
    folder: Path, dtype: str, limits: Limits, context: int, runtime: Runtime
) -> Iterator[TransformersBackend]:
    """Load the model. `context` is for backends that must know the longest sequence beforehand."""
    model = job_model(folder, dtype, runtime.device)
    cache_tokens = model.cache_tokens(runtime.cache_gb)
    yield TransformersBackend(model, limits, runtime.batch_size, cache_tokens)
