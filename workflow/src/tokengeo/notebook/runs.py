"""A run as data frames and xarray data sets."""

import json
import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.forks.swap_table import SwapColumns, swap_table
from tokengeo.migration.fixed_sampling import with_fixed_sampling
from tokengeo.migration.inventories import inventory_of
from tokengeo.migration.verdicts import with_outcome
from tokengeo.notebook.catalog import Entry, catalog
from tokengeo.notebook.swap_display import Swaps
from tokengeo.pipeline.inventory import Inventory, NotMadeError
from tokengeo.store.files import VERSION_KEY, DamagedStoreError, check_version
from tokengeo.store.outputs import Output
from tokengeo.store.tables import read_table, read_tables

if TYPE_CHECKING:
    import xarray as xr

    from tokengeo.notebook.answer_curve import AnswerCurve

CLAIMS = "claims.json"
TABLE, STORE = ".parquet", ".zarr"


class Run:
    """Names are paths without their suffix, below the run's folder or a model's.

    An output is served only if it is whole and was made with the settings in `config`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._inventory = inventory_of(folder)
        name = os.path.basename(os.path.abspath(folder))
        self.config: dict[str, Any] = {**self._inventory.config, "run": name}
        self.models = list(self.config["models"])

    def __repr__(self) -> str:
        studies = (
            f"{name} ({', '.join(self.config['models'][name]['studies'])})" for name in self.models
        )
        return f"Run {self.config['run']} in {self.folder}: {'; '.join(studies)}"

    def _repr_html_(self) -> str:
        """Its models, the outcomes if it has any yet, and the names that can be asked for."""
        parts = [f"<p><b>{escape(repr(self))}</b></p>"]
        try:
            outcomes = self.claims.pivot(index=["id", "claim"], columns="model", values="outcome")
            order = self.claims.set_index(["id", "claim"]).index.unique()
            parts.append(outcomes.loc[order].to_html(na_rep=""))
        except UserError as error:
            parts.append(f"<p>{escape(str(error))}</p>")
        for model in (None, *self.models):
            names = ", ".join(name for name in self.names(model) if not name[-4:].isdigit())
            heading = escape(f"Tables and arrays of {model or 'the run'}")
            parts.append(
                f"<details><summary>{heading}</summary>{escape(names or 'None yet.')}</details>"
            )
        return "".join(parts)

    @property
    def claims(self) -> pd.DataFrame:
        """One row for each claim and model."""
        if CLAIMS not in self._inventory.makers:
            raise NotMadeError(f"The config of {self.folder} calls for no {CLAIMS}.")
        (path,) = self._inventory.checked([CLAIMS])
        try:
            records = json.loads(path.read_bytes())
        except ValueError as error:
            raise DamagedStoreError(path, error) from error
        for record in records:
            check_version(path, record.pop(VERSION_KEY, None))
        return pd.DataFrame(map(with_outcome, records))

    def names(self, model: str | None = None) -> list[str]:
        """The tables and arrays that are finished and belong with the rest."""
        return sorted({*self._finished(model, TABLE), *self._finished(model, STORE)})

    def table(self, name: str, model: str | None = None) -> pd.DataFrame:
        """The shards of a table, such as `completions/swaps`, come as one."""
        return read_tables(self._inventory.checked(self._find(name, model, TABLE).paths))

    def arrays(self, name: str, model: str | None = None) -> "xr.Dataset":
        """Shards, such as those of `activations/branch`, come as one. Values are read when used."""
        from tokengeo.notebook.datasets import open_shards, open_store  # xarray is slow to import

        entry = self._find(name, model, STORE)
        paths = self._inventory.checked(entry.paths)
        return open_shards(paths) if entry.joins_shards else open_store(paths[0])

    def swaps(self, model: str, study: str | None = None) -> pd.DataFrame:
        """One row for each swap. An unfinished run lacks the columns of the stages to come.

        A model in both `chess` and `questions` gives the former's, unless `study` names the latter.
        """
        self._check_model(model)
        searches = swap_searches(self.config["models"][model]["studies"])
        if not searches:
            raise UserError(f"{model} is in no study that swaps tokens.")
        if study is not None and study not in searches:
            raise UserError(f"{model} has no swaps of {study}, only of {' and '.join(searches)}.")
        declared = searches[study or next(iter(searches))]
        files = _ModelFiles(self._inventory, model)
        return Swaps(swap_table(with_fixed_sampling(declared), files))

    def curve(self, model: str, question: int) -> "AnswerCurve":
        """One question's answer curve, as `tokengeo.notebook.curve` gives it."""
        from tokengeo.notebook.answer_curve import AnswerCurve

        self._check_model(model)
        files = _ModelFiles(self._inventory, model)
        return AnswerCurve.of(question, lambda declared: _of_question(files(declared), question))

    def _check_model(self, model: str | None) -> None:
        if model is not None and model not in self.models:
            raise UserError(f"The run has no model {model}. It has: {', '.join(self.models)}.")

    def _catalog(self, model: str | None, suffix: str) -> dict[str, Entry]:
        self._check_model(model)
        return catalog(self._inventory.makers, model, suffix)

    def _finished(self, model: str | None, suffix: str) -> list[str]:
        entries = self._catalog(model, suffix)
        paths = {path for entry in entries.values() for path in entry.paths}
        faults = self._inventory.faults(paths, checksums=False)
        return [name for name, entry in entries.items() if faults.keys().isdisjoint(entry.paths)]

    def _find(self, name: str, model: str | None, suffix: str) -> Entry:
        if entry := self._catalog(model, suffix).get(name):
            return entry
        whose = model or f"The run itself (its models are {', '.join(self.models)})"
        others = [other for other in self._finished(model, suffix) if not other[-4:].isdigit()]
        raise UserError(f"{whose} has no {name}. It has: {', '.join(sorted(others)) or 'none'}.")


def _of_question(paths: Sequence[Path], question: int) -> pd.DataFrame:
    if not paths:
        raise NotMadeError("The run's config calls for no answer curves of this model.")
    shards = map(read_table, paths)
    return pd.concat([shard[shard["question"] == question] for shard in shards], ignore_index=True)


def swap_searches(studies: Sequence[str]) -> dict[str, SwapColumns]:
    """Those of these studies that swap tokens, by name."""
    from tokengeo.studies.registry import STUDIES

    searches = (study.swaps for study in STUDIES if study.swaps)
    return {search.study: search for search in searches if search.study in studies}


class _ModelFiles:
    """Finds one model's outputs by their declarations."""

    def __init__(self, inventory: Inventory, model: str) -> None:
        self._inventory, self._model = inventory, model

    def __call__(self, declared: Output) -> Sequence[Path]:
        parts = declared.path.replace("{model}", self._model).split("{shard}")
        pattern = re.compile(r"\d+".join(map(re.escape, parts)))
        return self._inventory.checked(filter(pattern.fullmatch, self._inventory.makers))


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Open a run, finished or not, wherever its folder is."""
    return Run(Path(folder).expanduser())
