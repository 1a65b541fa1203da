"""Find Stockfish, or unpack the distribution's package without root."""

import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.store.checksums import checksum
from tokengeo.store.receipts import NOT_INSTALLED
from tokengeo.studies.chess.games.engine import engine_version

SYSTEM_FOLDER = "/usr/games"
UNPACKED = Path("resources/stockfish/stockfish")


def find_stockfish(configured: str | None) -> Path | None:
    """The configured program or an installed one, if there is any."""
    if configured:
        found = shutil.which(os.path.expanduser(configured))
        if not found:
            raise UserError(f"stockfish.path: {configured} is not an executable file.")
    else:
        folders = [*os.get_exec_path(), SYSTEM_FOLDER, str(UNPACKED.parent)]
        found = shutil.which("stockfish", path=os.pathsep.join(folders))
    return Path(found) if found else None


def installed_version(configured: str | None) -> str:
    """The name that this machine's Stockfish gives itself. Nothing is fetched."""
    with suppress(UserError):  # a check reports it, if some job needs the program
        if found := find_stockfish(configured):
            return _version(found, checksum(found))
    return NOT_INSTALLED


@cache
def _version(program: Path, contents: str) -> str:
    return engine_version(program)


def ensure_stockfish(configured: str | None) -> Path:
    """Find Stockfish, or else unpack the distribution's package of it."""
    if found := find_stockfish(configured):
        return found
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise UserError(f"Stockfish was not found. {_install_advice()}")
    try:
        _unpack()
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2]
        raise UserError(
            f"Stockfish was not found, and fetching its package failed ({cause}). "
            f"{_install_advice()}"
        ) from error
    return UNPACKED


def _install_advice() -> str:
    if platform.system() == "Darwin":
        command = "brew install stockfish"
    elif shutil.which("apt-get"):
        command = "sudo apt-get install stockfish"
    elif shutil.which("dnf"):
        command = "sudo dnf install stockfish"
    else:
        command = "conda install -c conda-forge stockfish"
    return f"Install it with `{command}`, or set stockfish.path in the config."


def _unpack() -> None:
    UNPACKED.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=UNPACKED.parent) as name:
        scratch = Path(name).resolve()

        def call(*command: str) -> None:
            subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True)

        try:
            call("apt-get", "download", "stockfish")
        except subprocess.CalledProcessError:
            # The system's package lists are absent or stale, and only root may refresh them.
            (scratch / "lists/partial").mkdir(parents=True)
            own_lists = ("-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}")
            call("apt-get", *own_lists, "update")
            call("apt-get", *own_lists, "download", "stockfish")
        call("dpkg-deb", "--extract", str(next(scratch.glob("stockfish*.deb"))), "package")
        (scratch / "package/usr/games/stockfish").replace(UNPACKED)
