"""The verdicts on the chess claims, and the tables of the paper's figures 6 to 10."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.studies.chess import claims
from tokengeo.studies.chess.claims.outputs import FIGURE_TABLES, VERDICTS
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.search import CHESS
from tokengeo.studies.chess.task import ChessTask


@dataclass(frozen=True)
class Params:
    """Which points are judged, and under which settings first."""

    seed: int
    task: ChessTask
    use_forced: bool
    max_points: int
    charge_mode: str
    negatives: str
    ear_regions: Sequence[Sequence[float]] | None
    line_regions: Sequence[Sequence[float]] | None

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        model = config.models[job.model]
        return cls(
            seed=config.seed_of("controls"),
            task=ChessTask.from_config(config),
            use_forced=config.branching.uses_forced_answers,
            max_points=config.claims.max_points,
            charge_mode=config.holonomy.charge,
            negatives=config.probes.negatives,
            ear_regions=model.ear_regions,
            line_regions=model.line_regions,
        )


def run(job: Job, params: Params) -> None:
    from tokengeo.forks.claims.evidence import ForkEvidence
    from tokengeo.forks.spaces import NO_Q, has_q
    from tokengeo.studies.chess.claims.claim import ChessClaim
    from tokengeo.studies.chess.claims.evidence import ChessEvidence
    from tokengeo.studies.chess.claims.figure_tables import FigureTables
    from tokengeo.studies.chess.claims.judging import judge_claims
    from tokengeo.verdicts.claim import claims_in
    from tokengeo.verdicts.verdict import write_verdicts

    forks = ForkEvidence(
        job=job,
        study=CHESS,
        task=params.task,
        use_forced=params.use_forced,
        max_points=params.max_points,
        seed=params.seed,
    )
    evidence = ChessEvidence(
        forks=forks,
        charge_mode=params.charge_mode,
        negatives=params.negatives,
        ear_regions=params.ear_regions,
        line_regions=params.line_regions,
    )
    tables = FigureTables()
    family = claims_in(claims, ChessClaim)
    if not has_q(forks.shards[0]):
        family = [claim.ruled_out(NO_Q) if claim.uses_q else claim for claim in family]
    verdicts = judge_claims(family, evidence, on_charge_mode=tables.add)
    for declared in FIGURE_TABLES:
        job.write(declared, tables.rows(declared))
    write_verdicts(job.outputs[VERDICTS], verdicts)


STAGE: Stage[ChessConfig, Params] = Stage(
    name="judge_chess",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=(f"{claims.__name__}.*",),
)
