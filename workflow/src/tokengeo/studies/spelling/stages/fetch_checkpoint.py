"""Fetch a checkpoint's config and tokenizer, and record exactly which checkpoint it is."""

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.store.files import write_record
from tokengeo.studies.spelling.checkpoints.files import (
    CheckpointFiles,
    check_checkpoints,
    read_roman_tokens,
    small_files,
)
from tokengeo.studies.spelling.checkpoints.listing import checkpoints_of, per_checkpoint
from tokengeo.studies.spelling.checkpoints.outputs import CHECKPOINT, ROMAN_TOKENS
from tokengeo.studies.spelling.config import SpellingConfig


def files_of(config: SpellingConfig, job: Wildcards) -> CheckpointFiles:
    """The settings of the job. They hold no place in the list, so a moved checkpoint is reused."""
    model = config.models[job.model]
    return CheckpointFiles.of(model, checkpoints_of(model)[job.shard])


def run(job: Job, params: CheckpointFiles) -> None:
    from tokengeo.models.embedding_matrix import EmbeddingMatrix

    folder, commit = small_files(params.weights)
    tokenizer = folder if params.tokenizer == params.weights else small_files(params.tokenizer)[0]
    job.write(ROMAN_TOKENS, read_roman_tokens(tokenizer, EmbeddingMatrix(folder).rows))
    write_record(job.outputs[CHECKPOINT], params.weights.record(commit, folder))


STAGE = Stage(
    name="fetch_checkpoint",
    jobs=per_checkpoint,
    params=files_of,
    run=run,
    downloads=True,
    check=check_checkpoints,
)
