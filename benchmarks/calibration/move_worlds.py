"""Players for C14, on real positions, and edits for C13.

A rule of thumb scores the moves in Stockfish's place.
"""

from functools import cache, partial
from itertools import product
from types import SimpleNamespace

import chess
import numpy as np
import pandas as pd

from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.games.labels import game_labels
from tokengeo.studies.chess.games.notation import to_uci
from tokengeo.studies.chess.games.random_games import branch_position
from tokengeo.studies.chess.move_ranks import rank_moves
from tokengeo.studies.chess.removal.edits import without_directions
from tokengeo.studies.chess.removal.outputs import DIRECTIONS

POSITIONS, PLAYED = 300, 100
VALUES = [0, 100, 300, 300, 500, 900, 0]  # by piece type


def _score(board, move):
    """What the move takes, less the piece if it can be taken, and a little for the centre."""
    gain = VALUES[board.piece_type_at(move.to_square) or 0]
    if board.is_attacked_by(not board.turn, move.to_square):
        gain -= VALUES[board.piece_type_at(move.from_square)]
    return gain - 20 * chess.square_distance(move.to_square, chess.E4)


@cache
def _boards():
    return [branch_position(0, game, 10, 40) for game in range(POSITIONS)]


@cache
def _pieces():
    return np.array([game_labels(to_uci(board))[-1] for board in _boards()])


@cache
def _legal_moves():
    rows = [
        (game, board.lan(move), _score(board, move))
        for game, board in enumerate(_boards())
        for move in board.legal_moves
    ]
    return pd.DataFrame(rows, columns=["game", "written", "centipawns"])


def _evidence(rng, liking):
    """The player takes the move of greatest `liking`, which maps the table of moves to numbers."""
    moves = _legal_moves()
    moves = moves[moves["game"].isin(rng.choice(POSITIONS, PLAYED, replace=False))]
    moves = rank_moves(moves.assign(centipawns=rng.normal(moves["centipawns"], 50)))
    chosen = moves.assign(liking=liking(moves)).groupby("game")["liking"].idxmax()
    return SimpleNamespace(greedy_moves=moves.loc[chosen].assign(basis="forced"))


def _fixed_ranking(rng, texts):
    codes, distinct = pd.factorize(texts)
    return rng.random(len(distinct))[codes]


def player_sees_the_position(rng):
    return _evidence(rng, lambda moves: rng.normal(moves["centipawns"], 50))


def taste_for_captures_and_checks(rng):
    def liking(moves):
        written = moves["written"]
        kinds = 2.0 * written.str.contains("x") + 1.0 * written.str.contains("+", regex=False)
        return kinds + rng.random(len(moves))

    return _evidence(rng, liking)


def taste_for_moves_that_are_often_good(rng):
    """It knows each written move's mean score over many games, and nothing of this position."""
    usual = _legal_moves().groupby("written")["centipawns"].mean()
    return _evidence(rng, lambda moves: moves["written"].map(usual))


def taste_for_short_strings(rng):
    def liking(moves):
        return _fixed_ranking(rng, moves["written"]) - moves["written"].str.len()

    return _evidence(rng, liking)


def random_weights(rng):
    """A network that sees the pieces and the written move, and has never been trained."""

    def liking(moves):
        codes, distinct = pd.factorize(moves["written"])
        pieces = _pieces() @ rng.normal(size=(_pieces().shape[1], 32)) / np.sqrt(32)
        hidden = pieces[moves["game"]] + rng.normal(size=(len(distinct), 32))[codes]
        return np.tanh(hidden) @ rng.normal(size=32)

    return _evidence(rng, liking)


def random_player(rng):
    return _evidence(rng, lambda moves: rng.random(len(moves)))


def removals(rng, games=100, **rates):
    """A game has its own ease, and its sizes share one draw, so its trials are dependent."""
    ease = rng.uniform(0, 2, games)
    tables = []
    for direction, rate in {"zero": 0.02, **rates}.items():
        draw = rng.random(games)
        for size in [0.0] if direction == "zero" else [1.0, 2.0, 4.0]:
            columns = {"direction": direction, "size": size, "legal": draw < rate * ease}
            tables.append(pd.DataFrame({"game": range(games), **columns}))
    return SimpleNamespace(removals=pd.concat(tables))


def muted_output(rng, games=100, pieces=8, width=32, spares_the_move=True):
    """No board: a piece's probe is partly the output direction of its token."""
    outputs = unit(rng.normal(size=(pieces, width)))
    probes = unit(outputs + unit(rng.normal(size=(pieces, width))))
    rows = []
    for game in range(games):
        logits = rng.normal(size=pieces)
        moved = logits.argmax()
        other = rng.choice(np.delete(np.arange(pieces), moved))
        edits = -np.stack([probes[moved], probes[other], unit(rng.normal(size=width))])
        if spares_the_move:
            edits = without_directions(edits, outputs[[moved]])
        rows.append((game, "zero", 0.0, False))
        for (direction, edit), size in product(zip(DIRECTIONS, edits, strict=True), (1, 2, 4)):
            rows.append((game, direction, size, (logits + size * outputs @ edit).argmax() != moved))
    return SimpleNamespace(
        removals=pd.DataFrame(rows, columns=["game", "direction", "size", "legal"])
    )


# The world where the claim is true comes first.
C13 = {
    "the piece's own probe": partial(removals, own_probe=0.5, other_probe=0.1, random=0.1),
    "any probe": partial(removals, own_probe=0.3, other_probe=0.3, random=0.05),
    "the probe only mutes the piece's token": muted_output,
    "any large edit": partial(removals, own_probe=0.3, other_probe=0.05, random=0.3),
}
C14 = {
    "player sees the position": player_sees_the_position,
    "random weights": random_weights,
    "random moves": random_player,
    "taste for short strings": taste_for_short_strings,
    "taste for captures and checks": taste_for_captures_and_checks,
    "taste for moves that are often good": taste_for_moves_that_are_often_good,
}
