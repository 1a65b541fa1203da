"""The model's side of a curve: the steps of base completions, and samples that continue them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from tokengeo.config.forks import Branches, Sampling, Search
from tokengeo.forks.curves.chances import LISTED, least_chances
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.sentences import sentence_openers
from tokengeo.models.backends.protocol import RAN_ON, Backend, Completion, Decoding, Draw, Problem
from tokengeo.randomness import Stream, generator

if TYPE_CHECKING:
    from tokengeo.forks.prompting import Prompting

Row = dict[str, Any]


class Wanted(NamedTuple):
    """One sample: `step` tokens of a problem's base completion, `token` if any, and then draws."""

    problem: int  # its number
    step: int
    token: int | None
    number: int  # among the samples that start so


@dataclass(frozen=True)
class Drawing:
    """How tokens are sampled."""

    seed: int
    decoding: Decoding

    @classmethod
    def of(cls, seed: int, sampling: Sampling) -> "Drawing":
        """With a config's settings."""
        return cls(seed, Decoding(sampling.temperature, sampling.top_p, sampling.top_k))

    def seed_of(self, wanted: Wanted, stream: Stream = Stream.CURVE_SAMPLES) -> int:
        """It depends on no other sample."""
        token = 0 if wanted.token is None else wanted.token + 1
        rng = generator(self.seed, stream, wanted.problem, wanted.step, token, wanted.number)
        return int(rng.integers(2**63))


@dataclass(frozen=True)
class CurveRule:
    """Where a curve has its steps, and how much is sampled along it."""

    drawing: Drawing
    budget: float  # in multiples of a completion's length
    least_probability: float  # of an alternative
    by_sentence: bool

    @classmethod
    def of(cls, seed: int, search: Search, branches: Branches, sampling: Sampling) -> "CurveRule":
        """The rule that these sections of a config describe."""
        by_sentence = branches.steps == "sentences"
        return cls(Drawing.of(seed, sampling), sampling.budget, search.min_p2, by_sentence)


class Continuer:
    """Has a backend adopt the base completions, which must be few enough for one of its groups."""

    def __init__(
        self,
        backend: Backend,
        prompting: "Prompting",
        problems: Mapping[int, Problem],
        bases: Mapping[int, Row],  # rows of the search's table of completions
        rule: CurveRule,
        outputs: ForkOutputs,
    ) -> None:
        self._backend, self._prompting, self.problems = backend, prompting, problems
        self._bases, self._rule, self._outputs = bases, rule, outputs
        self._index = {number: index for index, number in enumerate(problems)}
        self._tokens = {number: bases[number]["tokens"] for number in problems}
        backend.adopt(list(problems.values()), list(self._tokens.values()))

    def steps(self) -> dict[int, list[Row]]:
        """Each problem's rows of the table of steps."""
        rows, decoding = len(self._prompting.tokenizer.raw), self._rule.drawing.decoding
        found = {}
        for number, scored in zip(self.problems, self._backend.score(LISTED), strict=True):
            steps = zip(scored, self._tokens[number], strict=True)
            chances = [least_chances(step, token, decoding, rows) for step, token in steps]
            found[number] = list(self._step_rows(number, chances))
        return found

    def _step_rows(self, number: int, chances: list[dict[int, float]]) -> Iterator[Row]:
        tokens, base, rule = self._tokens[number], self._bases[number], self._rule
        taken = [own.pop(token, 0.0) for own, token in zip(chances, tokens, strict=True)]
        places = sorted(
            {0, *sentence_openers(base["pieces"])} if rule.by_sentence else range(len(tokens))
        )
        character = 0
        for place, end in pairwise([*places, len(tokens)]):
            # Not the sum of the tokens' own lengths, since a token may hold part of a character.
            before = self._prompting.decode(tokens[:place])
            character = len(before) if base["text"].startswith(before) else character
            listed = {} if rule.by_sentence else chances[place]
            likely = {token: p for token, p in listed.items() if p and p >= rule.least_probability}
            yield {
                self._outputs.problem: number,
                "step": place,
                "character": character,
                "taken": math.prod(taken[place:end]),
                "alternatives": list(likely),
                "probabilities": list(likely.values()),
                "pieces": [self._prompting.tokenizer.piece(token) for token in likely],
            }

    def sample(self, wanted: Sequence[Wanted], advance: Callable[[int], object]) -> list[Row]:
        """A row of the table of samples for each."""
        drawing = self._rule.drawing
        draws = [Draw(self._index[w.problem], w.step, w.token, drawing.seed_of(w)) for w in wanted]
        return list(
            map(self._sample_row, wanted, self._backend.sample(draws, drawing.decoding, advance))
        )

    def _sample_row(self, wanted: Wanted, sample: Completion) -> Row:
        prompting, problem = self._prompting, self.problems[wanted.problem]
        text = prompting.decode(sample.tokens)
        before = prompting.decode(sample.tokens[: wanted.step])
        is_shared = text.startswith(before) and self._bases[wanted.problem]["text"].startswith(
            before
        )
        character = len(before) if is_shared else 0
        # What ran on was generated too, most often to the limit.
        length = prompting.limits.max_new_tokens if sample.finish == RAN_ON else len(sample.tokens)
        return {
            self._outputs.problem: wanted.problem,
            "step": wanted.step,
            "token": wanted.token,
            "tokens": sample.tokens[wanted.step :],
            "character": character,
            "text": text[character:],
            "finish": sample.finish,
            f"forced_{self._outputs.answer}": sample.forced,
            "cost": length - wanted.step + prompting.forcing_tokens(problem, sample.forced),
        }
