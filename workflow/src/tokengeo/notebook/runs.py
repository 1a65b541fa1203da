"""A finished run as data frames and xarray data sets."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from tokengeo.config.schema import Config
from tokengeo.errors import UserError
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import VERSION_KEY, check_version, read_record
from tokengeo.store.tables import read_tables

_SHARD = re.compile(r"(.+)/\d{4}(?:\.(\w+))?")


class Run:
    """Names are paths without their suffix, below the run's folder or a model's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config: dict[str, Any] = read_record(folder / "provenance.json")["config"]
        self.models = list(self.config["models"])

    @property
    def claims(self) -> pd.DataFrame:
        records = json.loads((self.folder / "claims.json").read_bytes())
        for record in records:
            check_version(self.folder / "claims.json", record.pop(VERSION_KEY, None))
        return pd.DataFrame(records)

    def names(self, model: str | None = None) -> list[str]:
        return sorted([*self._tables(model), *self._stores(model)])

    def table(self, name: str, model: str | None = None) -> pd.DataFrame:
        """The shards of a table, such as `completions/swaps`, come as one."""
        return read_tables(self._find(self._tables(model), name, model))

    def arrays(self, name: str, model: str | None = None) -> xr.Dataset:
        """Values are read when they are used."""
        (path,) = self._find(self._stores(model), name, model)
        Arrays(path)  # xarray would read a missing chunk as NaN
        dataset: xr.Dataset = xr.open_zarr(path, consolidated=False, chunks=None)
        del dataset.attrs["files"]
        return dataset

    def _find(self, known: dict[str, list[Path]], name: str, model: str | None) -> list[Path]:
        if name not in known:
            whose = model or f"The run itself (its models are {', '.join(self.models)})"
            raise UserError(f"{whose} has no {name}. It has: {', '.join(known) or 'none'}.")
        return known[name]

    def _files(self, model: str | None, suffix: str) -> dict[str, Path]:
        if model is not None and model not in self.models:
            raise UserError(f"The run has no model {model}. It has: {', '.join(self.models)}.")
        base = self.folder / "models" / model if model else self.folder
        paths = {p.relative_to(base).as_posix(): p for p in sorted(base.rglob(f"[!.]*{suffix}"))}
        return {
            name.removesuffix(suffix): p
            for name, p in paths.items()
            if not name.startswith("models/")
        }

    def _stores(self, model: str | None) -> dict[str, list[Path]]:
        return {name: [path] for name, path in self._files(model, ".zarr").items()}

    def _tables(self, model: str | None) -> dict[str, list[Path]]:
        # Shards are counted from the config: a missing one is an error, and a leftover is ignored.
        config = Config.model_validate(self.config)
        branch = len(config.branching.shards())
        counts = {
            "spelling/prompts": config.spelling.shards,
            "steering": min(branch, config.claims.steering_shards),
        }
        tables: dict[str, list[Path]] = defaultdict(list)
        for name, path in self._files(model, ".parquet").items():
            shard = _SHARD.fullmatch(name)
            if shard and shard[1] != "games/skipped":
                numbers = range(counts.get(shard[1], branch))
                whole = "/".join(filter(None, shard.groups()))
                tables[whole] = [path.with_name(f"{i:04d}{path.name[4:]}") for i in numbers]
            else:
                tables[name] = [path]
        return tables


def open_run(folder: str | os.PathLike[str]) -> Run:
    path = Path(folder).expanduser()
    if not (path / "provenance.json").is_file():
        raise UserError(f"{path} is not a finished run: it has no provenance.json.")
    return Run(path)
