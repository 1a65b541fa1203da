"""Read a model's embedding matrix from its weight files, and nothing else of them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import WeightRenaming, rename_source_key
from transformers.modeling_utils import load_state_dict

from tokengeo.errors import UserError
from tokengeo.models.adapters import adapted_in
from tokengeo.models.description import (
    find_class,
    first_line,
    read_config,
    without_weights,
)
from tokengeo.models.hub import explain_failure
from tokengeo.models.weight_files import WEIGHT_FILES, check_weight_file, read_index

_UNQUANTISED = (torch.float64, torch.float32, torch.bfloat16, torch.float16)


class EmbeddingMatrix:
    """That of the model in `folder`. Any causal language model will do, since none is run."""

    def __init__(self, folder: Path) -> None:
        self._adapted = adapted_in(folder)
        self._folder = self._adapted.base if self._adapted else folder
        self._skeleton = _skeleton(self._folder)
        self._module = self._skeleton.get_input_embeddings()
        self.rows: int = len(self._module.weight)
        if self._adapted:
            from tokengeo.models.merging import check_merge, embedding_rows

            check_merge(self._adapted)
            self.rows = embedding_rows(self._skeleton, self._adapted.adapter)

    def download(self, source: str, commit: str) -> None:
        """Fetch from the Hub the one weight file that holds the matrix."""
        unreachable: list[Exception] = []

        def fetch(name: str) -> bool:
            try:
                hf_hub_download(source, name, revision=commit)
            except RemoteEntryNotFoundError:
                return False
            except LocalEntryNotFoundError as error:  # offline: the cache may hold another format
                unreachable.append(error)
                return False
            except Exception as error:  # the Hub's errors share no base class
                raise UserError(explain_failure(source, commit, error)) from error
            return True

        try:
            self._find_file(fetch)
        except UserError:
            if unreachable:
                raise UserError(explain_failure(source, commit, unreachable[-1])) from None
            raise
        self.check_file()

    def check_file(self) -> None:
        """The file that holds the matrix must be there, and whole. The others may be absent."""
        check_weight_file(self._find_file(lambda name: (self._folder / name).is_file()))

    def read(self, tokens: Sequence[int], dtype: str) -> NDArray[np.float32]:
        """[token, dim]: what `CausalModel.embed` gives in this precision."""
        file = self._find_file(lambda name: (self._folder / name).is_file())
        try:
            matrix = self._read_weight(file)
        except (SafetensorError, UnpicklingError, EOFError, OSError, RuntimeError) as error:
            raise UserError(f"The weights in {file} are damaged: {first_line(error)}") from error
        if matrix.dtype not in _UNQUANTISED:
            raise UserError(f"The embeddings in {file} are quantised. Use the unquantised release.")
        if matrix.shape != self._module.weight.shape:
            raise UserError(f"The embeddings in {file} have another shape than the config says.")

        # The model's own module looks the rows up, since some scale them, as Gemma's does.
        self._module.weight = nn.Parameter(matrix.to(getattr(torch, dtype)), requires_grad=False)
        module = self._with_adapter(self._adapted.adapter) if self._adapted else self._module
        with torch.no_grad():
            vectors: Tensor = module(torch.tensor(tokens)).float()
        if not vectors.isfinite().all():
            advice = ", or overflow float16" if dtype == "float16" else ""
            raise UserError(f"The embeddings in {file} hold NaN or infinity{advice}.")
        return vectors.numpy()

    def _with_adapter(self, adapter: Path) -> Any:
        """It is merged as into the whole model, of which only this matrix has storage."""
        from tokengeo.models.merging import merge

        skeleton = _skeleton(self._folder)
        skeleton.get_input_embeddings().weight = nn.Parameter(
            self._module.weight.data, requires_grad=False
        )
        skeleton.tie_weights()
        return merge(skeleton, adapter).get_input_embeddings()

    def _find_file(self, is_there: Callable[[str], bool]) -> Path:
        name = next(filter(is_there, WEIGHT_FILES), None)
        if name is None:
            raise UserError(f"{self._folder} has no weights ({', '.join(WEIGHT_FILES)}).")
        if name.endswith(".json"):
            shards = read_index(self._folder / name)
            name = shards[self._stored_name(shards)]
            if not is_there(name):
                raise UserError(f"{self._folder} lacks {name}, which holds its embeddings.")
        return self._folder / name

    def _read_weight(self, file: Path) -> Tensor:
        if file.suffix == ".safetensors":
            with safe_open(file, framework="pt") as tensors:
                matrix: Tensor = tensors.get_tensor(self._stored_name(tensors.keys()))
                return matrix
        # This maps the file into memory, unless it predates PyTorch 1.6.
        weights = load_state_dict(file, weights_only=True)
        return weights[self._stored_name(weights)]

    def _stored_name(self, stored_names: Iterable[str]) -> str:
        """The matrix's name in the files, which transformers may change as it loads them."""
        skeleton = self._skeleton
        weights = skeleton.state_dict(keep_vars=True)
        conversions = get_model_conversion_mapping(skeleton)
        renamings = [each for each in conversions if isinstance(each, WeightRenaming)]
        stored_as: dict[str, str] = {}
        for stored in stored_names:
            name, _ = rename_source_key(stored, renamings, [], skeleton.base_model_prefix, weights)
            if name not in weights:
                name, _ = rename_source_key(stored, [], [], skeleton.base_model_prefix, weights)
            stored_as[name] = stored

        own = next(f"{n}.weight" for n, part in skeleton.named_modules() if part is self._module)
        # Of two tied matrices, a file may keep either.
        tied = [name for name, source in skeleton.all_tied_weights_keys.items() if source == own]
        for name in (own, *tied):
            if name in stored_as:
                return stored_as[name]
        raise UserError(f"The weights in {self._folder} lack {own}.")


def _skeleton(folder: Path) -> Any:
    """The model with no storage for its weights. Only the embedding's buffers have values."""
    config = read_config(folder)
    architecture = find_class(config)
    skeleton = without_weights(architecture, config, folder)
    embedding = skeleton.get_input_embeddings()
    for name, buffer in list(embedding.named_buffers()):
        setattr(embedding, name, torch.full_like(buffer, torch.nan, device="cpu"))
    skeleton.initialize_weights()  # as on loading, this fills the buffers that no file holds
    return skeleton
