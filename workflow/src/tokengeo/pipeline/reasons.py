"""Why a job is due, in terms of what a user can change."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.fingerprint import Recipe
from tokengeo.pipeline.graph import PlannedJob
from tokengeo.pipeline.provenance import invocation_path
from tokengeo.store.files import read_record
from tokengeo.store.receipts import Receipt


@dataclass(frozen=True)
class Reason:
    """`label` names the file by which Snakemake is told."""

    label: str
    text: str


EDITED_FILE = Reason("named_file_changed", "a file or a program that the config names has changed")
OTHER_CODE = Reason("code_changed", "its code changed")
_Change = tuple[Reason, CoreConfig]  # of one key, and today's config without that change


def describe_change(key: str, before: object, after: object) -> str:
    """Such as `seed was 0 and is 1`."""
    is_brief = len(f"{before!r}{after!r}") <= 60
    return f"{key} was {before!r} and is {after!r}" if is_brief else f"{key} changed"


class SettingsReasons:
    """Finds the config key behind a change of settings, by undoing each changed key in turn."""

    def __init__(self, config: CoreConfig, folder: Path) -> None:
        self._config, self._folder = config, folder
        self._changes: dict[str, list[_Change] | None] = {}

    def find(self, job: PlannedJob, receipt: Receipt, recipe: Recipe) -> Reason:
        """For a job whose settings are not those of its receipt."""
        if job.stage.is_gate:
            return Reason("setup_changed", "what it checks, or the run's place, has changed")
        if receipt.invocation not in self._changes:
            self._changes[receipt.invocation] = self._changes_since(receipt.invocation)
        changes = self._changes[receipt.invocation]
        for reason, undone in changes or ():
            with suppress(ValueError, OSError, LookupError):  # the job or its file was not there
                if Recipe.of(job.stage, undone, job.wildcards) != recipe:
                    return reason
        if receipt.code != recipe.code or _names(receipt.settings) != _names(recipe.settings):
            return OTHER_CODE
        return Reason("config_changed", "the config changed") if changes != [] else EDITED_FILE

    def _changes_since(self, invocation: str) -> list[_Change] | None:
        schema, today = type(self._config), {"run": self._config.run, **self._config.stored()}
        try:
            past = read_record(invocation_path(self._folder, invocation))["config"]
        except (OSError, ValueError, KeyError):
            return None
        changes = []
        for place, before, after in _differences(past, today):
            undone, key = copy.deepcopy(today), ".".join(place)
            reduce(getitem, place[:-1], undone)[place[-1]] = before
            reason = Reason(f"{key}_changed", describe_change(key, before, after))
            with suppress(ValueError):  # the key cannot change alone
                changes.append((reason, schema.model_validate(undone)))
        return changes


def _differences(
    past: Mapping[str, Any], today: Mapping[str, Any], place: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    for key in (key for key in today if key in past and past[key] != today[key]):
        before, after = past[key], today[key]
        are_sections = isinstance(before, Mapping) and isinstance(after, Mapping)
        if are_sections and (key == "models" or before.keys() == after.keys()):
            yield from _differences(before, after, (*place, key))
        else:
            yield (*place, key), before, after


def _names(settings: Any) -> Any:
    """The settings without their values."""
    return {k: _names(v) for k, v in settings.items()} if isinstance(settings, Mapping) else None
