"""Effects planted in a stored run. Each draw first breaks the link that its claim asserts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.stats import ortho_group

from calibration.geometry_worlds import parts_of
from tokengeo.forks.claims.points import branch_minus_greedy
from tokengeo.forks.claims.spread import Array
from tokengeo.forks.claims.steering import RANDOM_DIRECTIONS
from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.claims.board_points import BoardPoints
from tokengeo.studies.chess.claims.boards import Boards
from tokengeo.studies.chess.claims.evidence import ChessEvidence

ONLY_BRANCH = np.array([0, 1])[:, None]
EAR_SIZE = 3  # in root mean square lengths of q, so that the ears are there at every size
SIGN_ROUNDS = 10
P2_BANDS = 5


@dataclass(frozen=True, kw_only=True)
class _PlantedEvidence(ChessEvidence):
    """Ears and lines are looked for anew in these points."""

    planted: BoardPoints
    has_points = True

    @property
    def points(self) -> BoardPoints:
        return self.planted


@dataclass(frozen=True, kw_only=True)
class _PlantedInQ(BoardPoints):
    """What a point's q gains is part of its context: no other y or rotation gives it."""

    gain: Array  # [point, greedy or branch, n]

    @cached_property
    def q(self) -> Array:
        return (self.q_of(self.y) + self.gain).astype(np.float32)

    def q_in_context_of(self, donors: Array) -> Array:
        return super().q_in_context_of(donors) + self.gain[donors]


def _evidence(real: ChessEvidence, points: BoardPoints, rng: Generator) -> ChessEvidence:
    return _PlantedEvidence(
        forks=real.forks,
        charge_mode=real.charge_mode,
        negatives=real.negatives,
        planted=replace(points, seed=int(rng.integers(2**31))),
    )


def _gain(vectors: Array, directions: Array, size: float) -> Array:
    """For each vector, `size` times its own length along its direction."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (size * lengths * unit(directions)).astype(np.float32)


def _in_q(points: BoardPoints, gain: Array) -> BoardPoints:
    return _PlantedInQ(**parts_of(points), gain=np.broadcast_to(gain, points.y.shape))


def _with_other_boards(real: ChessEvidence, rng: Generator) -> BoardPoints:
    """Each game takes another's board, of like ply."""
    points = real.points
    plies = points.plies.to_numpy()
    # A cycle, since a shuffle within each ply would leave some games their own board.
    cycle = np.lexsort((rng.random(len(plies)), plies, plies % 2))
    order = np.empty_like(cycle)
    order[cycle] = np.roll(cycle, 1)
    boards = Boards(**{name: array[order] for name, array in vars(points.boards).items()})
    return replace(points, boards=boards, plies=pd.Series(plies[order], points.plies.index))


def _with_turned_probes(real: ChessEvidence, rng: Generator) -> BoardPoints:
    """One random rotation of all probes keeps their angles, and leaves them unrelated to q."""
    rotation = ortho_group.rvs(real.points.weights.shape[1], random_state=rng)
    return replace(real.points, weights=real.points.weights @ rotation)


def _coupled_to_all(points: BoardPoints, rng: Generator) -> Array:
    """A direction whose mean coupling to the probes is at a peak."""
    direction = rng.standard_normal(points.weights.shape[1])
    for _ in range(SIGN_ROUNDS):  # couplings are linear once the cosines' signs settle
        direction = np.sign(points.directions @ direction) @ points.directions
    return direction


def _two_ears(points: BoardPoints, directions: Array, size: float, rng: Generator) -> Array:
    """A gain along each point's direction, of about `size` typical lengths of q."""
    typical = np.sqrt(np.mean(np.sum(points.q**2, axis=-1)))
    lengths = size * typical * rng.uniform(0.5, 1.5, (len(directions), 1))
    return (lengths * unit(directions))[:, None]


