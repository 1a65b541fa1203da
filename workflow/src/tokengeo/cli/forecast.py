"""What the next call of the workflow would do with a run."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tokengeo.cli.folders import working_folder
from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.migration.configs import upgraded_config
from tokengeo.migration.format_2 import receipts_of, store_of
from tokengeo.migration.inventories import check_can_continue
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.inventory import FingerprintedInventory, Inventory
from tokengeo.pipeline.survey import Status, survey
from tokengeo.report.report_page import PAGE
from tokengeo.rules.written import written_rules
from tokengeo.studies.registry import Config


@dataclass(frozen=True)
class Forecast:
    """The status of every job of a config, as the rules will tell it to Snakemake."""

    graph: Graph
    statuses: Mapping[PlannedJob, Status]

    def needed_jobs(self) -> set[PlannedJob]:
        """Those that the default target rests on."""
        return self.graph.behind_outputs([PAGE])


def forecast(folder: Path, config: Config) -> Forecast:
    """Raises `UserError` if a file that the config names cannot be read."""
    absolute = Path(os.path.abspath(folder))
    check_can_continue(folder)
    graph = Graph(written_rules(), config.model_copy(update={"run": absolute.name}))
    with contextlib.chdir(working_folder(folder)):
        try:
            return Forecast(graph, survey(graph, store_of(absolute), receipts_of(absolute)))
        except OSError as error:
            raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error


def stored_forecast(inventory: Inventory) -> Forecast:
    """With the run's own config. Raises `UserError` if its files are not on this machine."""
    check_can_continue(inventory.folder)
    assert isinstance(inventory, FingerprintedInventory)
    found = forecast(inventory.folder, parse_config(upgraded_config(inventory.config), Config))
    for name, job in inventory.manifest.jobs.items():
        if own := [path for path in job.inputs if path not in inventory.makers]:
            raise UserError(f"A rule of your own reads {own[0]}, so ask your workflow's dry run.")
        # A model's folder that is not here would be taken for an id on Hugging Face.
        today = found.statuses[found.graph[name]].recipe.settings if name in found.graph else {}
        if job.settings.get("contents") and today.get("contents", "") is None:
            raise UserError(f"There is no folder {job.settings['source']}.")
    return found
