"""What a run in format 1 holds. With no fingerprints, its calls of Snakemake are the evidence."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tokengeo.migration.format_1_layout import old_outputs
from tokengeo.pipeline.inventory import GONE, NOT_MADE, Fault, Inventory
from tokengeo.pipeline.provenance import invocation_files
from tokengeo.pipeline.reasons import describe_change
from tokengeo.pipeline.survey import State
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import DamagedStoreError, read_record
from tokengeo.store.outputs import MANIFEST, is_folder, is_there

PROVENANCE = "provenance.json"
# An invocation's file is named after the moment at which it was written.
DATE_TOLERANCE_SECONDS = 60


@dataclass(frozen=True)
class _Call:
    file: Path
    config: Mapping[str, Any]
    started: float | None  # None in a copy that did not keep the files' dates


def is_format_1_run(folder: Path) -> bool:
    """For a folder that has no manifest."""
    return (folder / PROVENANCE).is_file() or bool(invocation_files(folder))


class Format1Inventory(Inventory):
    """The config is that of the report, or in an unfinished run that of the last call."""

    def __init__(self, folder: Path) -> None:
        self._calls = [
            _Call(file, read_record(file)["config"], _true_date(file))
            for file in invocation_files(folder)
        ]
        self._has_dates = all(call.started for call in self._calls)
        self._is_finished = (folder / PROVENANCE).is_file()
        if self._is_finished:
            config = read_record(folder / PROVENANCE)["config"]
        else:
            config = self._calls[-1].config
        self._outputs = {output.path: output for output in old_outputs(folder, config)}
        super().__init__(folder, config, {path: o.job for path, o in self._outputs.items()})

    def faults(self, paths: Iterable[str], *, checksums: bool) -> dict[str, Fault]:
        faults = {}
        for path in paths:
            if not is_there(self.folder / path):
                faults[path] = GONE if self._is_finished else NOT_MADE
            elif reason := self._mismatch(path):
                faults[path] = Fault(State.STALE, reason)
            elif checksums and path.endswith(".zarr") and not _is_whole(self.folder / path):
                faults[path] = Fault(State.DAMAGED, "it is not as its job left it")
        return faults

    def _mismatch(self, path: str) -> str | None:
        keys = self._outputs[path].keys
        wanted = _settings(self.config, keys)
        model = path.split("/")[1] if path.startswith("models/") else None
        for call in self._possible_makers(path, keys):
            if model and model not in call.config["models"]:
                continue
            for key, value in sorted(_settings(call.config, keys).items()):
                if value != wanted[key]:
                    made = "made it" if self._has_dates else "may have made it"
                    change = describe_change(key, value, wanted[key])
                    return f"the call in invocations/{call.file.name} {made}, and {change}"
        return None

    def _possible_makers(self, path: str, keys: Iterable[str]) -> list[_Call]:
        if self._has_dates:
            file = self.folder / path
            written = (file / MANIFEST if is_folder(file) else file).stat().st_mtime
            return [call for call in self._calls if call.started and call.started <= written][-1:]
        if not self._is_finished:
            return self._calls
        # The call that made the report brought every output up to date. Later ones are in doubt.
        wanted = _settings(self.config, keys)
        agreeing = (n for n, c in enumerate(self._calls) if _settings(c.config, keys) == wanted)
        return self._calls[max(agreeing, default=0) :]


def _true_date(invocation: Path) -> float | None:
    """When the call started, by the clock that dates its outputs. None if a copy has reset it."""
    named, written = datetime.fromisoformat(invocation.stem).timestamp(), invocation.stat().st_mtime
    return written if abs(written - named) < DATE_TOLERANCE_SECONDS else None


def _settings(config: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The values of dotted keys."""
    settings = {}
    for key in keys:
        value: Any = config
        for part in _parts(key):
            value = value.get(part) if value else None
        settings[key] = value
    return settings


def _parts(key: str) -> list[str]:
    if not key.startswith("models."):
        return key.split(".")
    model, _, name = key.removeprefix("models.").rpartition(".")  # a model's name may hold dots
    return ["models", model, name]


def _is_whole(folder: Path) -> bool:
    """A table's checksums are checked as it is read, but a store's values are read later."""
    try:
        files = Arrays(folder).attrs["files"]
    except DamagedStoreError:
        return False
    return all(zlib.crc32((folder / name).read_bytes()) == crc for name, (_, crc) in files.items())
