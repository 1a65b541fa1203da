"""Synthetic steps whose forks a sampler confirms only in part, for Q11 and the predictors."""

from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import entr, expit

from calibration.predictor_worlds import Residuals
from tokengeo.forks.claims.ranking import folds_of
from tokengeo.forks.curves.allocation import next_starts
from tokengeo.forks.curves.base import Base, Sample, Step
from tokengeo.forks.curves.estimate import estimate
from tokengeo.forks.state.evidence import KEYS, sampled_steps
from tokengeo.forks.state.predictors import candidate_steps, step_predictor_rows
from tokengeo.models.backends.protocol import Candidate

QUESTIONS, STEPS, TOKENS, WIDTH, LAYER = 80, 30, 12, 24, 1
ANSWERS, BUDGET = "ABC", 200


@dataclass(frozen=True)
class World:
    """What `CurveEvidence` would read of a run."""

    sampled_steps: pd.DataFrame
    states: pd.DataFrame
    shards: list
    seed: int
    was_sampled: bool = True

    def predictor_rows(self):
        unprobed = pd.DataFrame(columns=[*KEYS, "layer", "probability"])
        steps = candidate_steps(self.sampled_steps, self.states, unprobed)
        known = {}
        if "true_entropy" in steps:
            known["the true curve's entropy before the step"] = steps["true_entropy"].to_numpy()
        return step_predictor_rows(steps, self.shards, [LAYER], known, self.seed)


def _imitated_sampler(steps, rng):
    """It is quick. It confirms few forks of unlikely or early steps, and spends more on forks."""
    samples = rng.poisson(600 * steps["p2"] / np.sqrt(steps["left"]))
    is_fork = steps["is_real"] & (rng.random(len(steps)) < 1 - np.exp(-((samples / 12) ** 2)))
    found = {
        "samples": samples * np.where(is_fork, 2, 1),
        "high": np.minimum(1, 0.5 * steps["is_real"] + 1 / np.sqrt(1 + samples)),
        "fork": is_fork,
    }
    return pd.DataFrame(found), pd.DataFrame({"curve_entropy": rng.random(len(steps))})


def _real_sampler(steps, rng):
    """The product's own. After a real fork's other token, the answer is the least likely one."""
    found, entropies = [], []
    for _, own in steps.groupby("problem"):
        curve, others = [np.eye(len(ANSWERS))[0]], []
        for p2, is_real in own[["p2", "is_real"]].to_numpy()[::-1]:
            others.insert(0, np.eye(len(ANSWERS))[curve[0].argmin()] if is_real else curve[0])
            curve.insert(0, (1 - p2) * curve[0] + p2 * others[0])
        listed = (Step(s.step, 1 - s.p2, (Candidate(1, s.p2),)) for s in own.itertuples())
        base, samples = Base(tuple(listed), own["length"].iloc[0], ANSWERS[0]), []
        while starts := next_starts(base, samples, BUDGET * base.length):
            for start in starts:
                chances = (curve if start.token is None else others)[start.step]
                answer = ANSWERS[rng.choice(len(ANSWERS), p=chances)]
                samples.append(Sample(start, answer, base.length - base.steps[start.step].place))
        estimated, drawn = estimate(base, samples), Counter(sample.start for sample in samples)
        found += [(drawn[c.other], c.high, c.is_fork) for c in estimated.contrasts]
        both = (entr(each[:-1]).sum(axis=1) for each in (estimated.probability, curve))
        entropies += zip(*both, strict=True)
    return (
        pd.DataFrame(found, columns=["samples", "high", "fork"]),
        pd.DataFrame(entropies, columns=["curve_entropy", "true_entropy"]),
    )


