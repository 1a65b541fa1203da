"""Stockfish's scores for both moves of every significant swap, and for random moves."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import chess

from tokengeo.forks.workload import swaps_per_problem
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.engine import score_last_moves
from tokengeo.studies.chess.games.stockfish import ensure_stockfish, installed_version
from tokengeo.studies.chess.outputs import ENGINE, EVALS, FORKS, POSITIONS, RANDOM_EVALS

RANDOM_PAIRS_PER_GAME = 2
NODES_PER_SECOND = 200_000


@dataclass(frozen=True)
class Params:
    """The engine, and the seed of the random moves."""

    path: str | None
    version: str
    nodes: int
    seed: int

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        path, nodes = config.stockfish.path, config.stockfish.nodes
        return cls(path, installed_version(path), nodes, config.seed_of("controls"))


@dataclass(frozen=True)
class _Pair:
    game: int
    step: int
    first: str
    second: str


def run(job: Job, params: Params) -> None:
    engine = ensure_stockfish(params.path)
    games, answers = job.table(POSITIONS).set_index("game"), job.table(FORKS.answers)
    significant = answers.loc[
        answers["significant"], ["game", "step", "greedy_move", "branch_move"]
    ]
    swaps = [_Pair(*row) for row in significant.itertuples(index=False)]
    boards = {swap.game: chess.Board(games["fen"][swap.game]) for swap in swaps}
    random_pairs = list(_random_pairs(boards, params.seed))

    moves = sorted(
        {(p.game, move) for p in (*swaps, *random_pairs) for move in (p.first, p.second)}
    )
    lines = [f"{games['moves'][game]} {move}" for game, move in moves]
    scores = dict(
        zip(moves, score_last_moves(engine, lines, params.nodes, job.threads), strict=True)
    )

    def row(pair: _Pair) -> dict[str, object]:
        first, second = scores[pair.game, pair.first], scores[pair.game, pair.second]
        return {
            "game": pair.game,
            "step": pair.step,
            "greedy_centipawns": first.centipawns,
            "greedy_mate": first.mate,
            "branch_centipawns": second.centipawns,
            "branch_mate": second.mate,
        }

    job.write(EVALS, [row(pair) for pair in swaps])
    job.write(RANDOM_EVALS, [row(pair) for pair in random_pairs])
    write_record(job.outputs[ENGINE], {"version": params.version, "nodes": params.nodes})


def _random_pairs(boards: Mapping[int, chess.Board], seed: int) -> Iterator[_Pair]:
    for game, board in boards.items():
        rng = random.Random(f"{seed}/random moves/{game}")
        for number in range(RANDOM_PAIRS_PER_GAME):
            first, second = rng.sample(sorted(move.uci() for move in board.legal_moves), 2)
            yield _Pair(game, number, first, second)


def minutes(config: ChessConfig) -> float:
    """On one core, if each position has up to thirty moves to score."""
    moves = config.branching.positions * min(30, swaps_per_problem(config.branching) + 5)
    return 30 + moves * config.stockfish.nodes / NODES_PER_SECOND / 60


def check(config: ChessConfig, job: Wildcards) -> None:
    """Find Stockfish, or unpack it while there is a network."""
    ensure_stockfish(config.stockfish.path)


STAGE = Stage(
    name="score_moves", jobs=per_model(STUDY), params=Params.from_config, run=run, check=check
)
