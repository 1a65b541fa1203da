"""Record what a running server says of its model. Jobs that use the server read that record.

So their fingerprints hold it, and can still be worked out when the server is gone.
"""

from dataclasses import dataclass, replace

from tokengeo.config.runtime import Runtime, Server
from tokengeo.config.schema import CoreConfig
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.setup.fetched import preview_for_backend
from tokengeo.setup.outputs import SERVER
from tokengeo.store.contents import IDENTITY_KEY
from tokengeo.store.files import write_record


@dataclass(frozen=True)
class Params:
    """A change here has the server asked again. If it says the same, nothing else is rerun."""

    url: str | None
    name: str

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        model = config.models[job.model]
        return cls(model.url, model.served_name or model.source)


def run(job: Job, params: Params) -> None:
    from tokengeo.models.backends.server_client import connect
    from tokengeo.models.backends.server_model import ServedModel

    assert job.runtime.server
    with connect(job.runtime.server) as client:
        write_record(job.outputs[SERVER], {IDENTITY_KEY: ServedModel(client).identity})


def backend_runtime(job: Job) -> Runtime:
    """The job's own. A server is held to what it said when the run asked it."""
    if not (server := job.runtime.server):
        return job.runtime
    return replace(job.runtime, server=replace(server, identity=job.record(SERVER)[IDENTITY_KEY]))


def check_any_server(config: CoreConfig, job: Wildcards, context: int = 0) -> None:
    """A stage's `check`: if the model has a server, that must be able to stand in for it."""
    model = config.models[job.model]
    if server := Server.of(model, config.resources):
        from tokengeo.models.backends.server_check import check_server

        tokenizer = Chat.of(model).tokenizer(preview_for_backend(config, job.model).folder)
        check_server(server, tokenizer, context)


def _jobs(config: CoreConfig) -> list[Wildcards]:
    served = (name for name, model in config.models.items() if model.url)
    return [Wildcards(name) for name in served if config.generates(name)]


STAGE = Stage(
    name="ask_server",
    jobs=_jobs,
    params=Params.from_config,
    run=run,
    version=1,
    reusable=False,  # another run may have found another model at the same address
    check=check_any_server,
)
