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
RAY_SIZE = 3  # of planted ears and lines, in root mean square lengths of q
RAY_SHARES = [0.05, 0.05, 0.2]  # of the points: in each ear, and on the lines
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

    # Both [point, greedy or branch, n].
    gain: Array
    rays: Array | float = 0  # these belong to the token pair, so they come with any y

    def q_of(self, y: Array) -> Array:
        return (super().q_of(y) + self.rays).astype(np.float32)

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


def _in_q(points: BoardPoints, gain: Array, rays: Array | float = 0) -> BoardPoints:
    return _PlantedInQ(**parts_of(points), gain=np.broadcast_to(gain, points.y.shape), rays=rays)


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


def _typical_length(points: BoardPoints) -> float:
    return float(np.sqrt(np.mean(np.sum(points.q**2, axis=-1))))


def _ears_and_lines(points: BoardPoints, rng: Generator) -> tuple[Array, Array]:
    """The gain that draws them from random token pairs, and which points are on the lines."""
    pairs = points.table["pair"].to_numpy()
    order = np.argsort(rng.permutation(pairs.max() + 1)[pairs], kind="stable")
    group = np.digitize(np.argsort(order) / len(pairs), np.cumsum(RAY_SHARES))
    left, right, line, aside = ortho_group.rvs(points.y.shape[-1], random_state=rng)[:4]
    by_group = np.array([[left] * 2, [right] * 2, [line, line + aside / 2], [0 * line] * 2])
    # Longer ears take the first two components, and leave the third to the lines.
    by_group = unit(by_group) * np.array([3, 3, 1, 0])[:, None, None]
    return RAY_SIZE * _typical_length(points) * by_group[group], group == 2


def _two_ears(points: BoardPoints, directions: Array, size: float, rng: Generator) -> Array:
    """A gain along each point's direction, of about `size` typical lengths of q."""
    lengths = size * _typical_length(points) * rng.uniform(0.5, 1.5, (len(directions), 1))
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


def plane_in_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Each token's embedding is turned at random. Then q gains a direction in a shared plane."""
    points = real.points
    z, *embeddings = points.span
    tokens, rows = np.unique(points.table[["token1", "token2"]], return_inverse=True)
    random = rng.standard_normal((len(tokens), z.shape[1]), np.float32)
    v1, v2 = (
        _gain(old, random[token], 1)
        for old, token in zip(embeddings, rows.reshape(-1, 2).T, strict=True)
    )
    points = replace(points, span=(z, v1, v2))
    in_plane = rng.standard_normal((len(z), 1, 2)) @ rng.standard_normal((2, z.shape[1]))
    return _evidence(real, _in_q(points, _gain(points.q, in_plane, size)), rng)


def files_in_ears(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Token pairs fall into two ears. Each point's ear gains a probe from its half of the board."""
    points = _with_turned_probes(real, rng)
    pairs = points.table["pair"].to_numpy()
    side = rng.integers(2, size=pairs.max() + 1)[pairs]
    is_kingside = (points.labels["square"].str[0] > "d").to_numpy()
    probes = [rng.choice(np.flatnonzero(is_kingside == half), len(side)) for half in (0, 1)]
    ears = rng.standard_normal((2, points.weights.shape[1]))[side]
    ears += _gain(ears, points.directions[np.choose(side, probes)], size)
    return _evidence(real, _in_q(points, _two_ears(points, ears, RAY_SIZE, rng)), rng)


def ears_of_problems(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """Each point takes z, y and the gradient of its pair's first. Then its game picks its ear."""
    points = real.points
    first = points.table.index.to_series().groupby(points.table["pair"]).transform("first")
    z, v1, v2 = points.span
    gradient = None if points.gradient is None else points.gradient[first]
    points = replace(points, span=(z[first], v1, v2), y=points.y[first], gradient=gradient)
    ears = rng.standard_normal((2, z.shape[1]))[rng.integers(2, size=len(points.plies))]
    gain = _two_ears(points, ears[points.board_of_point], size, rng)
    return _evidence(real, _in_q(points, gain), rng)


def probes_in_branch_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """At every size there are ears and lines. On the lines, branch q turns towards all probes."""
    points = _with_turned_probes(real, rng)
    rays, on_line = _ears_and_lines(points, rng)
    q = points.q + rays
    turned = _gain(q, q + _gain(q, _coupled_to_all(points, rng), size), 1)
    gain = (turned - q) * on_line[:, None, None] * ONLY_BRANCH
    return _evidence(real, _in_q(points, gain, rays), rng)


def probes_in_delta_q(real: ChessEvidence, size: float, rng: Generator) -> ChessEvidence:
    """There Δq turns instead. y stays as it is, since moving it would plant a trend with Δy."""
    points = _with_turned_probes(real, rng)
    rays, on_line = _ears_and_lines(points, rng)
    delta = branch_minus_greedy(points.q + rays)
    # The size varies at random, or the real Δq would set each coupling, and with it a trend.
    towards = _gain(delta, _coupled_to_all(points, rng), size) * rng.uniform(
        0.5, 1.5, (len(delta), 1)
    )
    turned = _gain(delta, delta + towards, 1)
    gain = ((turned - delta) * on_line[:, None])[:, None] * ONLY_BRANCH
    return _evidence(real, _in_q(points, gain, rays), rng)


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
    "C4": {"q": plane_in_q},
    "C5": {"q": files_in_ears},
    "C6": {"branch q": probes_in_branch_q},
    "C8": {"Δq": probes_in_delta_q},
    "C10": {"z": board_in_z, "q": board_in_q},
    "C11": {"y": longer_where_it_matters},
    "C12": {"the answers": more_changes_with_q},
    "Q5": {"q": ears_of_problems},
}
