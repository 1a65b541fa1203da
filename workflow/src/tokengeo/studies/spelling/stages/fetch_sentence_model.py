"""Download the model that compares definitions, and record exactly which it is."""

from tokengeo.models.sources import TINY_PREFIX, obtain
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.setup.identity import ModelSource
from tokengeo.store.files import write_record
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.outputs import SENTENCE_MODEL


def source_of(config: SpellingConfig, job: Wildcards) -> ModelSource:
    """The settings of the job. A sentence model keeps its pooling in a subfolder."""
    return ModelSource.of(config.spelling.sentence_model, None, subfolders=True)


def run(job: Job, params: ModelSource) -> None:
    _, commit = obtain(params.source, params.revision, weights=True)
    write_record(job.outputs[SENTENCE_MODEL], params.record(commit))


def check(config: SpellingConfig, job: Wildcards) -> None:
    """The model must exist, and be whole unless it is still to be downloaded."""
    from tokengeo.models.hub import check_can_fetch

    source = config.spelling.sentence_model
    if not source.startswith(TINY_PREFIX):
        check_can_fetch(source, None)


STAGE = Stage(
    name="fetch_sentence_model",
    jobs=once(STUDY),
    params=source_of,
    run=run,
    downloads=True,
    check=check,
)
