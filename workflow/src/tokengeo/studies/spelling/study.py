"""The spelling study's stages."""

from tokengeo.studies.spelling import galleries, page, stages
from tokengeo.studies.spelling.claims.outputs import VERDICTS
from tokengeo.studies.spelling.plan import plan, unjudged_claims
from tokengeo.studies.study import Study, stages_in

STUDY = Study(
    plan=plan,
    shortfalls=unjudged_claims,
    verdicts=VERDICTS,
    stages=(
        *stages_in(stages),
        galleries.DRAWING_STAGE,
        galleries.CHECKPOINT_DRAWING_STAGE,
    ),
    sections=page.SECTIONS,
)
