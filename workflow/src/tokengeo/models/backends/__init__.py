"""What generates completions. The backend `NAME` of a config is the module `NAME_backend`.

Such a module has a context manager `open_backend(folder, dtype, limits, context, runtime)`
that yields a `protocol.Backend`.
"""

import importlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from tokengeo.config.private import deciding_results
from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import CoreConfig
from tokengeo.models.backends.protocol import Backend, Limits


def backend_options(config: CoreConfig, name: str) -> dict[str, Any]:
    """The backend's settings that decide its results. A job's `Runtime` has all of them."""
    return deciding_results(config.vllm.model_dump()) if name == "vllm" else {}


def open_backend(
    name: str,
    folder: Path,
    dtype: str,
    limits: Limits,
    context: int,
    runtime: Runtime,
) -> AbstractContextManager[Backend]:
    """Load the model in `folder`. `context` is the longest sequence that it will be given."""
    module = importlib.import_module(f"{__name__}.{name}_backend")
    opened: AbstractContextManager[Backend] = module.open_backend(
        folder, dtype, limits, context, runtime
    )
    return opened
