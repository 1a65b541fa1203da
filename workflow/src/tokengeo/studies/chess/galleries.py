"""The folders of chess figures, and the stages that draw them."""

from tokengeo.pipeline.stage import once, per_model
from tokengeo.report.drawing import drawing_stage
from tokengeo.report.gallery import Gallery
from tokengeo.studies.chess.config import STUDY
from tokengeo.studies.chess.stages.select_sweep import swept_models

_PACKAGE = "tokengeo.studies.chess.figures"
_OF_A_MODEL = {"folder": "models/{model}/figures", "category": "{model}", "subcategory": "Chess"}

# Its figures compute their tables from `ChessResults`. The others draw what a stage has stored.
RESULTS = Gallery(f"{_PACKAGE}.results", **_OF_A_MODEL)
SWEEP = Gallery(f"{_PACKAGE}.sweep", **_OF_A_MODEL)
GEOMETRY = Gallery(f"{_PACKAGE}.geometry", **_OF_A_MODEL)
PREDICTORS = Gallery(f"{_PACKAGE}.predictors", **_OF_A_MODEL)
ALL_MODELS = Gallery(f"{_PACKAGE}.all_models", "figures", "All models")
PROBE_SET = Gallery(f"{_PACKAGE}.probe_set", "probe_set", "Probe set")

GALLERIES = (RESULTS, SWEEP, GEOMETRY, PREDICTORS, ALL_MODELS, PROBE_SET)
DRAWING_STAGES = (
    drawing_stage("coverage_figure", PROBE_SET, once()),
    drawing_stage("sweep_figure", SWEEP, swept_models),
    drawing_stage("chess_figures", RESULTS, per_model(STUDY)),
    drawing_stage("geometry_figures", GEOMETRY, per_model(STUDY)),
    drawing_stage("predictors_figure", PREDICTORS, per_model(STUDY)),
    drawing_stage("models_figure", ALL_MODELS, once(STUDY)),
)
