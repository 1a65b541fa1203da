"""Before the first job, see that whatever will load a quantised model has the library for it."""

from collections.abc import Iterable

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import CoreConfig
from tokengeo.errors import UserError
from tokengeo.models.adapters import adapted_in
from tokengeo.models.sources import REFERENCE_PREFIX, TINY_PREFIX
from tokengeo.setup.fetched import preview_model


def check_libraries(config: CoreConfig, loads: Iterable[tuple[str, bool]]) -> None:
    """`loads` has the model of each job that loads one, and whether it does so in its backend."""
    for name, uses_backend in sorted(set(loads)):
        model = config.models[name]
        loader = model.backend if uses_backend else "transformers"
        if loader != "server" and not model.source.startswith((TINY_PREFIX, REFERENCE_PREFIX)):
            try:
                _check(config, name, loader)
            except UserError as error:
                raise UserError(f"models.{name}: {error}") from error


def _check(config: CoreConfig, name: str, loader: str) -> None:
    from tokengeo.models.description import read_config
    from tokengeo.models.quantisation import check_transformers_can_load, check_vllm_can_load

    folder = preview_model(config, name).folder
    if loader == "vllm" and not adapted_in(folder):  # transformers merges an adapter for it
        check_vllm_can_load(read_config(folder), Runtime.from_config(config, name).vllm_python)
    else:
        check_transformers_can_load(read_config(folder))
