"""What made each output. A job leaves a receipt in the run's folder, under `fingerprints/`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tokengeo.store.checksums import checksum
from tokengeo.store.contents import contents_digest
from tokengeo.store.files import read_record, write_record
from tokengeo.store.outputs import is_there

RECEIPTS = "fingerprints"
# In place of the version of a program that is yet to be fetched. It agrees with any version.
NOT_INSTALLED = "not installed"


@dataclass(frozen=True)
class StoredOutput:
    """One output as its job left it."""

    path: str  # within the run's folder
    checksum: str  # of its bytes, which shows damage
    contents: str  # of its values, by which later jobs know it

    @classmethod
    def of(cls, path: str, file: Path) -> "StoredOutput":
        """Read the output `path` from `file`."""
        return cls(path, checksum(file), contents_digest(file))

    def is_intact_at(self, file: Path) -> bool:
        """Whether `file` is this output, byte for byte."""
        return is_there(file) and checksum(file) == self.checksum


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
    settings: dict[str, Any]
    inputs: dict[str, str]  # the contents of each, by its path
    outputs: tuple[StoredOutput, ...]
    seconds: Seconds | None = None
    invocation: str = ""  # the call of Snakemake that wrote it; none in format 2
    waited_for: tuple[str, ...] = ()  # the files that its rule listed besides its inputs


_RECEIPT = TypeAdapter(Receipt)


def receipt_path(folder: Path, job: str) -> Path:
    """`job` is a rule with its model and shard, as in `steer/qwen/0003`."""
    return folder / RECEIPTS / f"{job}.json"


def write_receipt(path: Path, receipt: Receipt) -> None:
    """Write it whole or not at all."""
    write_record(path, asdict(receipt))


def read_receipt(path: Path) -> Receipt | None:
    """None if it is absent, damaged or of a later format: its job's outputs are then unknown."""
    try:
        return _RECEIPT.validate_python(read_record(path))
    except (OSError, ValueError):
        return None


def all_receipts(folder: Path) -> dict[str, Receipt]:
    """Those of a run, by job."""
    files = sorted((folder / RECEIPTS).rglob("[!.]*.json"))
    jobs = (file.relative_to(folder / RECEIPTS).as_posix().removesuffix(".json") for file in files)
    return {job: receipt for job in jobs if (receipt := read_receipt(receipt_path(folder, job)))}


def same_settings(settings: Mapping[str, Any], others: Mapping[str, Any]) -> bool:
    """Whether two jobs' settings agree."""
    return settings.keys() == others.keys() and all(
        value == others[key] or NOT_INSTALLED in (value, others[key])
        for key, value in settings.items()
    )
