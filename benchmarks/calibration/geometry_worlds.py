"""Synthetic branch points in which C3 to C10 are known to be true, or known to be false."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from tokengeo.forks.claims.picture import Picture
from tokengeo.geometry import ablations
from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.claims.board_points import BoardPoints
from tokengeo.studies.chess.claims.boards import Boards
from tokengeo.studies.chess.games.labels import PIECE_LABELS, game_labels
from tokengeo.studies.chess.games.supply import probe_games

WIDTH, GAMES, TOKENS, PAIRS, POINTS, PROBES_PER_PIECE = 96, 60, 40, 60, 480, 10
PLIES = np.arange(10, 42)


class Evidence:
    """The parts of `ChessEvidence` that follow from the points.

    Most worlds have no lines. There every point counts as a line point, so C6 to C8 are tested.
    """

    has_points = True

    def __init__(self, points, has_lines=False):
        self.points = points
        self._has_lines = has_lines

    @cached_property
    def picture(self):
        return Picture(self.points)

    @cached_property
    def on_line(self):
        if not self._has_lines:
            return np.ones(len(self.points.games), bool)
        return self.picture.lines.any(axis=1)


@dataclass(frozen=True, kw_only=True)
class _Moved(BoardPoints):
    """A function of y stands in for the holonomy."""

    move: Callable

    @property
    def angle(self):
        return np.ones(len(self.table))

    def displace(self, y):
        return self.move(y)

    def q_in_context_of(self, donors):
        return self.q[donors]


def parts_of(points):
    """What makes another such `BoardPoints`."""
    return {field.name: getattr(points, field.name) for field in fields(BoardPoints)}


def moved_by(points, move, **changes):
    return _Moved(**parts_of(points) | changes, move=move)


def noise(rng, *shape):
    return (rng.standard_normal((*shape, WIDTH)) / WIDTH**0.5).astype(np.float32)


def with_q(points, q):
    """q is this vector, scaled a little by y as a rotation's would be."""
    centre = unit(points.y.mean(axis=(0, 1)))
    return moved_by(points, lambda y: (y @ centre)[:, None] * q)


def with_z(points, z):
    """q comes from the real holonomy at this z."""
    return replace(points, span=(z, *points.span[1:]))


@cache
def _histories():
    """[game, ply, label], of random legal games."""
    histories = map(game_labels, probe_games(0, 300, PLIES[-1], []).moves)
    return np.array([h[:, : len(PIECE_LABELS)] for h in histories if len(h) > PLIES[-1]])


@cache
def _shares():
    """[ply, label]: how often it is true."""
    return _histories()[:, PLIES].mean(axis=0)


def _draw_labels(rng):
    """A few for each piece, common ones most often, as those are the ones that get a probe."""
    labels, share = pd.DataFrame(PIECE_LABELS), _shares().mean(axis=0)
    kept = [
        rng.choice(rows, PROBES_PER_PIECE, replace=False, p=share[rows] / share[rows].sum())
        for rows in labels.groupby(["owner", "piece"]).indices.values()
    ]
    return labels.loc[np.concatenate(kept)].reset_index(names="number")


def _table(game, token1, token2, rng):
    table = pd.DataFrame({"problem": game, "token1": token1, "token2": token2})
    return table.assign(
        step=table.index,
        pair=table.groupby(["token1", "token2"]).ngroup(),
        tokens=[f"'t{first}' → 't{second}'" for first, second in zip(token1, token2, strict=True)],
        charge=rng.uniform(0.1, 1, len(table)),
    )


def meaningless_probes(rng):
    """The real holonomy and real boards, with random embeddings and unrelated probes."""
    plies, labels = pd.Series(rng.choice(PLIES, GAMES)), _draw_labels(rng)
    histories = _histories()[rng.choice(len(_histories()), GAMES, replace=False)]
    boards = Boards.of(history[: ply + 1] for history, ply in zip(histories, plies, strict=True))
    game, pair = rng.integers(GAMES, size=POINTS), (PAIRS * rng.random(POINTS) ** 1.5).astype(int)
    token1, token2 = rng.choice(list(permutations(range(TOKENS), 2)), PAIRS, replace=False)[pair].T

    v1, v2 = noise(rng, TOKENS)[[token1, token2]]
    z = noise(rng) + v1 + v2 + noise(rng, GAMES)[game] + noise(rng, POINTS)
    y = 3 * noise(rng) + noise(rng, GAMES)[game, None] + noise(rng, POINTS, 2)
    y += np.stack([v1, v2], axis=1)
    return BoardPoints(
        table=_table(game, token1, token2, rng),
        span=(z, v1, v2),
        y=y,
        gradient=5 * noise(rng, POINTS),
        epsilon=1e-3,
        seed=int(rng.integers(2**31)),
        plies=plies,
        boards=boards.of_labels(labels["number"].to_numpy()),
        weights=noise(rng, len(labels)) * np.linspace(2, 0.2, WIDTH) + 0.3 * noise(rng),
        labels=labels,
    )


