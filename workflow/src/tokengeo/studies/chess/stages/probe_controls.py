"""Every test example's outcome under the probe, and under rivals that lack the trained model."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.progress import track
from tokengeo.setup.fetched import check_model, model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.store.rows import spooled_rows
from tokengeo.studies.chess import outputs
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.prompts import position_prompts, prompt_template


@dataclass(frozen=True)
class Params:
    """What the model was shown, and how the rivals are trained."""

    chat: Chat
    template: str
    inverse_penalty: float

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        chat = Chat.of(config.models[job.model])
        return cls(chat, prompt_template(config), config.probes.inverse_penalty)


def run(job: Job, params: Params) -> None:
    from tokengeo.probes.linear import Probe
    from tokengeo.studies.chess.probe_trials import reader, rivals_without_a_model, try_probes

    rows, pairs = job.table(outputs.POOL_ROWS), job.table(outputs.POOL_PAIRS)
    departed = job.table(outputs.DEPARTED_PAIRS)
    moves = job.table(outputs.PROBE_GAMES).set_index("game")["moves"]
    rivals = rivals_without_a_model(rows, moves)
    rivals["bag"] = reader(rows, _bags_of_tokens(job, params, rows, moves))
    stored = job.arrays(outputs.PROBES)
    weights, biases = stored["weight"], stored["bias"]
    probes = {
        (label, kind): Probe(weights[i, j], biases[i, j])
        for i, kind in enumerate(stored["negatives"])
        for j, label in enumerate(stored["label"])
    }
    with ExitStack() as stack, threadpool_limits(1):
        trained = job.array_shards(outputs.PROBE_ACTIVATIONS)
        read = stack.enter_context(spooled_rows(trained, 0, job.folder))
        if untrained := job.array_shards(outputs.UNTRAINED_ACTIVATIONS):
            rivals["untrained"] = stack.enter_context(spooled_rows(untrained, 0, job.folder))
        trials = try_probes(rows, pairs, departed, probes, read, rivals, params.inverse_penalty)
    job.write(outputs.PROBE_TRIALS, trials)


def _bags_of_tokens(
    job: Job, params: Params, rows: pd.DataFrame, moves: "pd.Series[str]"
) -> NDArray[np.float32]:
    from sklearn.feature_extraction import DictVectorizer

    tokenizer = params.chat.tokenizer(model_folder(job.path(MODEL)))
    bags = (
        Counter(map(str, tokenizer.prompt(text)))
        for game, plies in track(list(rows.groupby("game")["ply"]), "games tokenised")
        for text in position_prompts(params.template, moves[game], plies)
    )
    return np.asarray(DictVectorizer(dtype=np.float32, sparse=False).fit_transform(bags))


STAGE: Stage[ChessConfig, Params] = Stage(
    name="probe_controls",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    check=check_model,
)
