"""The chess study's stages."""

from tokengeo.forks.stages import (
    branch_activations,
    fork_predictors,
    parse_answers,
    plan_steering,
    shard_completions,
    steer,
    transport,
)
from tokengeo.studies.chess import galleries, page, stages
from tokengeo.studies.chess.claims.outputs import VERDICTS
from tokengeo.studies.chess.couplings import declare_couplings
from tokengeo.studies.chess.plan import plan, unjudged_claims
from tokengeo.studies.chess.search import CHESS
from tokengeo.studies.chess.swap_columns import SWAP_COLUMNS
from tokengeo.studies.study import Study, stages_in

STUDY = Study(
    plan=plan,
    shortfalls=unjudged_claims,
    verdicts=VERDICTS,
    swaps=SWAP_COLUMNS,
    stages=(
        *stages_in(stages),
        shard_completions.stage(CHESS),
        parse_answers.stage(CHESS),
        branch_activations.stage(CHESS),
        transport.stage(CHESS, declare_couplings),
        plan_steering.stage(CHESS),
        steer.stage(CHESS),
        fork_predictors.stage(CHESS, lambda config: config.claims.predictor),
        *galleries.DRAWING_STAGES,
    ),
    sections=page.SECTIONS,
)
