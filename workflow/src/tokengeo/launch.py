"""What the rules run: one job with the rest of its bundle, or the checks before the first job."""

import argparse
import errno
import gc
import os
import subprocess
import sys
from contextlib import ExitStack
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


def carry_out(order_file: Path, threads: int) -> None:
    """A bundle's jobs run in turn while their model stays loaded. A retry finds those it made."""
    from tokengeo.config.runtime import Runtime
    from tokengeo.migration.format_2 import store_of
    from tokengeo.models.slot import SLOT
    from tokengeo.pipeline.execute import execute
    from tokengeo.pipeline.gpus import claim_gpus
    from tokengeo.pipeline.order import load
    from tokengeo.studies.registry import STAGES

    first = load(order_file)
    if not STAGES[first.name.partition("/")[0]].downloads:
        os.environ.update(OFFLINE)
    store, files = store_of(first.folder), [order_file, *first.followers]
    with ExitStack() as stack:
        if first.claims_gpus:
            gpus = Runtime.from_config(first.config, first.wildcards.model).gpus
            stack.enter_context(claim_gpus(gpus))
        if first.followers:
            stack.enter_context(SLOT.keeping())
        for number, file in enumerate(files, 1):
            order = load(file)
            if first.followers:
                print(f"{order.name}: job {number} of {len(files)} in this bundle")
            if order.loads_model or file == order_file:
                execute(order, STAGES[order.name.partition("/")[0]], store, threads)
                continue
            # It may use JAX, which never shares a process with torch.
            command = [sys.executable, "-u", "-m", "tokengeo.launch", "run", str(file)]
            if subprocess.run(command, check=False).returncode:
                raise UserError(f"{order.name} failed, and its own message is above.")


def check(file: Path) -> None:
    """`file` has the config, the name and the wildcards of each job, and what loads each model."""
    from tokengeo.pipeline.order import load
    from tokengeo.pipeline.preflight import run_checks
    from tokengeo.setup.libraries_needed import check_libraries
    from tokengeo.studies.registry import STAGES

    config, jobs, loads = load(file)
    run_checks(config, ((STAGES[name], wildcards) for name, wildcards in jobs))
    check_libraries(config, loads)


def main() -> None:
    """The command line is internal to the rules."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "check"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    _prepare_process(arguments.threads)
    with exit_on_user_error():
        try:
            if arguments.action == "check":
                check(arguments.file)
            else:
                carry_out(arguments.file, arguments.threads)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise UserError(
                f"out of disk space ({error}). Free some and rerun; other shards are kept."
            ) from error
    gc.freeze()  # the collection at exit would take over a second, and every file is closed


if __name__ == "__main__":
    main()
