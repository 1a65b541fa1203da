"""What a run is meant to hold: its latest config, and that config's jobs.

With this and the receipts, a run can be read without the code or the files that made it.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tokengeo.store.files import RUN_CONFIG, DamagedStoreError, read_record, replacing, write_record

RUN_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class WantedJob:
    """A job as the latest config wants it."""

    settings: dict[str, Any]
    inputs: list[str]  # within the run's folder, but for the user's own files
    outputs: list[str]
    reason: str = ""  # why it was not done when that config was started


@dataclass(frozen=True)
class Manifest:
    """The config lacks `run`, since a run is named by its folder alone."""

    config: dict[str, Any]
    jobs: dict[str, WantedJob]  # by rule, model and shard; a job comes after those it reads


_MANIFEST = TypeAdapter(Manifest)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Also write the config as a file of its own, which Snakemake can be given."""
    write_record(folder / RUN_MANIFEST, _MANIFEST.dump_python(manifest))
    with replacing(folder / RUN_CONFIG) as scratch:
        scratch.write_text(json.dumps(manifest.config, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the run in `folder`."""
    try:
        return _MANIFEST.validate_python(read_record(folder / RUN_MANIFEST))
    except ValidationError as error:
        raise DamagedStoreError(folder / RUN_MANIFEST, "it is not a run's manifest") from error
