"""PEFT adapters as models. Nothing here imports torch.

An adapter and its base are handed round as one folder of links to their config and tokenizer.
It holds no weights, so code that overlooks the adapter fails rather than use the bare base.
"""

import atexit
import json
import shutil
import tempfile
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")  # as peft prefers them
# Each is tested to give, once merged, what it gave in peft.
MERGEABLE_KINDS = ("LORA", "ADALORA", "IA3", "LOHA", "LOKR", "OFT", "TRAINABLE_TOKENS", "VERA")

_REFUSED_OPTIONS = {
    "alora_invocation_tokens": "acts only after certain tokens",
    "arrow_config": "chooses among several adapters at each token",
    "layer_replication": "repeats layers of its base",
    "megatron_config": "names code to import",
}
# The others, such as PiSSA's, take something out of the base's weights.
_STARTS_THAT_KEEP_THE_BASE = (True, False, "gaussian", "eva", "orthogonal")
_PARTS = "parts.json"
_VOCABULARY = ("tokenizer.json", "*.model", "vocab.*", "merges.txt")
_TEMPLATE = ("chat_template.*",)
_TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


@dataclass(frozen=True)
class Adapted:
    """Where an adapter and its base are on this machine, and which base that is."""

    adapter: Path
    base: Path
    base_source: str
    base_commit: str | None

    def as_one_folder(self) -> Path:
        """It lasts as long as this process."""
        return _linked_folder(self, tuple(sorted(self._small_files().items())))

    def _small_files(self) -> dict[str, Path]:
        """The adapter's tokenizer replaces the base's, whose files could override parts of it."""
        tokenizer = (*_VOCABULARY, *_TOKENIZER_SETTINGS, *_TEMPLATE)
        files = _matching(self.base, "config.json", "generation_config.json")
        if not _matching(self.adapter, *_VOCABULARY):
            files |= _matching(self.base, *_VOCABULARY, *_TOKENIZER_SETTINGS)
        if not _matching(self.adapter, "tokenizer_config.json", *_TEMPLATE):
            files |= _matching(self.base, *_TEMPLATE)
        return files | _matching(self.adapter, "generation_config.json", *tokenizer)


def adapted_in(folder: Path) -> Adapted | None:
    """What `as_one_folder` made this folder of. None for an ordinary model."""
    if not (folder / "adapter" / _PARTS).is_file():
        return None
    parts = json.loads((folder / "adapter" / _PARTS).read_bytes())
    return Adapted(**parts | {name: Path(parts[name]) for name in ("adapter", "base")})


def is_adapter(folder: Path) -> bool:
    """Whether peft saved this folder."""
    return (folder / ADAPTER_CONFIG).is_file()


def adapter_settings(folder: Path) -> dict[str, Any]:
    """Its config, as it is stored."""
    try:
        return dict(json.loads((folder / ADAPTER_CONFIG).read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{folder / ADAPTER_CONFIG} is not an adapter's config.") from error


def base_of(folder: Path) -> tuple[str, str | None]:
    """The source and the revision of the model that the adapter was trained on."""
    settings = adapter_settings(folder)
    source = settings.get("base_model_name_or_path")
    if not source or not isinstance(source, str):
        raise UserError(f"Set base_model_name_or_path in {folder / ADAPTER_CONFIG}.")
    return source, settings.get("revision")


def check_kind(source: str, folder: Path) -> None:
    """Refuse an adapter that is more than a change to a language model's weights."""
    settings, refused = adapter_settings(folder), f"The adapter {source} is not supported"
    if (kind := settings.get("peft_type")) not in MERGEABLE_KINDS:
        raise UserError(f"{refused}: it is {kind}, and only {', '.join(MERGEABLE_KINDS)} are.")
    if (task := settings.get("task_type")) not in (None, "CAUSAL_LM"):
        raise UserError(f"{refused}: it was trained for {task}, and not for CAUSAL_LM.")
    for option, reason in _REFUSED_OPTIONS.items():
        if settings.get(option):
            raise UserError(f"{refused}: with {option}, it {reason}.")
    if (start := settings.get("init_lora_weights", True)) not in _STARTS_THAT_KEEP_THE_BASE:
        raise UserError(
            f"{refused}: init_lora_weights is {start}, so it was trained on other weights than its "
            "base's. Save it with peft's `path_initial_model_for_weight_conversion`, or merge it."
        )


def _matching(folder: Path, *patterns: str) -> dict[str, Path]:
    return {file.name: file.absolute() for pattern in patterns for file in folder.glob(pattern)}


@cache
def _linked_folder(adapted: Adapted, files: tuple[tuple[str, Path], ...]) -> Path:
    scratch = Path(tempfile.mkdtemp(prefix="tokengeo-adapter-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    folder = scratch / adapted.adapter.resolve().name  # so that messages name it
    (folder / "adapter").mkdir(parents=True)
    for name, file in files:
        (folder / name).symlink_to(file)
    parts = json.dumps(asdict(adapted), default=lambda path: str(path.absolute()))
    (folder / "adapter" / _PARTS).write_text(parts)
    return folder
