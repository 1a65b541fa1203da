"""Replays recorded samples through the estimator of answer curves.

./run python benchmarks/curves.py FILE --tokens 7400 [14800 ...] [--repeats 3]

A row of FILE is a candidate token at a step: `question`, `step`, `taken`, `probability`, `answers`
(a letter for each of 200 continuations, `?` for none) and `mean_tokens`. The estimator may draw a
row's first 100 answers. The others are the reference, which only `score` reads.
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tokengeo.forks.curves.allocation import next_starts
from tokengeo.forks.curves.base import Base, Sample, Start, Step
from tokengeo.forks.curves.estimate import Curve, estimate
from tokengeo.models.backends.protocol import Candidate

DRAWABLE = 100
NO_ANSWER = "?"


class Replay:
    """One question's rows, as a model that can be sampled. An alternative's token is its row."""

    def __init__(self, rows: pd.DataFrame, seed: int):
        self.random = np.random.default_rng(seed)
        self.answers = [list(answers[:DRAWABLE]) for answers in rows["answers"]]
        if seed:
            for answers in self.answers:
                self.random.shuffle(answers)
        self.costs = rows["mean_tokens"].tolist()
        self.first_step = rows[rows["step"] == 0]["probability"]
        self.drawn = Counter()
        taken = rows[rows["taken"]]
        self.taken_rows = taken.index.tolist()
        alternatives = [[] for _ in self.taken_rows]
        for row in rows[~rows["taken"]].itertuples():
            alternatives[row.step].append(Candidate(row.Index, row.probability))
        steps = [
            Step(place, probability, tuple(alternatives[place]))
            for place, probability in enumerate(taken["probability"])
        ]
        # The table lacks the base's answer, and some bases are cut short. So one continuation of
        # the last row, which is paid for, ends the base as a step of unknown probability.
        last = self.draw(Start(len(steps)))
        self.ending = last.tokens
        if last.tokens >= 1:
            steps.append(Step(len(steps), 0.0))
        self.base = Base(tuple(steps), len(taken) + round(last.tokens), last.answer)

    def draw(self, start: Start) -> Sample:
        if start.token is not None:
            row = start.token
        elif start.step:
            row = self.taken_rows[start.step - 1]
        else:  # No row begins before the first token, so that token is drawn too.
            chances = self.first_step / self.first_step.sum()
            row = self.random.choice(chances.index, p=chances)
        # A row that has run out starts again: full price for no news, which can only do harm.
        answer = self.answers[row][self.drawn[row] % len(self.answers[row])]
        self.drawn[row] += 1
        return Sample(start, None if answer == NO_ANSWER else answer, self.costs[row])


@dataclass
class Score:
    """Of one question."""

    error: float
    covered: np.ndarray  # by step and answer, with room for the reference's noise
    in_doubt: np.ndarray  # the same way: the reference is not within 0.05 of 0 or 1
    width: float
    distances: np.ndarray  # the reference's, for each alternative
    is_fork: np.ndarray


def score(rows: pd.DataFrame, curve: Curve) -> Score:
    kept = [answers[DRAWABLE:] for answers in rows["answers"]]
    seen = [NO_ANSWER if answer is None else answer for answer in curve.answers]
    letters = seen + sorted(set("".join(kept)) - set(seen))
    sizes = np.array([[len(answers)] for answers in kept])
    shares = np.array([[answers.count(letter) for letter in letters] for answers in kept]) / sizes
    step = rows["step"].to_numpy()
    weight = (rows["probability"] / rows.groupby("step")["probability"].transform("sum")).to_numpy()
    reference, variance = np.zeros((2, step.max() + 1, len(letters)))
    np.add.at(reference, step, weight[:, None] * shares)
    np.add.at(variance, step, weight[:, None] ** 2 * shares * (1 - shares) / sizes)

    def padded(values):
        """An answer that the estimator never saw has an estimate and an interval of 0."""
        return np.pad(values[: len(reference)], [(0, 0), (0, len(letters) - len(seen))])

    probability, low, high = map(padded, (curve.probability, curve.low, curve.high))
    # The two errors are independent, so their margins add in squares.
    margin = np.where(reference < probability, probability - low, high - probability)
    covered = (reference - probability) ** 2 <= margin**2 + 1.96**2 * variance + 1e-6
    taken = shares[rows["taken"].to_numpy()]
    others = [contrast.other for contrast in curve.contrasts]
    return Score(
        error=abs(probability - reference).sum(axis=1).mean() / 2,
        covered=covered,
        in_doubt=abs(reference - 0.5) < 0.45,
        width=(high - low)[:, 0].mean(),
        distances=np.array([abs(shares[row] - taken[at]).sum() / 2 for at, row in others]),
        is_fork=np.array([contrast.is_fork for contrast in curve.contrasts], bool),
    )


def replay(table: pd.DataFrame, tokens: float, repeats: int = 1) -> dict[str, float]:
    """The figures at a mean budget of `tokens`. Repeats after the first shuffle the draws."""
    questions = [
        rows.sort_values("step", kind="stable").reset_index(drop=True)
        for _, rows in table.groupby("question")
    ]
    multiple = tokens / np.mean([rows["taken"].sum() for rows in questions])
    scores, spent, rounds, drawn, reused = [], 0.0, 0, 0, 0
    began = time.process_time()
    for seed in range(repeats):
        for rows in questions:
            model = Replay(rows, seed)
            budget = multiple * rows["taken"].sum() - model.ending
            samples = []
            while starts := next_starts(model.base, samples, budget):
                samples += map(model.draw, starts)
                rounds += 1
            scores.append(score(rows, estimate(model.base, samples)))
            spent += model.ending + sum(sample.tokens for sample in samples)
            drawn += len(samples)
            reused += sum(max(count - DRAWABLE, 0) for count in model.drawn.values())

    def joined(name):
        return np.concatenate([getattr(one, name).ravel() for one in scores])

    covered, distances, is_fork = joined("covered"), joined("distances").round(9), joined("is_fork")
    errors = np.reshape([one.error for one in scores], (repeats, -1)).mean(axis=0)
    return {
        "spent": spent / len(scores),
        "rounds": rounds / len(scores),
        "seconds": (time.process_time() - began) / len(scores),
        "reused": reused / max(drawn, 1),
        "coverage": covered.mean(),
        "coverage_in_doubt": covered[joined("in_doubt")].mean(),
        "width": np.mean([one.width for one in scores]),
        "forks": is_fork.sum(),
        "small_forks": (is_fork & (distances < 0.1)).sum(),
        "large": (distances > 0.3).sum(),
        "large_found": (is_fork & (distances > 0.3)).sum(),
        "odd": errors[::2].mean(),
        "even": errors[1::2].mean() if len(errors) > 1 else np.nan,
        "error": errors.mean(),
    }


REPORT = """\
Budget {tokens:,.0f} tokens a question: {spent:,.0f} spent in {rounds:.1f} rounds, \
{seconds:.2f} CPU-seconds; {reused:.1%} of draws came from a row that had run out
  95% intervals cover {coverage:.1%} of the reference, and {coverage_in_doubt:.1%} where it is \
between 0.05 and 0.95; that of the base's answer is {width:.2f} wide
  {forks} forks, {small_forks} with a reference distance under 0.1; \
recall above 0.3: {large_found} of {large}
  1st, 3rd, ... questions {odd:.4f}; 2nd, 4th, ... {even:.4f}; mean error {error:.4f}"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--tokens", type=float, nargs="+", required=True, help="mean budgets")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    table = pd.read_parquet(arguments.file)
    for tokens in arguments.tokens:
        print(REPORT.format(tokens=tokens, **replay(table, tokens, arguments.repeats)))
