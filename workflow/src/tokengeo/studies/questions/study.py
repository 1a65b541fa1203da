"""The questions study's stages."""

from tokengeo.forks.stages import (
    branch_activations,
    estimate_curves,
    parse_answers,
    plan_steering,
    sample_continuations,
    shard_completions,
    steer,
    transport,
)
from tokengeo.studies.questions import galleries, page, stages
from tokengeo.studies.questions.claims.outputs import VERDICTS
from tokengeo.studies.questions.claims.shortfalls import unjudged_claims
from tokengeo.studies.questions.plan import plan
from tokengeo.studies.questions.search import SEARCH
from tokengeo.studies.questions.swap_columns import SWAP_COLUMNS
from tokengeo.studies.study import Study, stages_in

STUDY = Study(
    plan=plan,
    shortfalls=unjudged_claims,
    verdicts=VERDICTS,
    swaps=SWAP_COLUMNS,
    stages=(
        *stages_in(stages),
        shard_completions.stage(SEARCH),
        parse_answers.stage(SEARCH),
        sample_continuations.stage(SEARCH),
        estimate_curves.stage(SEARCH),
        branch_activations.stage(SEARCH),
        transport.stage(SEARCH),
        plan_steering.stage(SEARCH),
        steer.stage(SEARCH),
        *galleries.DRAWING_STAGES,
    ),
    sections=page.SECTIONS,
)
