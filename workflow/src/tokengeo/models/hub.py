"""Get a model's files: from a local folder, the Hugging Face cache, or the Hub."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, list_repo_files, snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)

from tokengeo.errors import UserError
from tokengeo.models.adapters import ADAPTER_WEIGHTS, base_of, check_kind, is_adapter
from tokengeo.models.weight_files import WEIGHT_FILES, check_weights, folders_with_weights

SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model"]
# Mistral's repositories hold a second copy of everything, in a format that vLLM would prefer.
OTHER_FORMATS = [
    "consolidated*",
    "params.json",
    "tekken.json",
    "onnx/*",
    "openvino/*",
    "original/*",
]
WEIGHT_FORMATS = ["model*.safetensors", "pytorch_model*.bin"]


def fetch(source: str, revision: str | None, weights: bool) -> tuple[Path, str | None]:
    """The model's folder and, for a model from the Hub, its commit.

    With `weights`, they are all there and whole. An adapter's own always are.
    """
    local = Path(source).expanduser()
    if local.is_dir():
        folder, commit = local, None
    elif source.startswith(("/", ".", "~")):
        raise UserError(f"The model folder {source} does not exist.")
    else:
        try:
            folder = _download(source, revision, weights)
        except Exception as error:  # the Hub's errors share no base class
            raise UserError(explain_failure(source, revision, error)) from error
        commit = folder.name
    if is_adapter(folder):
        _check_adapter(source, folder, commit)
        weights = True
    elif not (folder / "config.json").is_file():
        raise UserError(f"{source} is not a transformers model: it has no config.json.")
    if weights and commit:
        _check_download(source, folder)
    elif weights:
        check_weights(folder)
    elif commit is None and not any(any(folder.glob(p)) for p in WEIGHT_FORMATS):
        raise UserError(f"{source} has no weights ({' or '.join(WEIGHT_FORMATS)}) in {folder}.")
    return folder, commit


def fetch_base(adapter: Path, weights: bool) -> tuple[Path, str | None]:
    """What `fetch` gives for the model that this adapter was trained on."""
    source, revision = base_of(adapter)
    try:
        folder, commit = fetch(source, revision, weights)
        if is_adapter(folder):
            raise UserError(f"{source} is itself an adapter. Merge that one first.")
    except UserError as error:
        raise UserError(f"The adapter in {adapter} needs its base model. {error}") from error
    return folder, commit


def _check_adapter(source: str, folder: Path, commit: str | None) -> None:
    check_kind(source, folder)
    base, _ = base_of(folder)
    if commit and (base.startswith(("/", ".", "~")) or Path(base).is_dir()):
        raise UserError(
            f"The adapter {source} names the folder {base} as its base. Download the adapter to "
            "a folder, and see that its base_model_name_or_path is right."
        )
    names = {file.name for file in folder.iterdir()}
    if commit and "config.json" in names and not constants.HF_HUB_OFFLINE:
        with suppress(Exception):  # no network, or any of the Hub's errors
            names.update(list_repo_files(source, revision=commit))
    if names.intersection(WEIGHT_FILES):
        raise UserError(
            f"{source} holds both an adapter and a whole model, which may or may not include it. "
            "Copy the files of the one that you mean to a folder of their own."
        )


def check_can_fetch(source: str, revision: str | None) -> None:
    """Download no weights, but refuse those that are incomplete and will stay so."""
    folder, commit = fetch(source, revision, weights=False)
    if is_adapter(folder):
        fetch_base(folder, weights=False)  # which refuses a chain of adapters
        check_can_fetch(*base_of(folder))
    elif commit is None:
        check_weights(folder)
    elif constants.HF_HUB_OFFLINE:
        # With no `revision`, a run stays at the commit that it first fetched.
        for snapshot in () if revision else folder.parent.iterdir():
            with suppress(UserError):
                return check_weights(snapshot)
        _check_download(source, folder)


def _download(source: str, revision: str | None, weights: bool) -> Path:
    def snapshot(revision: str | None, *patterns: str) -> Path:
        wanted = [*SMALL_FILES, *patterns]
        return Path(
            snapshot_download(
                source, revision=revision, allow_patterns=wanted, ignore_patterns=OTHER_FORMATS
            )
        )

    model = snapshot(revision)
    # An adapter is small, and cannot be checked without its weights.
    for folder in folders_with_weights(model) if weights or is_adapter(model) else ():
        for pattern in ADAPTER_WEIGHTS if is_adapter(folder) else WEIGHT_FORMATS:
            snapshot(model.name, str(folder.relative_to(model) / pattern))
            if any(folder.glob(pattern)):
                break
    return model


def _check_download(source: str, snapshot: Path) -> None:
    """With no network, the Hub's library may return whatever its cache holds."""
    try:
        check_weights(snapshot)
    except UserError as error:
        offline = " and without HF_HUB_OFFLINE" if constants.HF_HUB_OFFLINE else ""
        raise UserError(
            f"The download of {source} is incomplete. {error} Delete any damaged file, with the "
            f"one that it links to, and run again with a network{offline}."
        ) from error


def explain_failure(source: str, revision: str | None, error: BaseException) -> str:
    """One line on why a model could not be fetched, and what to do about it."""
    log_in = "log in with `hf auth login` (`./run hf auth login` in a checkout) or set HF_TOKEN"
    causes = [error, error.__cause__]
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return f"{source} is gated. Accept its terms at huggingface.co/{source}, then {log_in}."
    if any(isinstance(cause, RevisionNotFoundError) for cause in causes):
        return f"{source} has no revision {revision}."
    missing = f"The model {source} cannot be found: it is not a local folder"
    if isinstance(error, RepositoryNotFoundError | HFValidationError):
        return f"{missing} or a model on Hugging Face. If it is private, {log_in}."
    reason = str(error).strip().partition("\n")[0]
    return f"{missing}, and fetching it failed ({reason}). If it is private or gated, {log_in}."
