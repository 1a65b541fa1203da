"""Give vLLM an adapter as a merged model. Its own support for adapters covers only plain LoRA."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokengeo.models.adapters import adapted_in
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.saving import save_model


@contextmanager
def with_whole_weights(folder: Path, dtype: str) -> Iterator[Path]:
    """The folder itself, or for an adapter a temporary one. The GPUs are left alone."""
    if not adapted_in(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="tokengeo-merged-") as copy:
        save_model(load_pretrained(folder, dtype, "cpu"), Path(copy))
        gc.collect()  # before the engine needs the memory
        yield Path(copy)
