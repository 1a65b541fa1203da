"""The table behind each chess figure of one model, and the model's summary."""

from dataclasses import asdict, dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.chess.analysis.outputs import SUMMARY
from tokengeo.studies.chess.analysis.results import VECTOR_KEYS, ChessResults
from tokengeo.studies.chess.analysis.summary import (
    Couplings,
    Moments,
    Probes,
    Shifts,
    Summary,
    Swaps,
)
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.galleries import RESULTS
from tokengeo.studies.chess.outputs import FORKS


@dataclass(frozen=True)
class Params:
    """The settings of `ChessResults`."""

    seed: int
    negatives: str
    charge: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.seed_of("controls"), config.probes.negatives, config.holonomy.charge)


def run(job: Job, params: Params) -> None:
    results = ChessResults(job, params.seed, params.negatives, params.charge)
    tables = RESULTS.write_tables(job, results)

    keys = [column.name for column in VECTOR_KEYS]
    vectors = tables["coupling_maxima"].merge(tables["q_pca"], on=keys, validate="one_to_one")
    by_negatives = results.probe_scores.groupby("negatives", sort=False)
    by_mode = vectors.groupby("charge_mode", sort=False)
    by_moves = tables["shift_beside_random"].groupby("moves")["log_centipawns"]
    summary = Summary(
        layer=results.store.attrs["layer"],
        swaps=Swaps.of(results.answers, results.holonomy, job.record(FORKS.agreement)),
        evaluation_shift=Shifts.of(tables["evaluation_shift"]),
        shift_by_moves={str(moves): Moments.of(logs) for moves, logs in by_moves},
        probes={str(negatives): Probes.of(scores) for negatives, scores in by_negatives},
        couplings={str(mode): Couplings.of(rows) for mode, rows in by_mode},
    )
    write_record(job.outputs[SUMMARY], asdict(summary))


STAGE = Stage(
    name="chess_tables",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=RESULTS.modules,
)
