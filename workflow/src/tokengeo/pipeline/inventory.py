"""What a run holds and whether it belongs together, judged by the run's own records alone.

Nothing here looks at today's stages or at the files that a config names, so a run is read the
same way on any machine and by any later release.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.pipeline.survey import State
from tokengeo.store.files import DamagedStoreError, how_to_rebuild
from tokengeo.store.manifest import read_manifest
from tokengeo.store.outputs import is_there
from tokengeo.store.receipts import Receipt, read_receipt, receipt_path, same_settings


class NotMadeError(UserError):
    """The run has not got as far as an output."""


@dataclass(frozen=True)
class Fault:
    """Why an output cannot be served."""

    state: State
    reason: str


NOT_MADE = Fault(State.MISSING, "it has not been made")
GONE = Fault(State.MISSING, "it is gone")


class Inventory(ABC):
    """The outputs that a run's config calls for. Paths are within the run's folder."""

    def __init__(self, folder: Path, config: Mapping[str, Any], makers: Mapping[str, str]) -> None:
        self.folder = folder
        self.config = config
        self.makers = makers  # the name of each output's job, by the output's path

    @abstractmethod
    def faults(self, paths: Iterable[str], *, checksums: bool) -> dict[str, Fault]:
        """Those of the outputs that cannot be served. Only `checksums` finds damage."""

    def checked(self, paths: Iterable[str]) -> list[Path]:
        """The files of these outputs, provided that all are whole and belong with the rest."""
        wanted = list(paths)
        faults = self.faults(wanted, checksums=True)
        if not faults:
            return [self.folder / path for path in wanted]
        # An output that is merely unfinished must not hide one that is wrong.
        path = min(faults, key=lambda path: faults[path] == NOT_MADE)
        file, fault = self.folder / path, faults[path]
        if fault == NOT_MADE:
            raise NotMadeError(f"{file} has not been made. {how_to_rebuild(file)}")
        if fault.state is State.STALE:
            raise UserError(
                f"{file} does not belong with the rest of the run: {fault.reason}. "
                + how_to_rebuild(file)
            )
        raise DamagedStoreError(file, fault.reason)


class FingerprintedInventory(Inventory):
    """A run with a manifest. Receipts are read at each call, since its jobs may be at work."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        makers = {path: name for name, job in self.manifest.jobs.items() for path in job.outputs}
        super().__init__(folder, self.manifest.config, makers)

    def faults(self, paths: Iterable[str], *, checksums: bool) -> dict[str, Fault]:
        lineage, faults = _Lineage(self), {}
        for path in paths:
            exists = is_there(self.folder / path)
            receipt = lineage.receipt(path)
            if receipt is None and not exists:
                faults[path] = NOT_MADE
            elif mismatch := lineage.mismatch(path):
                faults[path] = Fault(State.STALE, mismatch.describe(self.makers[path]))
            elif not exists:
                faults[path] = GONE
            elif checksums and receipt:
                stated = next(output for output in receipt.outputs if output.path == path)
                if not stated.is_intact_at(self.folder / path):
                    faults[path] = Fault(State.DAMAGED, "it is not as its job left it")
        return faults


@dataclass(frozen=True)
class _Mismatch:
    """The earliest job behind an output that is not as the manifest wants it."""

    job: str
    reason: str

    def describe(self, reader: str) -> str:
        return self.reason if reader == self.job else f"it rests on {self.job}, where {self.reason}"


class _Lineage:
    """Follows outputs back through the receipts of their inputs."""

    def __init__(self, inventory: FingerprintedInventory) -> None:
        self._inventory = inventory
        self._receipts: dict[str, Receipt | None] = {}
        self._mismatches: dict[str, _Mismatch | None] = {}

    def receipt(self, path: str) -> Receipt | None:
        job = self._inventory.makers[path]
        if job not in self._receipts:
            self._receipts[job] = read_receipt(receipt_path(self._inventory.folder, job))
        return self._receipts[job]

    def mismatch(self, path: str) -> _Mismatch | None:
        job = self._inventory.makers[path]
        if job not in self._mismatches:
            self._mismatches[job] = self._find_mismatch(job, self.receipt(path))
        return self._mismatches[job]

    def _find_mismatch(self, job: str, receipt: Receipt | None) -> _Mismatch | None:
        wanted = self._inventory.manifest.jobs[job]
        if receipt is None:
            return _Mismatch(job, "no fingerprint says what made it")
        if not same_settings(receipt.settings, wanted.settings):
            return _Mismatch(job, wanted.reason or "it was made with other settings")
        if set(receipt.inputs) != set(wanted.inputs):
            return _Mismatch(job, "the config has other files for it to read")
        if {output.path for output in receipt.outputs} != set(wanted.outputs):
            return _Mismatch(job, "another release made it")
        for path, contents in receipt.inputs.items():
            if path not in self._inventory.makers:  # the user's own file
                continue
            if earlier := self.mismatch(path):
                return earlier
            made = self.receipt(path)
            assert made
            if not any(o.path == path and o.contents == contents for o in made.outputs):
                return _Mismatch(job, f"its input {path} has since been made anew")
        return None
