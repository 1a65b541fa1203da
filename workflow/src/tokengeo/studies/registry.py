"""The list of studies, and the config and stages that they make together."""

from typing import Literal

from pydantic import Field

from tokengeo.config.fields import Name
from tokengeo.pipeline.stage import AnyStage
from tokengeo.report import report_page
from tokengeo.setup import ask_server, build_vllm, check_hardware, fetch_model, fetch_weights
from tokengeo.studies.chess import study as chess
from tokengeo.studies.chess.config import ChessConfig, ChessModel
from tokengeo.studies.questions import study as questions
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.spelling import study as spelling
from tokengeo.studies.spelling.config import SpellingConfig, SpellingModel
from tokengeo.verdicts import gather_claims

STUDIES = (chess.STUDY, questions.STUDY, spelling.STUDY)
SECTIONS = tuple(study.sections for study in STUDIES)


class StudiedModel(SpellingModel, ChessModel):
    """A model with every study's keys."""

    studies: list[Literal["chess", "questions", "spelling"]] = Field(  # type: ignore[assignment]
        ["chess", "spelling"], min_length=1, description="The studies to run on this model."
    )


class Config(SpellingConfig, QuestionsConfig, ChessConfig):
    """The whole config."""

    models: dict[Name, StudiedModel] = Field(  # type: ignore[assignment]
        min_length=1, description="Models by a name of your choice."
    )


_STAGES: tuple[AnyStage, ...] = (
    fetch_model.STAGE,
    ask_server.STAGE,
    build_vllm.STAGE,
    check_hardware.STAGE,
    fetch_weights.STAGE,
    *(stage for study in STUDIES for stage in study.stages),
    gather_claims.stage([study.verdicts for study in STUDIES]),
    report_page.stage(SECTIONS),
)
STAGES = {stage.name: stage for stage in _STAGES}
