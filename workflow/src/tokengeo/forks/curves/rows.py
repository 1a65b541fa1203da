"""One problem's curve, as rows of the tables that a reader sees."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tokengeo.forks.curves.base import Answer, Start
from tokengeo.forks.curves.continuing import Row
from tokengeo.forks.curves.estimate import Contrast, estimate
from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.curves.sampled import SampledBase
from tokengeo.forks.curves.tally import Floats
from tokengeo.forks.sentences import sentence_openers
from tokengeo.forks.task import HasTruths
from tokengeo.store.outputs import Table

SETTLED = 0.9


def curve_rows(sampled: SampledBase, outputs: CurveOutputs) -> dict[Table, list[Row]]:
    """Estimate the curve, and give its part of each table."""
    found, key = _Estimated(sampled), {outputs.search.problem: sampled.number}
    forks = [contrast for contrast in found.curve.contrasts if contrast.is_fork]
    tables = {
        outputs.curve: found.curve_rows(),
        outputs.alternatives: map(found.alternative_row, found.curve.contrasts),
        outputs.forks: map(found.fork_row, forks),
        outputs.fork_samples: (row for fork in forks for row in found.sample_rows(fork)),
        outputs.sentences: found.sentence_rows(),
        outputs.settled: [found.settled_row()],
    }
    return {table: [key | row for row in rows] for table, rows in tables.items()}


class _Estimated:
    def __init__(self, sampled: SampledBase) -> None:
        self._sampled, self._text = sampled, sampled.completion["text"]
        self._base, self._samples = sampled.for_estimator()
        self.curve = estimate(self._base, self._samples)
        # Both have the end of the base after its steps, as the curve does.
        self._places = [*(step.place for step in self._base.steps), self._base.length]
        self._characters = [*(step["character"] for step in sampled.steps), len(self._text)]
        self._drawn_at: dict[Start, list[int]] = defaultdict(list)
        for index, sample in enumerate(self._samples):
            self._drawn_at[sample.start].append(index)
        task, problem = sampled.grader.task, sampled.grader.problem
        self._is_right = {
            answer: task.is_right(problem, answer) if isinstance(task, HasTruths) else None
            for answer in {*self.curve.answers, self._base.answer}
        }

    def curve_rows(self) -> Iterator[Row]:
        curve = self.curve
        for place, *estimates in zip(
            self._places,
            *(each.tolist() for each in (curve.probability, curve.low, curve.high)),
            strict=True,
        ):
            for answer, probability, low, high in zip(curve.answers, *estimates, strict=True):
                yield {
                    "step": place,
                    "answer": answer,
                    "probability": probability,
                    "low": low,
                    "high": high,
                }

    def _of_contrast(self, contrast: Contrast) -> Row:
        index, token = contrast.other
        step = self._base.steps[index]
        return {
            "step": step.place,
            "token": token,
            "probability": 1 - step.taken if token is None else dict(step.alternatives)[token],
            "size": contrast.size,
            "low": contrast.low,
            "high": contrast.high,
        }

    def alternative_row(self, contrast: Contrast) -> Row:
        costs = [self._samples[index].tokens for index in self._drawn_at[contrast.other]]
        rest_of_base = self._base.length - self._places[contrast.other.step]
        return self._of_contrast(contrast) | {
            "samples": len(costs),
            "mean_tokens": float(np.mean(costs or rest_of_base)),
            "fork": contrast.is_fork,
            "differs_in_answering": contrast.differs_in_answering,
        }

    def fork_row(self, fork: Contrast) -> Row:
        index, token = fork.other
        step, (start, end) = self._sampled.steps[index], self._characters[index : index + 2]
        piece_of = dict(zip(step["alternatives"], step["pieces"], strict=True))
        taken = self._sampled.completion["pieces"][step["step"]]
        is_answer = np.array([answer is not None for answer in self.curve.answers])
        lead = _given(fork.after_taken, is_answer) - _given(fork.after_other, is_answer)
        return self._of_contrast(fork) | {
            "character": start,
            "taken": self._text[start:end] if token is None else taken,
            "alternative": piece_of.get(token),
            "answer": self.curve.answers[lead.argmax()],
            "other_answer": self.curve.answers[lead.argmin()],
            "right": self._chance_of_truth(fork.after_taken),
            "other_right": self._chance_of_truth(fork.after_other),
        }

    def _chance_of_truth(self, distribution: Floats) -> float | None:
        is_right = [self._is_right[answer] for answer in self.curve.answers]
        if all(each is None for each in is_right):
            return None
        return float(distribution @ np.array([bool(each) for each in is_right]))

    def sample_rows(self, fork: Contrast) -> Iterator[Row]:
        index, token = fork.other

        def row(side: str, text: str, finish: str, answer: Answer) -> Row:
            return {
                "step": self._places[index],
                "token": token,
                "side": side,
                "text": text[self._characters[index] :],
                "finish": finish,
                "answer": answer,
                "right": self._is_right.get(answer),
            }

        if index + 1 == len(self._base.steps):  # nothing is left to sample after the last step
            yield row("taken", self._text, self._sampled.completion["finish"], self._base.answer)
        for side, start in (("taken", Start(index + 1)), ("other", fork.other)):
            for drawn in self._drawn_at[start]:
                stored, answer = self._sampled.samples[drawn], self._samples[drawn].answer
                yield row(side, self._sampled.whole_text(stored), stored["finish"], answer)

    def sentence_rows(self) -> Iterator[Row]:
        openers = sentence_openers(self._sampled.completion["pieces"])
        # A stop token after a line break opens no sentence.
        starts = [
            index
            for index, place in enumerate(self._places[1:-1], start=1)
            if place in openers and self._characters[index] < len(self._text)
        ]
        for number, (start, end) in enumerate(pairwise([0, *starts, len(self._base.steps)])):
            change = self.curve.probability[end] - self.curve.probability[start]
            yield {
                "sentence": number,
                "step": self._places[start],
                "text": self._text[self._characters[start] : self._characters[end]],
                "shift": float(np.abs(change).sum() / 2),
                "towards": self.curve.answers[change.argmax()],
            }

    def settled_row(self) -> Row:
        own, step = self._base.answer, None
        if own is not None:
            unsettled = self.curve.probability[:, self.curve.answers.index(own)] < SETTLED
            step = self._places[np.flatnonzero(unsettled).max(initial=-1) + 1]
        return {
            "answer": own,
            "right": self._is_right[own],
            "length": self._base.length,
            "step": step,
            "forks": len({each.other.step for each in self.curve.contrasts if each.is_fork}),
            "detectable_size": self.curve.detectable_size,
            "samples": len(self._samples),
            "tokens": self._sampled.spent,
        }


def _given(distribution: Floats, is_answer: Floats) -> Floats:
    """Among the continuations that answer."""
    return np.asarray(distribution * is_answer / (distribution @ is_answer))
