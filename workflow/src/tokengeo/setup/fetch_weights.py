"""Download a model's weights, so that compute nodes need no network."""

from tokengeo.models.sources import obtain
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, no_params, per_model
from tokengeo.setup.outputs import HARDWARE_CHECKED, MODEL, WEIGHTS_FETCHED
from tokengeo.store.files import read_record, write_record


def run(job: Job, params: None) -> None:
    # The check's own output stayed on its compute node; this job's reaches the terminal.
    for path in job.paths(HARDWARE_CHECKED):
        for line in read_record(path).get("lines", []):
            print(line)
    model = job.record(MODEL)
    if commit := model["revision"]:
        obtain(model["source"], commit, weights=True)
    write_record(job.outputs[WEIGHTS_FETCHED], {})


STAGE = Stage(
    name="fetch_weights",
    jobs=per_model(),
    params=no_params,
    run=run,
    downloads=True,
    version=1,
    is_gate=True,
    reusable=False,  # the cache may have been emptied
)
