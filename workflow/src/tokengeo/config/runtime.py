"""How a job runs, as against what it computes. No change here reruns anything."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tokengeo.config.schema import CoreConfig, Model, Resources, Vllm
from tokengeo.paths import VLLM_ENVIRONMENT


@dataclass(frozen=True)
class Server:
    """A running server, and the limits on its use."""

    url: str
    name: str  # of the model
    requests: int
    timeout: float
    identity: Mapping[str, Any] | None = None  # what it said of the model, and must still say

    @classmethod
    def of(cls, model: Model, limits: Resources) -> "Server | None":
        """None for a model with another backend."""
        if not model.url:
            return None
        name = model.served_name or model.source
        return cls(model.url, name, limits.server_requests, limits.server_timeout)


@dataclass(frozen=True)
class Runtime:
    """The hardware of a job's model, and the limits on its use."""

    device: str = "auto"
    gpus: int = 0
    batch_size: int = 192
    cache_gb: float | None = None
    vllm_python: str = ""
    vllm: Vllm = field(default_factory=Vllm)
    server: Server | None = None

    @classmethod
    def from_config(cls, config: CoreConfig, model: str) -> "Runtime":
        """For the jobs of `model`."""
        entry = config.models[model]
        return cls(
            device=entry.device,
            gpus=0 if entry.device in ("cpu", "mps") else entry.gpus,
            batch_size=config.resources.batch_size,
            cache_gb=config.resources.cache_gb,
            vllm_python=os.path.expanduser(config.vllm.python or VLLM_ENVIRONMENT / "bin/python"),
            vllm=config.vllm,
            server=Server.of(entry, config.resources),
        )
