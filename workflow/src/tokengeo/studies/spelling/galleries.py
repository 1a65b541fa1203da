"""The folders of spelling figures, and the stages that draw them."""

from tokengeo.pipeline.stage import per_model
from tokengeo.report.drawing import drawing_stage
from tokengeo.report.gallery import Gallery
from tokengeo.studies.spelling.checkpoints import outputs as checkpoints
from tokengeo.studies.spelling.checkpoints.listing import per_listing_model
from tokengeo.studies.spelling.config import STUDY
from tokengeo.studies.spelling.outputs import FOLDER

# Its figures compute their tables from `SpellingResults`.
RESULTS = Gallery("tokengeo.studies.spelling.figures", f"{FOLDER}/figures", "{model}", "Spelling")
DRAWING_STAGE = drawing_stage("spelling_figures", RESULTS, per_model(STUDY))

CHECKPOINTS = Gallery(
    "tokengeo.studies.spelling.checkpoints.figures", checkpoints.FOLDER, "{model}", "Spelling"
)
CHECKPOINT_DRAWING_STAGE = drawing_stage("checkpoint_figure", CHECKPOINTS, per_listing_model)
