"""The estimator of answer curves in simulated worlds, whose curves and forks are known exactly.

./run python benchmarks/curve_worlds.py [noise] [planted] [detectable] [rough] [scale] [--runs 40]
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from tokengeo.forks.curves.allocation import next_starts
from tokengeo.forks.curves.base import Base, Sample, Start, Step
from tokengeo.forks.curves.estimate import Curve, estimate
from tokengeo.models.backends.protocol import Candidate


@dataclass
class World:
    """A base, and the distribution of answers after every start. Answer 0 is the base's."""

    base: Base
    after: dict[Start, np.ndarray]
    answers: list
    extra_tokens: int = 4  # what a sample costs on average beyond the rest of the base

    def draw(self, starts: list[Start], random: np.random.Generator) -> list[Sample]:
        samples = []
        for start, luck in zip(starts, random.random(len(starts)), strict=True):
            answer = self.after[start].cumsum()[:-1].searchsorted(luck, side="right")
            left = self.base.length - self.base.steps[start.step].place + self.extra_tokens
            samples.append(Sample(start, self.answers[answer], int(random.poisson(left))))
        return samples

    def sample(self, multiple: float, seed: int) -> list[list[Sample]]:
        """The rounds that a budget of `multiple` times the base's length buys."""
        random, samples, rounds = np.random.default_rng(seed), [], []
        while starts := next_starts(self.base, samples, multiple * self.base.length):
            rounds.append(self.draw(starts, random))
            samples += rounds[-1]
        return rounds

    def run(self, multiple: float, seed: int) -> Curve:
        return estimate(self.base, [one for drawn in self.sample(multiple, seed) for one in drawn])

    def truth(self, curve: Curve) -> np.ndarray:
        """In the shape of the estimate, so without the answers that no sample gave."""
        rows = np.array([self.after[Start(step)] for step in range(len(self.base.steps) + 1)])
        return rows[:, [self.answers.index(answer) for answer in curve.answers]]

    def error(self, curve: Curve) -> np.ndarray:
        """The total variation distance at each step."""
        return 1 - np.minimum(curve.probability, self.truth(curve)).sum(axis=1)

    def size(self, other: Start) -> float:
        return abs(self.after[other] - self.after[Start(other.step + 1)]).sum() / 2


def world(steps, length, answers, deviate, by_sentence=False) -> World:
    """`deviate(start, after_taken)` gives the answers after an alternative, or unlisted tokens."""
    curve = np.eye(len(answers))[0]
    after = {Start(len(steps)): curve}
    for index, step in reversed(list(enumerate(steps))):
        unlisted = 1 - step.taken - sum(chance for _, chance in step.alternatives)
        mixed = step.taken * curve + unlisted * deviate(Start(index), curve)
        for token, chance in step.alternatives:
            after[Start(index, token)] = deviate(Start(index, token), curve)
            mixed = mixed + chance * after[Start(index, token)]
        after[Start(index)] = curve = mixed
    return World(Base(tuple(steps), length, answers[0], by_sentence), after, list(answers))


def token_steps(random, length: int, alternatives: int, unlisted: float = 0.05) -> list[Step]:
    steps = [Step(place, 1 - unlisted / 5) for place in range(length)]
    for place in random.choice(length - 1, alternatives, replace=False):
        chance = random.uniform(0.05, 0.45) * (1 - unlisted)
        steps[place] = Step(int(place), 1 - unlisted - chance, (Candidate(7, chance),))
    return steps


