"""Repeatable Stockfish scores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import chess
import chess.engine

from tokengeo.errors import UserError
from tokengeo.games.notation import from_uci
from tokengeo.progress import Progress

MATE_CENTIPAWNS = 10_000


class Score(NamedTuple):
    centipawns: int
    mate: bool


@contextmanager
def open_engine(path: Path) -> Iterator[chess.engine.SimpleEngine]:
    try:
        engine = chess.engine.SimpleEngine.popen_uci(str(path.absolute()), timeout=60)
    except (OSError, chess.engine.EngineError) as error:
        raise UserError(f"{path} does not start as a chess engine: {error}") from error
    with engine:
        engine.configure({"Threads": 1, "Hash": 16})
        yield engine


def engine_version(path: Path) -> str:
    with open_engine(path) as engine:
        return engine.id["name"]


def score_last_moves(path: Path, games: Sequence[str], nodes: int, workers: int) -> list[Score]:
    """Score the end of each game (UCI moves) for the side that moved last."""
    progress = Progress("positions scored", len(games))
    scores: dict[int, Score] = {}

    def work(first: int) -> None:
        with open_engine(path) as engine:
            for index in range(first, len(games), workers):
                scores[index] = _score(engine, from_uci(games[index]), nodes)
                progress.advance()

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(min(workers, len(games)))))
    return [scores[index] for index in range(len(games))]


def _score(engine: chess.engine.SimpleEngine, board: chess.Board, nodes: int) -> Score:
    if not any(board.legal_moves):
        return Score(MATE_CENTIPAWNS, True) if board.is_check() else Score(0, False)
    # A new `game` clears the hash, so no score depends on the positions before it.
    info = engine.analyse(
        board, chess.engine.Limit(nodes=nodes), game=object(), info=chess.engine.INFO_SCORE
    )
    score = info["score"].pov(not board.turn)
    centipawns = score.score()
    if centipawns is None:
        return Score(MATE_CENTIPAWNS if score > chess.engine.Cp(0) else -MATE_CENTIPAWNS, True)
    return Score(centipawns, False)
