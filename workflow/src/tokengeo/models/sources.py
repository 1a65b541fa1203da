"""From a config's `source` to a folder of model files."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.models.adapters import Adapted, base_of, is_adapter

TINY_PREFIX = "tiny:"
REFERENCE_PREFIX = "reference:"  # a model that the run itself trains


def obtain(source: str, revision: str | None, *, weights: bool) -> tuple[Path, str | None]:
    """The folder of a config's `source`, fetched if need be, and its commit on the Hub."""
    if source.startswith(TINY_PREFIX):
        return _tiny_model(source.removeprefix(TINY_PREFIX)), None
    if source.startswith(REFERENCE_PREFIX):
        raise UserError(f"{source} exists only within a run. Name the folder that the run trained.")
    from tokengeo.models.hub import fetch, fetch_base

    folder, commit = fetch(source, revision, weights)
    if is_adapter(folder):
        base, base_commit = fetch_base(folder, weights)
        folder = Adapted(folder, base, base_of(folder)[0], base_commit).as_one_folder()
    return folder, commit


@cache
def _tiny_model(family: str) -> Path:
    """Built anew by each process, which is quicker than keeping track of a stored one."""
    from tokengeo.models.tiny import build_tiny

    folder = Path(tempfile.mkdtemp(prefix="tokengeo-tiny-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return build_tiny(family, folder)
