"""What the rules run: one job, or the checks before the first job."""

import argparse
import errno
import gc
import json
import os
import sys
from pathlib import Path

from tokengeo.errors import UserError, exit_on_user_error
from tokengeo.libraries import tune_libraries
from tokengeo.models.offline import OFFLINE


def _prepare_process(threads: int) -> None:
    # The numerical libraries read these once, on import.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(threads)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    tune_libraries(threads)
    # Importing torch makes a million lasting objects, which the collector would keep visiting.
    gc.set_threshold(100_000)


def _carry_out(arguments: argparse.Namespace) -> None:
    from tokengeo.pipeline.execute import execute, reuse
    from tokengeo.pipeline.execute_bundle import collect, execute_bundle
    from tokengeo.pipeline.graph import Graph
    from tokengeo.pipeline.stage import OnLoginNode
    from tokengeo.store.manifest import read_manifest
    from tokengeo.studies.registry import STAGES, Config

    folder = arguments.folder
    manifest = read_manifest(folder)
    graph = Graph(STAGES, Config.model_validate({**manifest.config, "run": folder.name}))
    job = graph[arguments.job]
    if not (isinstance(job.stage.place, OnLoginNode) and job.stage.place.downloads):
        os.environ.update(OFFLINE)
    bundle = [job, *(graph[name] for name in manifest.jobs[job.name].followers)]
    forced = {member.name for member in bundle if manifest.jobs[member.name].forced}
    threads, shares = arguments.threads, arguments.share_gpus
    if arguments.action == "reuse":
        reuse(job, graph, folder)
    elif arguments.action == "collect":
        collect(job, graph, folder)
    elif len(bundle) > 1:
        execute_bundle(bundle, graph, folder, threads=threads, forced=forced, shares_gpus=shares)
    else:
        execute(job, graph, folder, threads=threads, forced=bool(forced), shares_gpus=shares)


def _check() -> None:
    from tokengeo.pipeline.graph import Graph
    from tokengeo.pipeline.preflight import run_checks
    from tokengeo.studies.registry import STAGES, Config

    message = json.load(sys.stdin)
    graph = Graph(STAGES, Config.model_validate(message["config"]))
    run_checks(graph, (graph[name] for name in message["jobs"]))


def main() -> None:
    """The command line is internal to the rules."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "reuse", "collect", "check"])
    parser.add_argument("folder", type=Path, nargs="?", help="the run's")
    parser.add_argument("job", nargs="?", help="such as steer/qwen/0003")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--share-gpus", action="store_true", help="no scheduler hands them out")
    arguments = parser.parse_args()
    _prepare_process(arguments.threads)
    with exit_on_user_error():
        try:
            if arguments.action == "check":
                _check()
            else:
                _carry_out(arguments)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise UserError(
                f"out of disk space ({error}). Free some and rerun; other shards are kept."
            ) from error
    gc.freeze()  # the collection at exit would take over a second, and every file is closed


if __name__ == "__main__":
    main()
