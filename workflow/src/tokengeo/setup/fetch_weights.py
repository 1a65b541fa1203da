"""Download a model's weights, so that compute nodes need no network."""

from pathlib import Path
from typing import Any

from tokengeo.config.schema import CoreConfig
from tokengeo.errors import UserError
from tokengeo.models.sources import REFERENCE_PREFIX, TINY_PREFIX
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, no_params, per_model
from tokengeo.setup.outputs import HARDWARE_CHECKED, MODEL, WEIGHTS_FETCHED
from tokengeo.store.files import read_record, write_record


def run(job: Job, params: None) -> None:
    # The check's own output stayed on its compute node; this job's reaches the terminal.
    for path in job.paths(HARDWARE_CHECKED):
        for line in read_record(path).get("lines", []):
            print(line)
    write_record(job.outputs[WEIGHTS_FETCHED], _download(job.record(MODEL)))


def _download(model: dict[str, Any]) -> dict[str, Any]:
    """At the recorded commits, an adapter's base included."""
    from tokengeo.models.hub import fetch

    files = []
    if commit := model["revision"]:
        folder, _ = fetch(model["source"], commit, weights=True)
        files = sorted(file.name for file in folder.iterdir() if file.is_file())
    base = {"base": _download(model["base"])} if "base" in model else {}
    return {"source": model["source"], "revision": commit, "files": files, **base}


def check(config: CoreConfig, job: Wildcards) -> None:
    """Weights that no download will complete must be whole before the first job."""
    from tokengeo.models.hub import check_can_fetch

    model = config.models[job.model]
    if not model.source.startswith((TINY_PREFIX, REFERENCE_PREFIX)):
        check_can_fetch(model.source, model.revision)


def still_holds(record: Path) -> bool:
    """The cache may have lost files, or parts of them."""
    return _is_cached(read_record(record))


def _is_cached(fetched: dict[str, Any]) -> bool:
    from huggingface_hub import try_to_load_from_cache

    from tokengeo.models.weight_files import check_weights

    source, commit = fetched["source"], fetched["revision"]
    found = [try_to_load_from_cache(source, name, revision=commit) for name in fetched["files"]]
    paths = [Path(path) for path in found if isinstance(path, str)]
    try:
        for folder in {path.parent for path in paths}:
            check_weights(folder)
    except UserError:
        return False
    return len(paths) == len(found) and ("base" not in fetched or _is_cached(fetched["base"]))


STAGE = Stage(
    name="fetch_weights",
    jobs=per_model(),
    params=no_params,
    run=run,
    version=2,
    downloads=True,
    is_gate=True,
    prepares_loading=True,
    still_holds=still_holds,
    check=check,
)
