"""Make sure that Stockfish starts, before any model generates moves for it to score."""

from dataclasses import dataclass, replace

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.store.files import write_record
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.engine import engine_version
from tokengeo.studies.chess.games.stockfish import ensure_stockfish, find_stockfish


@dataclass(frozen=True)
class Params:
    """The program that the config names, if any."""

    path: str | None

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.stockfish.path)


def run(job: Job, params: Params) -> None:
    path = ensure_stockfish(params.path)
    print(f"Using {engine_version(path)} at {path}.")
    (output,) = job.outputs.values()
    write_record(output, {})


def check(config: ChessConfig, job: Wildcards) -> None:
    """A program that the config names must exist."""
    find_stockfish(config.stockfish.path)


FETCH_STAGE: Stage[ChessConfig, Params] = Stage(
    name="fetch_stockfish",
    jobs=once(STUDY),
    params=Params.from_config,
    run=run,
    version=1,
    is_gate=True,
    check=check,
)
CHECK_STAGE = replace(
    FETCH_STAGE,
    name="check_stockfish",
)
