"""The vocabulary and its embeddings, so that the letter probes need no model."""

from dataclasses import dataclass

import numpy as np

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.fetched import check_model, model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import write_arrays
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.outputs import EMBEDDINGS, TOKENS
from tokengeo.studies.spelling.tokens import require_every_letter, token_table


@dataclass(frozen=True)
class Params:
    """The precision in which the embeddings are read."""

    dtype: str

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(config.models[job.model].dtype)


def run(job: Job, params: Params) -> None:
    from tokengeo.models.embedding_matrix import EmbeddingMatrix
    from tokengeo.models.text import Tokenizer
    from tokengeo.models.vocabulary import token_texts

    folder = model_folder(job.path(MODEL))
    matrix = EmbeddingMatrix(folder)
    tokenizer = Tokenizer(folder, chat_template=False)
    tokens = token_table(token_texts(tokenizer, matrix.rows))
    require_every_letter(tokens)

    vectors = matrix.read(tokens["token"].tolist(), params.dtype)
    centroid = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    job.write(TOKENS, tokens.assign(distance=np.linalg.norm(vectors - centroid, axis=1)))
    with write_arrays(job.outputs[EMBEDDINGS]) as store:
        store.put("token", ["token"], tokens["token"])
        store.put("embedding", ["token", "dim"], vectors)
        store.put("centroid", ["dim"], centroid)


STAGE = Stage[SpellingConfig, Params](
    name="vocabulary",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    version=1,
    check=check_model,
)
