"""Fetch a model's config and tokenizer, and record exactly which model it is."""

from contextlib import suppress
from dataclasses import replace

from tokengeo.config.schema import CoreConfig
from tokengeo.errors import UserError
from tokengeo.models.sources import obtain
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.fetched import FetchedModel, preview_for_backend
from tokengeo.setup.identity import ModelSource
from tokengeo.setup.outputs import MODEL, TRAINED_MODEL
from tokengeo.store.files import write_record


def source_of(config: CoreConfig, job: Wildcards) -> ModelSource:
    """The settings of the job."""
    model = config.models[job.model]
    return ModelSource.of(model.source, model.revision)


def run(job: Job, params: ModelSource) -> None:
    from tokengeo.models.description import read_config
    from tokengeo.models.quantisation import quantisation_of

    if job.paths(TRAINED_MODEL):
        folder, commit = job.path(TRAINED_MODEL), None
        params = replace(ModelSource.of(str(folder), None), source=params.source)
    else:
        folder, commit = obtain(params.source, params.revision, weights=False)
    model = FetchedModel.described(folder, is_served=bool(job.runtime.server))
    record = {**params.record(commit, folder), "description": model.description.record()}
    with suppress(UserError):  # only its server may know the architecture
        if quantisation := quantisation_of(read_config(folder)):
            record["quantisation"] = quantisation
    write_record(job.outputs[MODEL], record)


def check(config: CoreConfig, job: Wildcards) -> None:
    """The model must exist. If it has a server, only the jobs that load it need it supported."""
    preview_for_backend(config, job.model)


STAGE = Stage(
    name="fetch_model",
    jobs=per_model(),
    params=source_of,
    run=run,
    downloads=True,
    version=1,
    check=check,
)