def _world(rng, effect_of, sampler=_imitated_sampler):
    """`effect_of` gives the log odds of a real fork, from the steps.

    Blurriness and the state both tell what the sampler favours.
    """
    problem = np.arange(QUESTIONS).repeat(STEPS)
    count, lengths = len(problem), rng.integers(60, 400, QUESTIONS)
    step = np.concatenate([np.sort(rng.choice(n, STEPS, replace=False)) for n in lengths])
    left, p2 = lengths[problem] - step, 0.5 * 10 ** rng.uniform(-1.5, 0, count)
    token1, token2 = rng.integers(TOKENS, size=(2, count))
    y = rng.normal(size=(count, WIDTH))
    steps = pd.DataFrame({"problem": problem, "step": step, "length": lengths[problem]}).assign(
        p1=rng.uniform(0.5, 1 - p2),
        p2=p2,
        entropy=p2 + rng.random(count),
        token1=token1,
        token2=token2,
        of_token=rng.normal(size=TOKENS)[token2],
        of_geometry=rng.normal(size=count),
        of_state=y[:, 0],
    )
    steps["charge"] = 4 * steps["p1"] * p2
    own = np.exp(0.6 * steps["of_geometry"] + 0.6 * steps["of_token"])
    steps["blurriness"] = steps["charge"] * own / np.sqrt(left)
    for mode in ("varying", "frozen"):
        steps[f"q_norm_{mode}"] = steps["blurriness"] * rng.lognormal(size=count)

    is_real = rng.random(count) < expit(
        effect_of(steps) + rng.normal(size=QUESTIONS)[problem] - 2.5
    )
    y[:, 1] += np.log(p2 / np.sqrt(left))
    found, entropies = sampler(steps.assign(is_real=is_real, left=left), rng)
    alternatives = steps[KEYS].assign(probability=p2, mean_tokens=left).join(found)
    states = steps[KEYS].assign(shard=0, row=np.arange(count), fold=folds_of(problem, rng))
    ends = states.groupby("problem").tail(1).assign(step=lengths)
    states = pd.concat([states.join(entropies), ends]).fillna(0)
    return World(
        sampled_steps(alternatives).merge(steps, on=KEYS),
        states.sort_values(KEYS, ignore_index=True),
        [Residuals(y.astype(np.float32))],
        seed=int(rng.integers(2**31)),
    )


def geometry_marks_forks(rng):
    return _world(rng, lambda steps: 2.5 * steps["of_geometry"])


def state_marks_forks(rng):
    return _world(rng, lambda steps: 2.5 * steps["of_state"])


def entropy_only(rng):
    return _world(rng, lambda steps: 4 * (steps["entropy"] - 0.7))


def tokens_only(rng):
    """Some tokens are forks more often, and their embeddings also set the blurriness."""
    return _world(rng, lambda steps: 1.5 * steps["of_token"])


def the_sampler_only(rng):
    """Forks lie anywhere, and are confirmed where the sampler looked."""
    return _world(rng, lambda steps: 0)


def the_real_sampler_only(rng):
    """The same with the product's sampler, which is too slow for the tests."""
    return _world(rng, lambda steps: 0, _real_sampler)


def _for_claims(world):
    return lambda rng: SimpleNamespace(curves=world(rng), charge_mode="varying")


# The world where the claim is true, then those where it is false.
Q11 = {
    world.__name__.replace("_", " "): _for_claims(world)
    for world in (geometry_marks_forks, entropy_only, tokens_only, the_sampler_only)
}


def _curves(rng, state_of):
    """The arguments of `probe_curves`. A curve drifts up to 1, about a level of its own."""
    problem, step = np.divmod(np.arange(QUESTIONS * (STEPS + 1)), STEPS + 1)
    wander = rng.normal(size=(QUESTIONS, STEPS + 1)).cumsum(axis=1).ravel() / 4
    hidden = wander + rng.normal(size=QUESTIONS)[problem]
    states = pd.DataFrame({"problem": problem, "step": step}).assign(
        own=np.where(step < STEPS, expit(hidden + 4 * step / STEPS - 1), 1),
        entropy=np.where(step < STEPS, rng.random(len(step)), np.nan),
        shard=0,
        row=np.arange(len(step)),
        fold=folds_of(problem, rng),
    )
    y = rng.normal(size=(len(step), WIDTH)) + state_of(states)
    return states, [Residuals(y.astype(np.float32))], [LAYER]


def state_holds_the_curve(rng):
    direction = rng.normal(size=WIDTH)
    return _curves(rng, lambda states: 3 * np.outer(states["own"], direction))


def state_is_noise(rng):
    return _curves(rng, lambda states: 0)


def state_holds_the_position(rng):
    return _curves(rng, lambda states: np.outer(states["step"], rng.normal(size=WIDTH)))


def state_names_the_question(rng):
    """A probe could learn each question's level, which says nothing of a new question."""
    names = 5 * rng.normal(size=(QUESTIONS, WIDTH))
    return _curves(rng, lambda states: names[states["problem"]])