def sentence_steps(length: int, sentences: int) -> list[Step]:
    return [Step(index * length // sentences, 0.0) for index in range(sentences)]


def names(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def planted(seed, size=0.0, answers=5, length=50, alternatives=25, by_sentence=False):
    """The last step decides by chance, and nothing else matters but one fork of `size`.

    Returns the world and that fork. It takes from the base's answer and gives to the others.
    """
    random = np.random.default_rng(seed)
    if by_sentence:
        steps = sentence_steps(length, alternatives)
        fork = Start(int(random.integers(alternatives - 1)))
    else:
        steps = [*token_steps(random, length, alternatives)[:-1], Step(length - 1, 0.0)]
        fork = Start(int(random.choice([s.place for s in steps if s.alternatives])), 7)
    others = np.append(0, 1 / np.arange(1, answers))
    others /= others.sum()
    away = others - np.eye(answers)[0]
    own = 0.5 + size / 2 if size else 1 / answers**0.5  # two answers at 0.75 and 0.25 are hardest

    def deviate(start, after_taken):
        if start.step == len(steps) - 1:
            return others - own * away
        return after_taken + size * away * (start == fork)

    return world(steps, length, names(answers), deviate, by_sentence), fork


def rough(seed, answers=50, length=60, alternatives=30, unlisted=0.3, by_sentence=False) -> World:
    """As with a small model: much is unlisted, and every fifth deviation scatters the answers."""
    random = np.random.default_rng(seed)
    scattered = 1 / np.arange(3, answers + 3)

    def deviate(start, after_taken):
        share = random.random() if random.random() < 0.2 else 0.05 * random.random()
        return (1 - share) * after_taken + share * random.dirichlet(scattered * 3)

    if by_sentence:
        steps = sentence_steps(length, alternatives)
    else:
        steps = token_steps(random, length, alternatives, unlisted)
    return world(steps, length, names(answers), deviate, by_sentence)


def steady(seed, share=0.4, answers=20, length=120) -> World:
    """Every deviation loses a like share of the base's answer, so the curve rises smoothly."""
    random = np.random.default_rng(seed)
    scattered = np.append(0, random.dirichlet(np.ones(answers - 1)))
    steps = token_steps(random, length, length // 6, unlisted=0.03)
    return world(steps, length, names(answers), lambda _, x: (1 - share) * x + share * scattered)


def report_noise(runs):
    for answers in (2, 5, 50):
        curves = [planted(seed, 0, answers)[0].run(400, seed) for seed in range(runs)]
        false = sum(any(one.is_fork for one in curve.contrasts) for curve in curves)
        print(f"Noise, {answers} answers, 400 x: {false} of {runs} questions have a fork")


def _plant(runs, multiple, size, **shape):
    """The planted contrasts, the detectable sizes, and the number of false forks."""
    contrasts, detectable, false = [], [], 0
    for seed in range(runs):
        model, fork = planted(seed, size, **shape)
        curve = model.run(multiple, seed)
        contrasts += [one for one in curve.contrasts if one.other == fork]
        detectable.append(curve.detectable_size or np.inf)
        false += sum(one.is_fork and model.size(one.other) < 0.01 for one in curve.contrasts)
    return contrasts, detectable, false


def report_planted(runs):
    for answers, multiple in ((2, 200), (2, 400), (50, 200), (50, 400)):
        contrasts, _, false = _plant(runs, multiple, 0.5, answers=answers)
        forks = [one for one in contrasts if one.is_fork]
        print(
            f"Size 0.5, {answers} answers, {multiple} x: {len(forks)} of {runs} found, at a mean "
            f"size of {np.mean([one.size for one in forks]):.2f}; "
            f"{sum(one.low <= 0.5 <= one.high for one in forks)} intervals cover; {false} false"
        )


def report_detectable(runs):
    for multiple, shape in (
        (120, {}),
        (300, {}),
        (1000, {"answers": 2}),
        (300, {"answers": 50, "length": 150, "alternatives": 100}),
        (200, {"length": 400, "alternatives": 20, "by_sentence": True}),
    ):
        size = np.median(_plant(3, multiple, 0, **shape)[1])
        found = sum(one.is_fork for one in _plant(runs, multiple, min(size, 1), **shape)[0])
        print(f"{multiple} x, {shape}: detectable size {size:.2f}; {found} of {runs} found")


def report_rough(runs):
    for name, make in {
        "Rough, by token": rough,
        "Rough, by sentence": partial(rough, by_sentence=True),
        "Steady": steady,
    }.items():
        for multiple in (30, 300, 3000):
            errors, covered = [], []
            for seed in range(max(runs // 8, 1)):
                model = make(seed)
                curve = model.run(multiple, seed)
                truth = model.truth(curve)[:-1]
                errors.append(model.error(curve).mean())
                covered += [*((curve.low[:-1] <= truth) & (truth <= curve.high[:-1]))[truth > 0.05]]
            print(
                f"{name}, {multiple} x: mean error {np.mean(errors):.3f}; "
                f"{np.mean(covered):.0%} of probabilities over 0.05 covered"
            )


def report_scale(_):
    for length, alternatives, answers in ((300, 150, 5), (8000, 1500, 40)):
        model = rough(0, answers, length, alternatives, unlisted=0.05)
        began = time.process_time()
        model.run(200, 0)
        print(f"{length} steps, {answers} answers, 200 x: {time.process_time() - began:.1f} s")


REPORTS = {
    "noise": report_noise,
    "planted": report_planted,
    "detectable": report_detectable,
    "rough": report_rough,
    "scale": report_scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reports", nargs="*", help=", ".join(REPORTS))
    parser.add_argument("--runs", type=int, default=40)
    arguments = parser.parse_args()
    if unknown := set(arguments.reports) - set(REPORTS):
        parser.error(f"no such report: {', '.join(sorted(unknown))}")
    for name in arguments.reports or REPORTS:
        REPORTS[name](arguments.runs)
