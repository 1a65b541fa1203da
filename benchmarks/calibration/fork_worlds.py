"""Synthetic swaps and steered completions, for C11 and C12. Points of one game are dependent."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit

from tokengeo.forks.claims.steering import changed_answers
from tokengeo.forks.comparison import Grader
from tokengeo.studies.chess.task import ChessTask

GAMES, SWAPS_PER_GAME, TOKENS, STEPS = 50, 16, 12, 48
STEERED_GAMES, SIZES = 150, (0.1, 0.3, 1.0)


def _swaps(rng, effect_of, games=GAMES):
    """`effect_of` gives the log odds of a changed move, from the swaps and their own geometry."""
    game = np.arange(games).repeat(SWAPS_PER_GAME)
    p2, own = rng.uniform(0.02, 0.5, len(game)), rng.normal(size=len(game))
    token1, token2 = rng.integers(TOKENS, size=(2, len(game)))
    swaps = pd.DataFrame(
        {
            "problem": game,
            "p2": p2,
            "charge": 4 * p2 * rng.uniform(p2, 1 - p2),
            "entropy": rng.random(len(game)),
            "step": rng.integers(STEPS, size=len(game)),
            "token1": token1,
            "token2": token2,
            "of_token": rng.normal(size=TOKENS)[token2],
        }
    )
    swaps["blurriness"] = swaps["charge"] * np.exp(0.6 * own + 0.6 * swaps["of_token"])
    swaps["q_norm"] = swaps["blurriness"] * rng.lognormal(size=len(game))
    log_odds = effect_of(swaps, own) + rng.normal(size=games)[game]
    swaps["significant"] = rng.random(len(game)) < expit(log_odds)
    forks = SimpleNamespace(comparable_swaps=lambda mode: swaps, seed=int(rng.integers(2**31)))
    return SimpleNamespace(forks=forks, charge_mode="varying")


def geometry_matters(rng):
    return _swaps(rng, lambda swaps, own: 3 * swaps["charge"] - 2 + 1.5 * own)


def charge_only(rng):
    """The geometry predicts only because it contains the charge."""
    return _swaps(rng, lambda swaps, _: 3 * swaps["charge"] - 2)


def rounding_only(rng):
    """Nothing predicts which answers change."""
    return _swaps(rng, lambda swaps, _: 0, games=4 * GAMES)


def tokens_only(rng):
    """Some tokens change the move more often, and their embeddings also set the blurriness."""
    return _swaps(rng, lambda swaps, _: 1.5 * swaps["of_token"])


def position_only(rng):
    """Completions follow one pattern, whose steps set both the blurriness and the odds."""
    of_step = rng.normal(size=STEPS)
    world = _swaps(rng, lambda swaps, _: 1.5 * of_step[swaps["step"]])
    swaps = world.forks.comparable_swaps("varying")
    swaps["blurriness"] *= np.exp(of_step[swaps["step"]])
    return world


def _steering(rng, log_odds, diverges):
    """One swap a game. In a share `diverges` of them, size zero is not the greedy answer."""
    trials = [("zero", 0.0), *((name, size) for name in log_odds for size in SIZES)]
    steered = pd.DataFrame(
        [(game, 0, *trial) for game in range(STEERED_GAMES) for trial in trials],
        columns=["problem", "step", "direction", "size"],
    )
    game, odds = steered["problem"], steered["direction"].map(log_odds).fillna(-np.inf)
    changes = rng.random(len(game)) < expit(odds + rng.normal(size=STEERED_GAMES)[game])
    unnudged = np.where(rng.random(STEERED_GAMES) < diverges, "d2d4", "e2e4")[game]
    steered = steered.assign(text="", finish="length", forced=np.where(changes, "c2c4", unnudged))
    greedy = pd.DataFrame({"text": "", "finish": "length", "forced": "e2e4"}, range(STEERED_GAMES))
    grader = Grader(ChessTask("", "Move:"), None, use_forced=True)
    steering = changed_answers(steered, greedy, lambda _: grader)
    forks = SimpleNamespace(steering=steering, was_steered=True)
    return SimpleNamespace(forks=forks, charge_mode="varying")


def q_steers(rng):
    return _steering(rng, {"varying": 0.5, "in_span": -1, "out_of_span": -2}, 0.3)


def any_vector_in_the_span(rng):
    return _steering(rng, {"varying": -1, "in_span": -1, "out_of_span": -2}, 0)


def backends_differ(rng):
    """No nudge does anything, but transformers often gives another move than the backend did."""
    return _steering(rng, dict.fromkeys(["varying", "in_span", "out_of_span"], -np.inf), 0.3)


def _by_name(*worlds):
    return {world.__name__.replace("_", " "): world for world in worlds}


# The world where the claim is true, then those where it is false.
C11 = _by_name(geometry_matters, tokens_only, charge_only, position_only)
C12 = _by_name(q_steers, backends_differ, any_vector_in_the_span)
