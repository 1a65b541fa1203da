"""Find the files of a model that a run names. The run itself holds no path to them."""

import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokengeo.config.schema import CoreConfig, Size
from tokengeo.errors import UserError
from tokengeo.models.adapters import ADAPTER_CONFIG, Adapted, adapted_in
from tokengeo.models.sources import REFERENCE_PREFIX, obtain
from tokengeo.pipeline.resources import size_in
from tokengeo.pipeline.stage import Wildcards
from tokengeo.setup.outputs import TRAINED_MODEL
from tokengeo.store.files import read_record

if TYPE_CHECKING:
    from tokengeo.models.description import Description


@dataclass(frozen=True)
class FetchedModel:
    """A model's folder on this machine, and its sizes."""

    folder: Path
    description: "Description"

    @classmethod
    def described(cls, folder: Path, *, is_served: bool) -> "FetchedModel":
        """Refuses a model that cannot be run here, unless a server runs it."""
        from tokengeo.models.description import describe
        from tokengeo.models.foreign import describe_any

        return cls(folder, describe_any(folder) if is_served else describe(folder))


def model_folder(record_path: Path) -> Path:
    """The folder of the model in a stored record. Nothing is downloaded."""
    record = read_record(record_path)
    if record["source"].startswith(REFERENCE_PREFIX):
        return record_path.with_name(Path(TRAINED_MODEL.path).name)
    if base := record.get("base"):
        folders = _own_folder(record), _own_folder(base)
        return Adapted(*folders, base["source"], base["revision"]).as_one_folder()
    return _own_folder(record)


def _own_folder(record: dict[str, Any]) -> Path:
    from huggingface_hub import try_to_load_from_cache

    from tokengeo.models.hub import fetch

    source, commit, is_adapter = record["source"], record["revision"], "base" in record
    if commit is None:
        return (fetch if is_adapter else obtain)(source, None, weights=False)[0]
    name = ADAPTER_CONFIG if is_adapter else "config.json"
    config_file = try_to_load_from_cache(source, name, revision=commit)
    if not isinstance(config_file, str):
        raise UserError(
            f"This machine's Hugging Face cache does not have {source}. Keep HF_HOME on a shared "
            f"file system; if the files were deleted, `hf download {source} --revision {commit}` "
            "brings them back."
        )
    return Path(config_file).parent


def fetched_model(record_path: Path) -> FetchedModel:
    """The language model that `fetch_model` recorded."""
    from tokengeo.models.description import Description

    description = Description(**read_record(record_path)["description"])
    return FetchedModel(model_folder(record_path), description)


def preview_source(config: CoreConfig, model: str) -> str:
    """Where the model's config and tokenizer can be had before any job has run."""
    return str(config.stand_in(model) or config.models[model].source)


def preview_model(config: CoreConfig, model: str) -> FetchedModel:
    """A model without its weights, for checks before the first job. Refuses unsupported ones."""
    found = _preview(preview_source(config, model), config.models[model].revision)
    _say_once_if_slower(found.folder)
    return found


@cache
def _say_once_if_slower(folder: Path) -> None:
    from tokengeo.models.description import slower_path_notice

    if notice := slower_path_notice(folder):
        print(notice, file=sys.stderr)


def model_size(config: CoreConfig, model: str) -> Size:
    """As the config states it, or else from the model's own config."""
    entry = config.models[model]
    if entry.size:
        return entry.size
    preview = _preview_served if entry.url else _preview
    return size_in(asdict(preview(preview_source(config, model), entry.revision).description))


def check_model(config: CoreConfig, job: Wildcards) -> None:
    """A stage's `check`: the job's model must exist and be supported."""
    preview_model(config, job.model)


def preview_for_backend(config: CoreConfig, model: str) -> FetchedModel:
    """As `preview_model`, but a model that has a server need not be one that runs here."""
    if not config.models[model].url:
        return preview_model(config, model)
    return _preview_served(preview_source(config, model), config.models[model].revision)


@cache
def _preview_served(source: str, revision: str | None) -> FetchedModel:
    return FetchedModel.described(obtain(source, revision, weights=False)[0], is_served=True)


def check_layer(config: CoreConfig, job: Wildcards) -> None:
    """A stage's `check`: the job's model must also have the layer that the config gives it."""
    layer = config.models[job.model].layer or 1
    preview_model(config, job.model).description.check_layer(layer, "layer")


@cache
def _preview(source: str, revision: str | None) -> FetchedModel:
    from tokengeo.models.description import describe

    folder, _ = obtain(source, revision, weights=False)
    description = describe(folder)
    if adapted := adapted_in(folder):
        from tokengeo.models.merging import check_merge

        check_merge(adapted)
    return FetchedModel(folder, description)
