"""Which files hold a model's weights, and whether they are all there and whole."""

import json
import zipfile
from pathlib import Path

from safetensors import SafetensorError, safe_open

from tokengeo.errors import UserError
from tokengeo.models.adapters import ADAPTER_WEIGHTS, is_adapter

# In the order in which transformers prefers them. An index names the shard of each weight.
WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_MODULES_WITH_WEIGHTS = ("Transformer", "Dense", "LayerNorm")
_PICKLE_START = b"\x80"  # of a file from before PyTorch 1.6, whose length nothing states


def check_weights(model: Path) -> None:
    """Refuse a model whose download or copy was cut short. Only the files' headers are read."""
    for folder in folders_with_weights(model):
        names = ADAPTER_WEIGHTS if is_adapter(folder) else WEIGHT_FILES
        first = next((folder / name for name in names if (folder / name).is_file()), None)
        if first is None:
            raise UserError(f"{folder} has no weights ({', '.join(names)}).")
        if first.suffix != ".json":
            check_weight_file(first)
            continue
        shards = sorted(set(read_index(first).values()))
        if missing := [shard for shard in shards if not (folder / shard).is_file()]:
            raise UserError(
                f"{folder} lacks {len(missing)} of the {len(shards)} weight files in its index, "
                f"such as {missing[0]}."
            )
        for shard in shards:
            check_weight_file(folder / shard)


def folders_with_weights(model: Path) -> list[Path]:
    """A sentence model may keep further layers in subfolders."""
    listing = model / "modules.json"
    try:
        modules = json.loads(listing.read_bytes()) if listing.is_file() else []
        paths = [each["path"] for each in modules if each["type"].endswith(_MODULES_WITH_WEIGHTS)]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{listing} is not a list of modules.") from error
    return sorted({model, *(model / path for path in paths)})


def read_index(file: Path) -> dict[str, str]:
    """The file of each weight."""
    try:
        return dict(json.loads(file.read_bytes())["weight_map"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{file} is not an index of weights.") from error


def check_weight_file(file: Path) -> None:
    """The file must be as long as it says."""
    damaged = f"The weights in {file} are damaged"
    try:
        if file.suffix == ".safetensors":
            with safe_open(file, framework="numpy"):
                pass
        else:
            with file.open("rb") as stream:
                if stream.read(1) != _PICKLE_START and not zipfile.is_zipfile(stream):
                    raise UserError(f"{damaged}: it is cut short, or is no PyTorch file.")
    except SafetensorError as error:
        raise UserError(f"{damaged}: {error}.") from error
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error}.") from error
