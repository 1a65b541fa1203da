"""What made each output. A job leaves a receipt in the run's folder, under `fingerprints/`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokengeo.store.checksums import checksum
from tokengeo.store.contents import contents_digest
from tokengeo.store.files import DamagedStoreError, read_record, write_record
from tokengeo.store.outputs import last_written

RECEIPTS = "fingerprints"


@dataclass(frozen=True)
class StoredOutput:
    """One output as its job left it."""

    path: str  # within the run's folder
    checksum: str  # of its bytes, which shows damage
    contents: str  # of its values, by which later jobs know it

    @classmethod
    def of(cls, folder: Path, path: str) -> "StoredOutput":
        """Read the output at `path` in the run's `folder`."""
        return cls(path, checksum(folder / path), contents_digest(folder / path))


@dataclass(frozen=True)
class Seconds:
    """How long a job took where it was computed."""

    loading: float  # its model and libraries; 0 if it has none, or if an earlier job had loaded it
    work: float


@dataclass(frozen=True)
class Receipt:
    """The fingerprint of a finished job, and all that went into it."""

    fingerprint: str
    code: str  # the stage's declared version, or a digest of its source
    settings: Mapping[str, Any]
    inputs: Mapping[str, str]  # the contents of each, by its path within the run's folder
    outputs: tuple[StoredOutput, ...]
    seconds: Seconds | None = None  # None for outputs that were adopted from format 1

    def missing(self, folder: Path) -> list[str]:
        """The outputs that are gone from `folder`."""
        return [o.path for o in self.outputs if not last_written(folder / o.path).is_file()]

    def damaged(self, folder: Path) -> list[str]:
        """The outputs that are there, but not as the job left them."""
        gone = self.missing(folder)
        present = (output for output in self.outputs if output.path not in gone)
        return [o.path for o in present if checksum(folder / o.path) != o.checksum]

    def is_intact(self, folder: Path) -> bool:
        """Whether every output is in `folder` as the job left it."""
        return not self.missing(folder) and not self.damaged(folder)


def receipt_path(folder: Path, job: str) -> Path:
    """`job` is a rule with its model and shard, as in `steer/qwen/0003`."""
    return folder / RECEIPTS / f"{job}.json"


def write_receipt(path: Path, receipt: Receipt) -> None:
    """Write it whole or not at all."""
    write_record(path, asdict(receipt))


def read_receipt(path: Path) -> Receipt | None:
    """None if there is none, or if it is damaged: either way its job's outputs are unknown."""
    try:
        record = read_record(path)
        outputs = tuple(StoredOutput(**output) for output in record.pop("outputs"))
        seconds = record.pop("seconds", None)
        return Receipt(outputs=outputs, seconds=seconds and Seconds(**seconds), **record)
    except (FileNotFoundError, DamagedStoreError, KeyError, TypeError):
        return None


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """A phrase for each setting that differs, such as `seed was 0 and is 1`."""
    phrases = []
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            phrases += changed_settings(before, after, f"{prefix}{key}.")
        elif before != after:
            is_brief = len(f"{before!r}{after!r}") <= 60
            change = f"was {before!r} and is {after!r}" if is_brief else "changed"
            phrases.append(f"{prefix}{key} {change}")
    return phrases