def random_embeddings(rng):
    """As in a model with random weights: the holonomy is real, and its tokens mean nothing."""
    return meaningless_probes(rng)


def random_weights(rng):
    """An untrained network in small: z is mostly the last token, and picks the next two."""
    points = meaningless_probes(rng)
    embeddings, unembeddings = noise(rng, 2, 300)
    context = noise(rng) + 0.5 * noise(rng, GAMES)[points.games]
    last = rng.integers(len(embeddings), size=POINTS)
    for _ in range(4):  # greedy steps, which soon fall into a few loops
        z = context + embeddings[last]
        token2, last = np.argsort(z @ unembeddings.T)[:, -2:].T
    v1, v2 = embeddings[[last, token2]]
    table = _table(points.games, last, token2, rng)
    table["charge"] *= 1e-4  # no token is likely
    y = 0.6 * context[:, None] + np.stack([v1, v2], axis=1)
    return replace(points, table=table, span=(z, v1, v2), y=y, gradient=None)


def _independent_probes(rng):
    points = meaningless_probes(rng)
    return replace(points, weights=noise(rng, len(points.weights)))


def any_rotation_in_the_span(rng):
    points = meaningless_probes(rng)
    frame = ablations.span_frame(*points.span)
    a, b = (frame @ rng.standard_normal((2, POINTS, 3, 1), np.float32))[..., 0]
    angle = 1e-3 * points.angle / points.angle.max()
    return moved_by(points, lambda y: ablations.turn(a, b, angle, y[:, None])[:, 0])


def token_pair_only(rng):
    """q depends on the pair alone, and the pairs fall into two ears."""
    points = meaningless_probes(rng)
    ears = noise(rng, 2)[np.arange(PAIRS) % 2] * rng.exponential(1, (PAIRS, 1))
    return with_q(points, (ears + 0.5 * noise(rng, PAIRS))[points.table["pair"]])


def few_pairs_draw_ears(rng):
    """The real holonomy. Two token pairs are common and long, and z follows its tokens."""
    points = meaningless_probes(rng)
    token1, token2 = points.table[["token1", "token2"]].to_numpy().T.copy()
    is_common = rng.random(POINTS) < 0.4
    token1[is_common] = TOKENS + 2 * rng.integers(2, size=is_common.sum())
    token2[is_common] = token1[is_common] + 1
    embeddings = noise(rng, TOKENS + 4)
    embeddings[TOKENS:] *= 1.5
    v1, v2 = embeddings[[token1, token2]]
    z = v1 + v2 + noise(rng, TOKENS + 4)[token1] + 0.2 * noise(rng, POINTS)
    y = v1[:, None] + 0.2 * noise(rng, POINTS, 2)
    table = _table(points.games, token1, token2, rng)
    return replace(points, table=table, span=(z, v1, v2), y=y, gradient=None)


def ears_of_problems(rng):
    """Which ear a point is in depends on its problem, whatever its tokens."""
    points = meaningless_probes(rng)
    ears = noise(rng, 2)[points.games % 2] * rng.exponential(1, (POINTS, 1))
    return with_q(points, ears + 0.5 * noise(rng, POINTS))


def _towards_pieces(points, common):
    """Along the probes of the labels that are most often true, or least often."""
    ranks = points.boards.on_board.mean(axis=0).argsort()
    return unit(points.directions[ranks[-10:] if common else ranks[:10]].sum(axis=0))


def q_favours_common_pieces(rng):
    """Every q leans towards pieces that most boards have, whatever its own board."""
    points = _independent_probes(rng)
    return with_q(points, _towards_pieces(points, common=True) + noise(rng, POINTS))


def board_beside_rare_pieces(rng):
    """q holds its board, but leans further towards pieces that few boards have."""
    points = _independent_probes(rng)
    board = unit(points.active @ points.directions)
    return with_q(points, 3 * _towards_pieces(points, common=False) + board + noise(rng, POINTS))