def board_in_z(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """z gains the sum of the probes of the board that the game has taken."""
    points = _with_other_boards(real, rng)
    z, v1, v2 = points.span
    z = z + _gain(z, points.active @ points.directions, size)
    return _evidence(real, replace(points, span=(z, v1, v2)), rng)


def board_in_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """q gains that sum."""
    points = _with_other_boards(real, rng)
    board = (points.active @ points.directions)[:, None]
    return _evidence(real, _in_q(points, _gain(points.q, board, size)), rng)


def plane_in_embeddings(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Each token's embedding is turned at random. Then both gain a direction in a shared plane."""
    points = real.points
    z, *embeddings = points.span
    tokens, rows = np.unique(points.table[["token1", "token2"]], return_inverse=True)
    random = rng.standard_normal((len(tokens), z.shape[1]), np.float32)
    in_plane = rng.standard_normal((len(tokens), 2)) @ rng.standard_normal((2, z.shape[1]))
    v1, v2 = (
        _gain(old, random[token], 1) + _gain(old, in_plane[token], size)
        for old, token in zip(embeddings, rows.reshape(-1, 2).T, strict=True)
    )
    return _evidence(real, replace(points, span=(z, v1, v2)), rng)


def files_in_ears(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Token pairs fall into two ears. Each point's ear gains a probe from its half of the board."""
    points = _with_turned_probes(real, rng)
    pairs = points.table["pair"].to_numpy()
    side = rng.integers(2, size=pairs.max() + 1)[pairs]
    is_kingside = (points.labels["square"].str[0] > "d").to_numpy()
    probes = [rng.choice(np.flatnonzero(is_kingside == half), len(side)) for half in (0, 1)]
    ears = rng.standard_normal((2, points.weights.shape[1]))[side]
    ears += _gain(ears, points.directions[np.choose(side, probes)], size)
    return _evidence(real, _in_q(points, _two_ears(points, ears, EAR_SIZE, rng)), rng)


def ears_of_problems(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Each point takes the context of its token pair's first. Then its game picks its ear."""
    points = real.points
    first = points.table.index.to_series().groupby(points.table["pair"]).transform("first")
    z, v1, v2 = points.span
    gradient = None if points.gradient is None else points.gradient[first]
    points = replace(points, span=(z[first], v1, v2), y=points.y[first], gradient=gradient)
    ears = rng.standard_normal((2, z.shape[1]))[rng.integers(2, size=len(points.plies))]
    gain = _two_ears(points, ears[points.board_of_point], size, rng)
    return _evidence(real, _in_q(points, gain), rng)


def probes_in_branch_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Branch q gains a direction that couples to all probes."""
    points = _with_turned_probes(real, rng)
    gain = _gain(points.q, _coupled_to_all(points, rng), size)
    return _evidence(real, _in_q(points, gain * ONLY_BRANCH), rng)


def probes_in_delta_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Δq gains that direction. y stays as it is, since moving it would plant a trend with Δy."""
    points = _with_turned_probes(real, rng)
    gain = _gain(branch_minus_greedy(points.q), _coupled_to_all(points, rng), size)
    return _evidence(real, _in_q(points, gain[:, None] * ONLY_BRANCH), rng)


def longer_where_it_matters(real: ChessEvidence, size: float, rng: Generator) -> Any:
    """Swaps of one step and like p2 exchange outcomes. Then y is longer where the move changes."""
    mode = real.charge_mode
    swaps = real.forks.comparable_swaps(mode)
    band = np.ceil(P2_BANDS * swaps["p2"].rank(pct=True))
    significant = swaps.groupby(["step", band])["significant"].transform(rng.permutation)
    # q is linear in y.
    swaps = swaps.assign(significant=significant, q_norm=swaps["q_norm"] * (1 + size * significant))
    forks = SimpleNamespace(comparable_swaps=lambda _: swaps, seed=int(rng.integers(2**31)))
    return SimpleNamespace(forks=forks, charge_mode=mode)


def more_changes_with_q(real: ChessEvidence, size: float, rng: Generator) -> Any:
    """At each swap the directions exchange outcomes. Then q changes that share of the rest."""
    if not real.forks.was_steered:
        return real
    trials, mode = real.forks.steering, real.charge_mode
    names = [mode, *RANDOM_DIRECTIONS]
    nudged = trials[trials["direction"].isin(names)]
    swap = nudged.groupby(["problem", "step"]).ngroup().to_numpy()
    renamed = rng.permuted(np.tile(names, (len(nudged), 1)), axis=1)
    direction = renamed[swap, pd.Index(names).get_indexer(nudged["direction"])]
    flips = (direction == mode) & (nudged["changed"] == 0) & (rng.random(len(nudged)) < size)
    nudged = nudged.assign(direction=direction, changed=nudged["changed"].mask(flips, 1))
    steering = pd.concat([trials[trials["direction"] == "zero"], nudged])
    forks = SimpleNamespace(was_steered=True, steering=steering)
    return SimpleNamespace(forks=forks, charge_mode=mode)


# From a run, a size and random numbers to the parts of the evidence that a claim's test reads.
Planting = Callable[[ChessEvidence, float, Generator], Any]
# By claim, and by where the effect is planted.
PLANTINGS: dict[str, dict[str, Planting]] = {
    "C3": {"z": board_in_z, "q": board_in_q},
    "C4": {"v1 and v2": plane_in_embeddings},
    "C5": {"q": files_in_ears},
    "C6": {"branch q": probes_in_branch_q},
    "C8": {"Δq": probes_in_delta_q},
    "C10": {"z": board_in_z, "q": board_in_q},
    "C11": {"y": longer_where_it_matters},
    "C12": {"the answers": more_changes_with_q},
    "Q5": {"q": ears_of_problems},
}
