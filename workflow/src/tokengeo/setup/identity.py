"""What makes a model the same model, wherever its files are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models.adapters import ADAPTER_WEIGHTS, adapted_in, base_of, is_adapter
from tokengeo.models.sources import TINY_PREFIX
from tokengeo.store.checksums import digest_of, files_checksum
from tokengeo.store.contents import IDENTITY_KEY
from tokengeo.store.files import read_record
from tokengeo.store.outputs import Record

TINY_VERSION = 1  # raise it when `build_tiny` writes other weights or another tokenizer
# What loading a model reads. A trainer's logs and its optimizer's state do not count.
MODEL_FILES = (
    *("*config*.json", "modules.json", "params.json"),
    *("*.safetensors", "pytorch_model*.bin", "*.index.json"),
    *(
        "*tokenizer*",
        "*vocab*",
        "*merges*",
        "*tokens*.json",
        "tekken.json",
        "*.model",
        "*.tiktoken",
    ),
    *("chat_template*", "*.jinja"),
)


@dataclass(frozen=True)
class ModelSource:
    """What a config says of a model's files."""

    source: str
    revision: str | None
    contents: str | None  # the checksum of a local folder, or the version of a tiny model

    @classmethod
    def of(cls, source: str, revision: str | None, *, subfolders: bool = False) -> "ModelSource":
        """Without `subfolders`, checkpoints that a trainer saves inside do not count."""
        if source.startswith(TINY_PREFIX):
            return cls(source, revision, f"{source} version {TINY_VERSION}")
        folder = Path(source).expanduser()
        return cls(
            source, revision, _folder_checksum(folder, subfolders) if folder.is_dir() else None
        )

    def record(self, commit: str | None, folder: Path | None = None) -> dict[str, Any]:
        """What to store of it, given the commit and, if it may be an adapter, the folder it got."""
        origin = {"source": self.source, "revision": commit, "contents": self.contents}
        identity = self.contents or commit
        if adapted := folder and adapted_in(folder):
            base = ModelSource.of(adapted.base_source, None).record(adapted.base_commit)
            return {**origin, "base": base, IDENTITY_KEY: digest_of([identity, base[IDENTITY_KEY]])}
        return {**origin, IDENTITY_KEY: identity}


@dataclass(frozen=True)
class ModelRecord(Record):
    """What `ModelSource.record` stores."""

    subfolders: bool = False

    def check_source(self, file: Path) -> None:
        record = read_record(file)
        folder = Path(record["source"]).expanduser()
        if folder.is_dir() and _folder_checksum(folder, self.subfolders) != record["contents"]:
            raise UserError(
                f"The model in {folder}{', or its base,' if 'base' in record else ''} has changed "
                "since this run started, so this job's result is not kept. Name a folder that "
                "nothing writes to, or run the workflow again."
            )


def _folder_checksum(folder: Path, subfolders: bool) -> str:
    """That of an adapter covers its base, if that is a folder too."""
    if not is_adapter(folder):
        return _checksum(folder, MODEL_FILES, subfolders)
    base = Path(base_of(folder)[0]).expanduser()
    of_base = _checksum(base, MODEL_FILES, False) if base.is_dir() else None
    return digest_of([_checksum(folder, (*MODEL_FILES, *ADAPTER_WEIGHTS), False), of_base])


def _checksum(folder: Path, patterns: tuple[str, ...], subfolders: bool) -> str:
    paths = (path.relative_to(folder) for path in folder.glob("**/*" if subfolders else "*"))
    shown = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    files = (folder / path for path in shown if any(map(path.match, patterns)))
    return files_checksum(folder, filter(Path.is_file, files))
