"""Train and score letter probes on one checkpoint's embedding matrix, with no model loaded."""

import hashlib
from dataclasses import asdict, dataclass

from tokengeo.errors import UserError
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.setup.fetched import model_folder
from tokengeo.store.checksums import DIGITS
from tokengeo.store.contents import IDENTITY_KEY
from tokengeo.studies.spelling.checkpoints.listing import per_checkpoint
from tokengeo.studies.spelling.checkpoints.outputs import CHECKPOINT, PROBES, ROMAN_TOKENS, SCORES
from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.studies.spelling.stages import letter_probes
from tokengeo.studies.spelling.tokens import held_out


@dataclass(frozen=True)
class Params(letter_probes.Params):
    """Those of `letter_probes`, and the precision in which the embeddings are read."""

    dtype: str

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        probing = letter_probes.Params.from_config(config, job)
        return cls(**asdict(probing), dtype=config.models[job.model].dtype)


def run(job: Job, params: Params) -> None:
    from tokengeo.models.embedding_matrix import EmbeddingMatrix
    from tokengeo.studies.spelling.checkpoints.knowledge import letter_knowledge
    from tokengeo.studies.spelling.probing.first_letter import write_probes

    tokens = job.table(ROMAN_TOKENS)
    unseen = held_out(tokens["word"], params.held_out_share, params.seed)
    if unseen.all() or not unseen.any():
        raise UserError("spelling.probes.held_out_share leaves no word to train on or to score.")
    folder = model_folder(job.path(CHECKPOINT))
    vectors = EmbeddingMatrix(folder).read(tokens["token"].tolist(), params.dtype)

    network, scores = letter_knowledge(tokens, vectors, unseen, params.inverse_penalty, params.seed)
    common = {
        "held_out_tokens": int(unseen.sum()),
        "identity": job.record(CHECKPOINT)[IDENTITY_KEY],
        "embeddings": hashlib.sha256(vectors.data).hexdigest()[:DIGITS],
    }
    job.write(SCORES, [asdict(score) | common for score in scores])
    write_probes(job.outputs[PROBES], network, tokens, unseen)


STAGE = Stage[SpellingConfig, Params](
    name="checkpoint_probes", jobs=per_checkpoint, params=Params.from_config, run=run
)
