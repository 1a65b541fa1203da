"""The chess study as the swap search sees it."""

from tokengeo.forks.study import ForkStudy
from tokengeo.studies.chess import workload
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.outputs import FORKS, LAYER, POSITIONS
from tokengeo.studies.chess.stages.branch_games import preview_positions
from tokengeo.studies.chess.task import ChessTask

CHESS = ForkStudy[ChessConfig](
    name=STUDY,
    task=ChessTask.from_config,
    task_module=ChessTask.__module__,
    problems=POSITIONS,
    asking=ChessTask.from_config,
    prompts=POSITIONS,
    preview_problems=preview_positions,
    outputs=FORKS,
    search=lambda config: config.branching,
    steering=lambda config: config.claims,
    prompt_tokens=workload.prompt_tokens,
    how_to_shorten="Lower branching.max_new_tokens or branching.max_ply.",
    layer=LAYER,
)
