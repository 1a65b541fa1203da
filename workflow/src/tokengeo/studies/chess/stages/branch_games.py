"""One position per game for the swap search."""

from dataclasses import dataclass, replace

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once, per_shard
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.games.notation import from_uci
from tokengeo.studies.chess.games.pgn import Skip
from tokengeo.studies.chess.games.supply import PgnFile, branch_games
from tokengeo.studies.chess.outputs import POSITIONS, POSITIONS_SKIPPED
from tokengeo.studies.chess.own_games import pgn_files, write_skipped


@dataclass(frozen=True)
class Params:
    """The games numbered `start` to `stop`, and where in them a position may be."""

    seed: int
    start: int
    stop: int
    min_ply: int
    max_ply: int
    pgn: list[PgnFile]

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        section = config.branching
        games = section.shard(job.shard)
        pgn = pgn_files(section.pgn, config.games.pgn)
        return cls(
            config.seed_of("games"), games.start, games.stop, section.min_ply, section.max_ply, pgn
        )


def run(job: Job, params: Params) -> None:
    positions, skipped = _positions(params)
    job.write(POSITIONS, positions)
    write_skipped(job, POSITIONS_SKIPPED, skipped)


def preview_positions(config: ChessConfig) -> pd.DataFrame:
    """Every shard's positions as one table. Raises if the user's files give too few."""
    whole = replace(Params.from_config(config, Wildcards()), stop=config.branching.positions)
    return _positions(whole)[0]


def check(config: ChessConfig, job: Wildcards) -> None:
    """The user's files must give enough positions."""
    if config.branching.pgn:
        preview_positions(config)


def _positions(params: Params) -> tuple[pd.DataFrame, list[Skip]]:
    games, skipped = branch_games(
        params.seed, params.start, params.stop, params.min_ply, params.max_ply, params.pgn
    )
    rows = [
        {"game": game, "ply": len(moves.split()), "fen": from_uci(moves).fen(), "moves": moves}
        for game, moves in enumerate(games, params.start)
    ]
    return pd.DataFrame(rows), skipped


STAGE = Stage(
    name="branch_games",
    jobs=per_shard(once(), lambda config: config.branching.shard_count),
    params=Params.from_config,
    run=run,
    version=1,
    check=check,
)
