"""Completions under each planned removal of a piece, and under its controls."""

from dataclasses import dataclass

import numpy as np

from tokengeo.models.backends.protocol import Limits
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.outputs import FORKS
from tokengeo.studies.chess.removal.edits import Vector, without_directions
from tokengeo.studies.chess.removal.outputs import DIRECTIONS, NO_EDIT, REMOVAL_PLAN, REMOVALS
from tokengeo.studies.chess.stages.plan_removal import edited_shards


@dataclass(frozen=True)
class Params:
    """How completions are finished, and the sizes of the edits."""

    dtype: str
    chat: Chat
    max_new_tokens: int
    sizes: list[float]

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        model, sizes = config.models[job.model], sorted(set(config.claims.removal_sizes))
        return cls(model.dtype, Chat.of(model), config.branching.max_new_tokens, sizes)


def run(job: Job, params: Params) -> None:
    from tokengeo.models.description import stop_tokens
    from tokengeo.models.edited_residuals import EditedPrompt, complete_edited
    from tokengeo.models.language_model import job_model

    plan = job.arrays(REMOVAL_PLAN)
    games, labels = plan["game"].tolist(), plan["label"].tolist()
    if not games:
        job.write(REMOVALS, [])
        return
    tokens = job.table(FORKS.greedy, ["game", "prompt"]).set_index("game")["prompt"]
    edits = [(NO_EDIT, 0.0), *((name, size) for name in DIRECTIONS for size in params.sizes)]
    folder, runtime = model_folder(job.path(MODEL)), job.runtime
    tokenizer = params.chat.tokenizer(folder)
    limits = Limits(params.max_new_tokens, stop_tokens(folder) | tokenizer.end_tokens())
    model = job_model(folder, params.dtype, runtime.device)

    prompts, move_tokens, game_of_token = [], plan["move_token"], plan["move_token_game"]
    for game, planned in zip(games, plan["vector"], strict=True):
        # An edit that merely mutes the move's tokens would change the move with no board at all.
        muting = model.output_directions(move_tokens[game_of_token == game].tolist())
        vectors = without_directions(planned, muting)
        nudges = [(plan.attrs["layer"], _edit(vectors, name, size)) for name, size in edits]
        prompts.append(EditedPrompt(tokens[game].tolist(), nudges))

    cache_tokens = model.cache_tokens(runtime.cache_gb)
    completed = complete_edited(model, prompts, limits, runtime.batch_size, cache_tokens)

    rows = []
    for game, label, completions in zip(games, labels, completed, strict=True):
        for (direction, size), completion in zip(edits, completions, strict=True):
            rows.append(
                {
                    "game": game,
                    "square": label.rpartition("_")[2],
                    "direction": direction,
                    "size": size,
                    "tokens": completion.tokens,
                    "text": tokenizer.decode(limits.without_stop(completion.tokens)),
                    "finish": completion.finish,
                }
            )
    job.write(REMOVALS, rows)


def _edit(vectors: Vector, direction: str, size: float) -> Vector:
    if direction == NO_EDIT:
        return np.zeros(vectors.shape[1:], vectors.dtype)
    return np.asarray(size * vectors[DIRECTIONS.index(direction)])


STAGE = Stage(
    name="remove_pieces", jobs=edited_shards, params=Params.from_config, run=run, version=2
)
