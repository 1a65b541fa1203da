"""Worlds in which a claim is true and its test cannot see it, so that nothing may be concluded."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.stats import ortho_group

from calibration import fork_worlds, geometry_worlds
from tokengeo.studies.chess.branch_accuracy import balanced_accuracy
from tokengeo.studies.chess.claims.premises import unmet_premises
from tokengeo.verdicts.verdict import judge


def _answers(noise_floor):
    """Half of the swaps change the answer."""
    return pd.DataFrame(
        {
            "significant": np.arange(100) < 50,
            "noise_checked": True,
            "noise_changed": np.arange(100) < 100 * noise_floor,
        }
    )


def board_and_its_probes(rng, turned=False):
    """y and z both hold the board. Turned probes keep their angles, and read nothing."""
    points = geometry_worlds.board_in_z(rng)
    board = points.active - points.active.mean(axis=0)
    points = replace(points, y=points.y + 0.3 * (board @ points.weights)[:, None])
    if turned:
        rotation = ortho_group.rvs(geometry_worlds.WIDTH, random_state=rng)
        points = replace(points, weights=points.weights @ rotation)
    logits = points.y[:, 0] @ points.weights.T
    predicted = logits > logits.mean(axis=0)
    evidence = geometry_worlds.Evidence(points)
    evidence.negatives, evidence.forks = "random", SimpleNamespace(answers=_answers(0))
    evidence.accuracy_at_branches = lambda _: balanced_accuracy(
        predicted, points.active, points.games, rng
    )
    return evidence


def probes_turned_at_random(rng):
    return board_and_its_probes(rng, turned=True)


def answers_change_with_no_swap(rng):
    """Rounding decides which swaps seem to matter, whatever the geometry would predict."""
    evidence = fork_worlds.rounding_only(rng)
    evidence.has_points, evidence.forks.answers = False, _answers(0.5)
    return evidence


def verdict_with_premises(claim, evidence):
    finding = claim.find(evidence)
    premise = unmet_premises({claim: finding}, evidence)[claim]
    return judge({claim: finding.given(premise)})[claim.id]


BLIND: list[tuple[str, Callable]] = [
    ("C3", probes_turned_at_random),
    ("C10", probes_turned_at_random),
    ("C11", answers_change_with_no_swap),
]
