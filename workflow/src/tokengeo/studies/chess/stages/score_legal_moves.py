"""Stockfish's quick score for every legal move of each position, whatever a model answers."""

from dataclasses import dataclass

import chess

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.engine import score_last_moves
from tokengeo.studies.chess.games.stockfish import ensure_stockfish, installed_version
from tokengeo.studies.chess.outputs import LEGAL_MOVES, POSITIONS
from tokengeo.studies.chess.stages.score_moves import NODES_PER_SECOND, check

# A position has some thirty moves, and telling good ones from random ones takes no deep search.
MOST_NODES = 10_000
MOVES_PER_POSITION = 40


@dataclass(frozen=True)
class Params:
    """The engine."""

    path: str | None
    version: str
    nodes: int

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        path = config.stockfish.path
        return cls(path, installed_version(path), min(config.stockfish.nodes, MOST_NODES))


def run(job: Job, params: Params) -> None:
    rows, lines = [], []
    for game, moves, fen in job.table(POSITIONS, ["game", "moves", "fen"]).itertuples(index=False):
        board = chess.Board(fen)
        for move in sorted(board.legal_moves, key=chess.Move.uci):
            rows.append({"game": game, "move": move.uci(), "written": board.lan(move)})
            lines.append(f"{moves} {move.uci()}")
    scores = score_last_moves(ensure_stockfish(params.path), lines, params.nodes, job.threads)
    job.write(
        LEGAL_MOVES,
        [row | {"centipawns": score.centipawns} for row, score in zip(rows, scores, strict=True)],
    )


def minutes(config: ChessConfig) -> float:
    """On one core."""
    moves = config.branching.positions * MOVES_PER_POSITION
    return 30 + moves * MOST_NODES / NODES_PER_SECOND / 60


STAGE = Stage(
    name="score_legal_moves", jobs=once(STUDY), params=Params.from_config, run=run, check=check
)
