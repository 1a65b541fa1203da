"""The reader's side of a curve: its samples' answers, which decide where the next are spent."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from tokengeo.forks.comparison import Grader
from tokengeo.forks.curves.allocation import next_starts
from tokengeo.forks.curves.base import Answer, Base, Sample, Start, Step
from tokengeo.forks.curves.continuing import Row, Wanted
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.models.backends.protocol import Candidate
from tokengeo.progress import progress_bar

# Gives a row of the table of samples for each, and tells of the tokens that it samples.
Sampler = Callable[[Sequence[Wanted], Callable[[int], object]], list[Row]]


class SampledBase:
    """One problem's base completion, its steps, and the samples so far, as their tables' rows."""

    def __init__(
        self,
        grader: Grader[Any],
        outputs: ForkOutputs,
        completion: Row,
        steps: Sequence[Row],
        by_sentence: bool,
    ) -> None:
        self.grader, self.completion, self.steps = grader, completion, steps
        self.number, self.length = completion[outputs.problem], len(completion["tokens"])
        self.samples: list[Row] = []
        self._by_sentence, self._forced = by_sentence, f"forced_{outputs.answer}"
        self._index = {step["step"]: index for index, step in enumerate(steps)}
        # Samples repeat their texts and answers, and a reader may be slow.
        self._same = cache(partial(grader.task.same, grader.problem))
        self._answers = [self._read(completion["text"], completion)]

    def add(self, sample: Row) -> None:
        """Read its answer."""
        self.samples.append(sample)
        self._answers.append(self._read(self.whole_text(sample), sample))

    def whole_text(self, sample: Row) -> str:
        """From the end of the prompt."""
        return str(self.completion["text"][: sample["character"]] + sample["text"])

    def _read(self, text: str, row: Row) -> Answer:
        return self.grader.either(self.grader.answer(text, row["finish"], row[self._forced]))

    @property
    def spent(self) -> int:
        """The tokens that the samples cost."""
        return sum(sample["cost"] for sample in self.samples)

    def for_estimator(self) -> tuple[Base, list[Sample]]:
        """With answers that the task takes for the same under one name."""
        own, *answers = _in_commonest_spellings(self._answers, self._same)
        steps = tuple(
            Step(
                step["step"],
                step["taken"],
                tuple(map(Candidate, step["alternatives"], step["probabilities"])),
            )
            for step in self.steps
        )
        samples = [
            Sample(Start(self._index[sample["step"]], sample["token"]), answer, sample["cost"])
            for sample, answer in zip(self.samples, answers, strict=True)
        ]
        return Base(steps, self.length, own, self._by_sentence), samples

    def next_round(self, budget: float) -> list[Wanted]:
        """`budget` is in multiples of the completion's length."""
        base, samples = self.for_estimator()
        drawn, wanted = Counter(sample.start for sample in samples), []
        for start in next_starts(base, samples, budget * self.length):
            place = base.steps[start.step].place
            wanted.append(Wanted(self.number, place, start.token, drawn[start]))
            drawn[start] += 1
        return wanted


def spend(bases: Mapping[int, SampledBase], sampler: Sampler, budget: float) -> None:
    """Sample along each base, in rounds that they share, until its budget is spent."""
    unfinished = list(bases.values())
    total = round(budget * sum(base.length for base in unfinished))
    with progress_bar("tokens sampled", total) as bar:

        def advance(tokens: float) -> None:
            bar.update(min(tokens, total - bar.n))  # the last round may go a little over

        while wanted := [each for base in unfinished for each in base.next_round(budget)]:
            for each, sample in zip(wanted, sampler(wanted, advance), strict=True):
                bases[each.problem].add(sample)
            advance(sum(base.spent for base in bases.values()) - bar.n)  # with forced answers
            unfinished = [bases[number] for number in dict.fromkeys(w.problem for w in wanted)]


def _in_commonest_spellings(
    answers: Sequence[Answer], same: Callable[[str, str], bool]
) -> list[Answer]:
    counts = Counter(answer for answer in answers if answer is not None)
    names: list[str] = []
    name_of: dict[Answer, Answer] = {None: None}
    for answer in sorted(counts, key=lambda answer: (-counts[answer], answer)):
        name_of[answer] = next((name for name in names if same(name, answer)), answer)
        if name_of[answer] == answer:
            names.append(answer)
    return [name_of[answer] for answer in answers]
