"""Random games, or the user's own, for the probe set."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.progress import progress_bar
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.games.supply import PgnFile, probe_games
from tokengeo.studies.chess.outputs import PROBE_GAMES, PROBE_GAMES_SKIPPED
from tokengeo.studies.chess.own_games import pgn_files, write_skipped

# Before the first job the probe set is not known, so this many of its games stand in for it.
PREVIEWED_GAMES = 100


@dataclass(frozen=True)
class Params:
    """How many games, and how many plies of each."""

    seed: int
    count: int
    plies: int
    pgn: list[PgnFile]

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        section = config.games
        pgn = pgn_files(section.pgn, config.branching.pgn)
        return cls(config.seed_of("games"), section.count, section.plies, pgn)


def run(job: Job, params: Params) -> None:
    def in_parallel(play: Callable[[int], str], numbers: range) -> Iterator[str]:
        with (
            ProcessPoolExecutor(job.threads) as pool,
            progress_bar("games played", len(numbers)) as bar,
        ):
            for moves in pool.map(play, numbers, chunksize=100):
                yield moves
                bar.update()

    spread = in_parallel if job.threads > 1 else map
    games, skipped = probe_games(params.seed, params.count, params.plies, params.pgn, spread)
    job.write(PROBE_GAMES, pd.DataFrame({"game": range(len(games)), "moves": games}))
    write_skipped(job, PROBE_GAMES_SKIPPED, skipped)


def preview_games(config: ChessConfig) -> list[str]:
    """The moves of the first few games. Raises if the user's files cannot be read."""
    params = Params.from_config(config, Wildcards())
    count = min(PREVIEWED_GAMES, params.count)
    return probe_games(params.seed, count, params.plies, params.pgn).moves


def check(config: ChessConfig, job: Wildcards) -> None:
    """The user's files must hold games."""
    if config.games.pgn:
        preview_games(config)


STAGE: Stage[ChessConfig, Params] = Stage(
    name="probe_games", jobs=once(), params=Params.from_config, run=run, version=1, check=check
)
