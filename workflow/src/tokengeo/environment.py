"""Build a virtual environment from exact pins. `./run` uses this, so standard library only."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tokengeo.errors import UserError

STAMP = "tokengeo-pins"


def ensure_environment(
    folder: Path, pins: Path, *options: str, also: Sequence[Path] = (), project: Path | None = None
) -> Path:
    """Return the interpreter in `folder`, building it first if it is absent, stale or unfinished.

    `also` lists further files whose change calls for a rebuild. `project` is installed editable.
    """
    folder = folder.absolute()
    python, stamp = folder / "bin/python", folder / STAMP
    if is_built(folder, pins, *also):
        return python
    with _only_builder(folder):
        if is_built(folder, pins, *also):  # by the call that this one waited for
            return python
        print(f"Building {folder} from {pins.name}. This takes a few minutes.", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        _create(folder)
        _install(python, *options, "--requirement", str(pins))
        if project:
            _install(python, "--no-deps", "--no-build-isolation", "--editable", str(project))
        stamp.write_text(_stamp(folder, [pins, *also]))
    return python


def is_built(folder: Path, *pins: Path) -> bool:
    """Whether `folder` holds a finished environment that follows these files."""
    exists = (folder / "bin/python").exists() and (folder / STAMP).is_file()
    return exists and (folder / STAMP).read_text() == _stamp(folder.absolute(), pins)


@contextmanager
def _only_builder(folder: Path) -> Iterator[None]:
    """Wait for any other call that builds `folder`. On a mount without `flock`, refuse instead."""
    marker = folder.with_name(f"{folder.name}.lock.holder")
    with ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(folder.with_name(f"{folder.name}.lock").open("w"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError:
                marker.touch(exist_ok=False)
                stack.callback(marker.unlink, missing_ok=True)
        except FileExistsError:
            raise UserError(
                f"Another call is building {folder}. Wait for it, or delete {marker} if it was "
                "killed."
            ) from None
        except OSError as error:
            raise UserError(f"Cannot build {folder}: {error.strerror}.") from error
        yield


def _stamp(folder: Path, pins: Sequence[Path]) -> str:
    # Scripts in an environment hold its path, so a moved one is stale too.
    contents = [bytes(folder), *(path.read_bytes() for path in pins)]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def _create(folder: Path) -> None:
    base = getattr(sys, "_base_executable", sys.executable)
    made = subprocess.run([base, "-m", "venv", folder], capture_output=True, text=True, check=False)
    if made.returncode:
        raise UserError(
            f"Python cannot make a virtual environment:\n{made.stdout}{made.stderr}\n"
            "On Debian and Ubuntu, install python3-venv."
        )


def _install(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "install", "--quiet", "--quiet", *arguments]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        raise UserError(
            "Installing failed; pip's message is above. Run the command again to retry."
        )
