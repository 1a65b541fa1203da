"""The folders of the questions study's figures, and the stages that draw them."""

from tokengeo.pipeline.stage import per_model
from tokengeo.report.drawing import drawing_stage
from tokengeo.report.gallery import Gallery
from tokengeo.studies.questions.config import STUDY
from tokengeo.studies.questions.outputs import FOLDER

_PACKAGE = "tokengeo.studies.questions.figures"

GEOMETRY = Gallery(f"{_PACKAGE}.geometry", f"{FOLDER}/figures", "{model}", "Questions")

GALLERIES = (GEOMETRY,)
DRAWING_STAGES = (drawing_stage("questions_geometry_figures", GEOMETRY, per_model(STUDY)),)
