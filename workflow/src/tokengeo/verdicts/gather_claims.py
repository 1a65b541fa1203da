"""Every model's verdicts in one list."""

import json
from collections.abc import Sequence
from functools import partial

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, no_params, once
from tokengeo.store.files import FORMAT_VERSION, VERSION_KEY, read_record, replacing
from tokengeo.store.outputs import Record
from tokengeo.verdicts.outputs import ALL_VERDICTS


def run(records: Sequence[Record], job: Job, params: None) -> None:
    verdicts = [
        {"id": verdict["id"], "model": model, **verdict, VERSION_KEY: FORMAT_VERSION}
        for declared in records
        for model, path in job.by_model(declared).items()
        for verdict in read_record(path)["claims"]
    ]
    with replacing(job.outputs[ALL_VERDICTS]) as scratch:
        scratch.write_text(json.dumps(verdicts, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def stage(records: Sequence[Record]) -> Stage[CoreConfig, None]:
    """This stage, for the records in which the studies keep a model's verdicts."""
    return Stage(name="gather_claims", jobs=once(), params=no_params, run=partial(run, records))