def ply_and_side_only(rng):
    """Probes and q both encode when a position occurs, and nothing of its pieces."""
    points, gap = meaningless_probes(rng), PLIES[:, None] - PLIES
    code = unit(np.exp(-((gap / 8) ** 2)) * (gap % 2 == 0) @ noise(rng, len(PLIES)))
    shares = _shares()[:, points.labels["number"]]
    weights = unit(np.maximum(shares - shares.mean(axis=0), 0).T @ code)
    q = code[points.plies[points.games] - PLIES[0]]
    points = replace(points, weights=weights + 0.7 * noise(rng, len(weights)))
    return with_q(points, q + 0.7 * noise(rng, POINTS))


def _added_to_z(points, by_game):
    """At z's own length, along the probes."""
    added = unit(by_game @ points.weights)[points.board_of_point]
    return with_z(points, unit(points.span[0]) + added.astype(np.float32))


def board_in_z(rng):
    points = _independent_probes(rng)
    return _added_to_z(points, points.boards.on_board)


def recent_moves_in_z(rng):
    """z remembers where pieces went, fading over 20 plies, and not whether they are still there."""
    points = _independent_probes(rng)
    arrival = points.boards.arrival
    age = points.plies.to_numpy()[:, None] - arrival
    return _added_to_z(points, np.exp(-age / 20) * (arrival > 0))


def board_in_y_only(rng):
    """The probe layer holds the board, and z and the tokens do not."""
    points = _independent_probes(rng)
    board = unit(points.active @ points.weights)[:, None]
    return replace(points, y=unit(points.y) + board)


def ears_hold_files(rng):
    points = _independent_probes(rng)
    side = points.table["pair"].to_numpy() % 2
    kingside = (points.labels["square"].str[0] > "d").to_numpy()
    probe = [rng.choice(np.flatnonzero(kingside == one)) for one in side]
    q = 0.8 * noise(rng, 2)[side] + points.weights[probe]
    return with_q(points, q * rng.exponential(1, (POINTS, 1)))


WORTH = {"mine_knight": 3, "mine_bishop": 3.5, "mine_rook": 5, "mine_queen": 9}


def branch_turns_to_pieces(rng, per="point", worth=lambda piece: WORTH.get(piece, 1)):
    """The branch residual holds a key that turns q towards the valuable pieces' probes."""
    points = meaningless_probes(rng)
    piece, names = pd.factorize(points.labels["owner"] + "_" + points.labels["piece"])
    shared = np.linalg.qr(noise(rng, len(names)).T)[0].T
    towards = unit(np.array([worth(name) for name in names]) @ shared)
    keys = noise(rng, POINTS)[points.table["pair"] if per == "pair" else slice(None)]
    y = noise(rng) + 0.3 * noise(rng, POINTS, 2)
    y[:, 1] += keys
    rest = with_q(replace(points, y=y), noise(rng, POINTS))
    return moved_by(
        rest,
        lambda y: rest.displace(y) + np.sum(y * keys, axis=1)[:, None] * towards,
        weights=shared[piece] + 0.5 * noise(rng, len(piece)),
    )


def branch_token_turns_to_pieces(rng):
    """As above, but the key belongs to the token, whatever its context."""
    return branch_turns_to_pieces(rng, per="pair")


def q_follows_y(rng):
    """Δq couples more than Δy on average, but only where Δy does too."""
    points = meaningless_probes(rng)
    towards = unit(points.weights.mean(axis=0)).astype(np.float32)
    y = noise(rng, POINTS, 2)
    y[:, 1] += rng.exponential(0.5, (POINTS, 1)) * towards
    return moved_by(
        points,
        lambda y: y + (y @ towards)[:, None] * towards,
        y=y,
        weights=points.weights + towards,
    )


def lines_of_tokens(rng):
    """Token pairs draw two ears and a greedy and a branch line, in directions that mean nothing."""
    points, keys = meaningless_probes(rng), np.linalg.qr(noise(rng, 2).T)[0].T
    lengths, rest = rng.exponential(1, (POINTS, 1)), 0.2 * noise(rng, POINTS)
    # [point, greedy or branch, n]
    directions = (noise(rng, 3, 1) + 0.2 * noise(rng, 3, 2))[points.table["pair"] % 3]
    return moved_by(
        points,
        lambda y: lengths * ((y @ keys.T)[:, None] @ directions)[:, 0] + rest + 0.2 * y,
        y=keys + 0.2 * noise(rng, POINTS, 2),
    )
