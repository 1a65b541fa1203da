"""Complete each problem greedily, then try the runner-up at chosen steps."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from tokengeo.config.forks import Branches, Search
from tokengeo.forks.outputs import RUNNER_UP
from tokengeo.forks.sentences import sentence_openers
from tokengeo.models.backends.protocol import Backend, Candidate, Completion, Fork, Problem, TopTwo


@dataclass(frozen=True)
class SwapRule:
    """Which steps of a greedy completion are swapped."""

    seed: int
    min_p2: float
    max_swaps_per_position: int | None
    noise_floor_share: float
    top_k: int = RUNNER_UP
    only_sentence_openers: bool = False

    @classmethod
    def of(cls, seed: int, search: Search, branches: Branches) -> "SwapRule":
        """The rule that these sections of a config describe."""
        limits = search.min_p2, search.max_swaps_per_position, search.noise_floor_share
        return cls(seed, *limits, branches.top_k, branches.steps == "sentences")

    def steps(
        self, problem: int, top_two: Sequence[TopTwo], among: Collection[int] | None = None
    ) -> list[tuple[int, bool]]:
        """The steps to swap, and whether each also gets a noise check.

        Every step has its own draws, so a higher cap keeps the swaps of a lower one, and
        backends that disagree about one step's p2 still agree about the other steps.
        """
        priority, with_noise = _draws(self.seed, problem, len(top_two), self.noise_floor_share)
        eligible = [step for step, top in enumerate(top_two) if top.p2 >= self.min_p2]
        if among is not None:
            eligible = [step for step in eligible if step in among]
        chosen = sorted(eligible, key=priority.__getitem__)[: self.max_swaps_per_position]
        return [(step, with_noise[step]) for step in sorted(chosen)]

    def trials(
        self, problem: int, greedy: Completion, piece: Callable[[int], str]
    ) -> Iterator["_Trial"]:
        """Each token to try at those steps. Only a runner-up gets the noise check."""
        among = None
        if self.only_sentence_openers:
            among = sentence_openers([piece(token) for token in greedy.tokens])
        for step, with_noise in self.steps(problem, greedy.top_two, among):
            yield from self._trials_at(greedy, step, with_noise)

    def certain_trials(self, problem: int, greedy: Completion, steps_left: int) -> list["_Trial"]:
        """Those at an unfinished completion's latest step, if no later steps can displace them."""
        step = len(greedy.top_two) - 1
        if self.only_sentence_openers or greedy.top_two[step].p2 < self.min_p2:
            return []
        most_steps = step + 1 + steps_left
        priority, with_noise = _draws(self.seed, problem, most_steps, self.noise_floor_share)
        eligible = (earlier for earlier in range(step) if greedy.top_two[earlier].p2 >= self.min_p2)
        rivals = [*eligible, *range(step + 1, most_steps)]
        ahead = sum(priority[rival] <= priority[step] for rival in rivals)
        if self.max_swaps_per_position and ahead >= self.max_swaps_per_position:
            return []
        return list(self._trials_at(greedy, step, with_noise[step]))

    def _trials_at(self, greedy: Completion, step: int, with_noise: bool) -> Iterator["_Trial"]:
        for rank, candidate in enumerate(greedy.alternatives(step), RUNNER_UP):
            if candidate.probability >= self.min_p2:
                yield _Trial(step, rank, candidate, with_noise and rank == RUNNER_UP)


@lru_cache(maxsize=1024)
def _draws(
    seed: int, problem: int, steps: int, noise_share: float
) -> tuple[list[float], list[bool]]:
    """Each step's priority, where the lowest comes first, and whether it gets a noise check."""
    rng = random.Random(f"{seed}/swaps/{problem}")
    priority, with_noise = [], []
    for _ in range(steps):
        priority.append(rng.random())
        with_noise.append(rng.random() < noise_share)
    return priority, with_noise


@dataclass(frozen=True)
class _Trial:
    step: int
    rank: int
    candidate: Candidate
    with_noise: bool

    def forks(self, index: int, greedy: Completion) -> list[Fork]:
        """The swap, and then its noise check if it has one."""
        unswapped = [greedy.tokens[self.step]] if self.with_noise else []
        return [Fork(index, self.step, token) for token in (self.candidate.token, *unswapped)]


@dataclass(frozen=True)
class Swap:
    """The completion that follows another token than the greedy one, at one step."""

    step: int
    rank: int  # of that token
    candidate: Candidate
    branch: Completion
    noise: Completion | None  # resumed from the greedy token itself


@dataclass(frozen=True)
class Searched:
    """All that the search found for one problem."""

    problem: int
    greedy: Completion
    swaps: list[Swap]

    @property
    def generated_tokens(self) -> int:
        """Tokens of the greedy run and of each branch from its swap on, without forced answers."""
        total = len(self.greedy.tokens)
        for swap in self.swaps:
            total += sum(len(run.tokens) - swap.step for run in (swap.branch, swap.noise) if run)
        return total


def groups(backend: Backend, problems: Mapping[int, Problem]) -> Iterator[dict[int, Problem]]:
    """As many problems at a time as the backend can hold."""
    numbers, size = list(problems), backend.group_size(list(problems.values()))
    for start in range(0, len(numbers), size):
        yield {number: problems[number] for number in numbers[start : start + size]}


def search(
    backend: Backend,
    problems: Mapping[int, Problem],
    rule: SwapRule,
    piece: Callable[[int], str] = str,
) -> Iterator[Searched]:
    """Search each problem. Its key seeds the choice of its swaps.

    `piece` gives a token's text, which only a rule that looks for sentences needs.
    """

    def choose(group: list[int], index: int, greedy: Completion, steps_left: int) -> list[Fork]:
        if steps_left:
            trials = rule.certain_trials(group[index], greedy, steps_left)
        else:
            trials = list(rule.trials(group[index], greedy, piece))
        return [fork for trial in trials for fork in trial.forks(index, greedy)]

    for group in groups(backend, problems):
        asked = list(group.values())
        greedy, branches = backend.explore(asked, rule.top_k, partial(choose, list(group)))
        for index, (number, run) in enumerate(zip(group, greedy, strict=True)):
            swaps = []
            for trial in rule.trials(number, run, piece):
                branch, *noise = (branches[fork] for fork in trial.forks(index, run))
                check = noise[0] if noise else None
                swaps.append(Swap(trial.step, trial.rank, trial.candidate, branch, check))
            yield Searched(number, run, swaps)
