"""The declaration of a study."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from tokengeo.forks.swap_table import SwapColumns
from tokengeo.pipeline.estimates import PlannedModel
from tokengeo.pipeline.stage import AnyStage, Stage
from tokengeo.report.sections import Sections
from tokengeo.store.outputs import Record


@dataclass(frozen=True, kw_only=True)
class Study:
    """All that a study adds to the workflow."""

    stages: Sequence[AnyStage]
    sections: Sections  # its parts of the page
    # Given the config, its lines of `tokengeo plan` for one model, by heading.
    plan: Callable[[Any, PlannedModel], Mapping[str, str]]
    # Given the config, a line for each of its claims that the config is too small for.
    shortfalls: Callable[[Any], Sequence[str]] | None = None
    swaps: SwapColumns | None = None  # for `Run.swaps`, if the study has a swap search
    verdicts: Record  # where a model's are


def stages_in(package: ModuleType) -> list[AnyStage]:
    """Every stage that a module of the package declares."""
    names = (found.name for found in pkgutil.iter_modules(package.__path__))
    modules = (importlib.import_module(f"{package.__name__}.{name}") for name in names)
    return [each for module in modules for each in vars(module).values() if isinstance(each, Stage)]
