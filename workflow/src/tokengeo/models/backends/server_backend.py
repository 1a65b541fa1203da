"""The swap search on a running server, which takes the place of vLLM's engine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokengeo.config.runtime import Runtime
from tokengeo.models.backends.protocol import Limits
from tokengeo.models.backends.server_check import check_requests
from tokengeo.models.backends.server_client import connect
from tokengeo.models.backends.server_model import ServedModel
from tokengeo.models.backends.vllm_backend import VllmBackend
from tokengeo.models.backends.vllm_queue import Capacity


class ServerBackend(VllmBackend):
    """The size of a server's cache is not known, so only the number of rows is limited."""

    def __init__(self, model: ServedModel, limits: Limits) -> None:
        capacity = Capacity(sys.maxsize, block_tokens=0, rows=model.client.server.requests)
        facts = {"backend": "server", "server": dict(model.identity)}
        super().__init__(model.exchange, limits, facts, capacity)

    def facts(self) -> dict[str, Any]:
        """What the server says of its model, and how many prompt tokens it was sent."""
        return {name: fact for name, fact in super().facts().items() if name != "cache_tokens"}


@contextmanager
def open_backend(
    folder: Path,
    dtype: str,
    limits: Limits,
    context: int,
    runtime: Runtime,
) -> Iterator[ServerBackend]:
    """Connect to `runtime.server`. The block fails if the server's model changes within it."""
    assert runtime.server
    with connect(runtime.server) as client:
        model = ServedModel(client)
        check_requests(model, context)  # it may have been started anew, with other flags
        yield ServerBackend(model, limits)
        model.require_unchanged()
