"""What the swap search asks of a backend. Everything is token ids."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tokengeo.models.backends.number_tokens import NumberTokens

RAN_ON = "ran_on"


class TopTwo(NamedTuple):
    """The two likeliest tokens at one step, and their probabilities."""

    first: int
    second: int
    p1: float
    p2: float


class Candidate(NamedTuple):
    """A token that might have come at some step."""

    token: int
    probability: float


@dataclass(frozen=True)
class OpenAnswer:
    """An answer that may be any text: what the model writes after `cue`."""

    cue: list[int]
    max_tokens: int
    stop_tokens: frozenset[int]
    decode: Callable[[list[int]], str]


@dataclass(frozen=True)
class NumberAnswer:
    """A number after `cue`. A sum may take `max_tokens`, and its end and result as many again."""

    cue: list[int]
    max_tokens: int
    stop_tokens: frozenset[int]
    tokens: NumberTokens


@dataclass(frozen=True)
class Problem:
    """A prompt, and how to force an answer at the end of its completions."""

    prompt: list[int]
    # For each possible answer, the tokens that give it when appended to a completion.
    answers: Mapping[str, list[int]] | OpenAnswer | NumberAnswer
    # How many of a completion's tokens come before a new question, if it runs on into one.
    before_new_question: Callable[[list[int]], int | None] = lambda tokens: None

    @property
    def longest_answer(self) -> int:
        """The most tokens that forcing appends."""
        if isinstance(self.answers, OpenAnswer):
            return len(self.answers.cue) + self.answers.max_tokens
        if isinstance(self.answers, NumberAnswer):
            return len(self.answers.cue) + 2 * self.answers.max_tokens
        return max(map(len, self.answers.values()))


class Fork(NamedTuple):
    """Keep `step` tokens of a problem's greedy completion, add `token`, and go on from there."""

    problem: int
    step: int
    token: int


class Decoding(NamedTuple):
    """How tokens are drawn: the temperature applies first, then `top_k`, then `top_p`."""

    temperature: float = 1.0
    top_p: float = 1.0  # keeps the fewest likeliest tokens that have this much probability
    top_k: int | None = None


class Draw(NamedTuple):
    """Keep `step` tokens of a problem's completion, add `token` if there is one, and sample on."""

    problem: int
    step: int
    token: int | None
    seed: int  # all that its random numbers depend on


class Scored(NamedTuple):
    """The model's own probabilities at one step of a given completion."""

    taken: float  # of the completion's token
    likeliest: list[Candidate]  # in order, with that token if it is among them


@dataclass
class Completion:
    """What follows a prompt. A backend fills it in as it goes."""

    tokens: list[int]  # from the end of the prompt, with the stop token if one came
    finish: str = ""  # stop, length or ran_on
    forced: str = ""  # a key of the problem's answers, or the text of an open one
    top_two: list[TopTwo] = field(default_factory=list)  # per step, for greedy completions
    below_top_two: list[list[Candidate]] = field(default_factory=list)  # likewise, down to `top_k`

    def alternatives(self, step: int) -> list[Candidate]:
        """Of a greedy completion: the runner-up at that step, and then the lower ranks."""
        top = self.top_two[step]
        lower = self.below_top_two[step] if self.below_top_two else []
        return [Candidate(top.second, top.p2), *lower]


@dataclass(frozen=True)
class Limits:
    """When a completion ends."""

    max_new_tokens: int
    stop_tokens: frozenset[int]

    def finish(self, tokens: Sequence[int]) -> str:
        """Why a completion is over, or the empty string while it is not."""
        if tokens and tokens[-1] in self.stop_tokens:
            return "stop"
        return "length" if len(tokens) >= self.max_new_tokens else ""

    def without_stop(self, tokens: list[int]) -> list[int]:
        """The tokens, less the stop token if they end in one."""
        return tokens[:-1] if self.finish(tokens) == "stop" else tokens

    def end_if_over(self, problem: Problem, completion: Completion, given: int) -> None:
        """Set its `finish`, and drop any new question. Its first `given` tokens always stay."""
        completion.finish = self.finish(completion.tokens)
        kept = problem.before_new_question(completion.tokens) if completion.finish else None
        if kept is not None:
            completion.finish = RAN_ON
            for per_step in (completion.tokens, completion.top_two, completion.below_top_two):
                del per_step[max(kept, given) :]


# Given a problem's place, its greedy completion so far and the most steps that may follow, it names
# forks that are certain to be wanted. Once no step may follow, it names them all.
ForkChoice = Callable[[int, Completion, int], Sequence[Fork]]
Explored = tuple[list[Completion], dict[Fork, Completion]]  # the greedy completions, and branches


class Backend(Protocol):
    """Generates the completions of the swap search."""

    def facts(self) -> Mapping[str, object]:
        """What to record of it, such as its version and device."""
        ...

    def group_size(self, problems: Sequence[Problem]) -> int:
        """How many of these problems one call of `greedy` may hold."""
        ...

    def greedy(self, problems: Sequence[Problem], top_k: int = 2) -> list[Completion]:
        """Complete each problem, with the `top_k` likeliest tokens of every step."""
        ...

    def explore(self, problems: Sequence[Problem], top_k: int, choose: ForkChoice) -> Explored:
        """`greedy` and `resume` in one, so that a branch may start before its greedy run ends."""
        ...

    def adopt(self, problems: Sequence[Problem], greedy: Sequence[list[int]]) -> None:
        """In place of `greedy`, take completions that were generated earlier."""
        ...

    def resume(self, forks: Sequence[Fork]) -> list[Completion]:
        """Greedily finish forks of the problems in the latest call of `greedy`."""
        ...

    def score(self, listed: int) -> list[list[Scored]]:
        """Each step of each adopted completion, with its `listed` likeliest tokens."""
        ...

    def sample(
        self, draws: Sequence[Draw], decoding: Decoding, advance: Callable[[int], object]
    ) -> list[Completion]:
        """Continue the adopted completions, which may be empty. Answers are forced greedily.

        It shows no progress, but tells `advance` of the tokens that it has sampled, as it goes.
        """
        ...
