"""The table behind each chess figure of one model, and the model's summary."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.chess.analysis.outputs import SUMMARY
from tokengeo.studies.chess.analysis.results import ChessResults
from tokengeo.studies.chess.analysis.summary import summarise
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.galleries import RESULTS
from tokengeo.studies.chess.games.prompts import prompt_template


@dataclass(frozen=True)
class Params:
    """The settings of `ChessResults`, and the prompt that the summary records."""

    seed: int
    negatives: str
    charge: str
    prompt: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        seed, prompt = config.seed_of("controls"), prompt_template(config)
        return cls(seed, config.probes.negatives, config.holonomy.charge, prompt)


def run(job: Job, params: Params) -> None:
    results = ChessResults(job, params.seed, params.negatives, params.charge)
    tables = RESULTS.write_tables(job, results)

    write_record(job.outputs[SUMMARY], summarise(results, tables) | {"prompt": params.prompt})


STAGE = Stage(
    name="chess_tables",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=RESULTS.modules,
)
