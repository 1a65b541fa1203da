"""`tokengeo compare`: the settings that differ between runs, their verdicts and their answers."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from tokengeo.cli.compare_questions import compare_questions
from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.migration.configs import upgraded_config
from tokengeo.notebook.runs import Run
from tokengeo.store.manifest import RUN_MANIFEST, read_manifest
from tokengeo.store.receipts import same_settings
from tokengeo.studies.registry import STAGES, Config

ABSENT = "-"


def compare_runs(folders: Sequence[Path]) -> str:
    """A run that has no verdicts to give is compared by its settings alone."""
    runs = [Run(folder) for folder in folders]
    labels = [run.config["run"] for run in runs]
    if len(set(labels)) < len(labels):
        labels = [str(folder) for folder in folders]
    questions = compare_questions(dict(zip(labels, runs, strict=True)))
    if len(runs) == 1:
        if not questions:
            raise UserError(
                "Name a second run: this one has no two models with answered questions."
            )
        return "\n\n".join(questions)
    claims, notes = {}, []
    for label, run in zip(labels, runs, strict=True):
        try:
            claims[label] = run.claims
        except UserError as error:
            notes.append(f"{label} has no verdicts to show. {error}")
    verdicts = [_verdicts(claims)] if claims else []
    return "\n\n".join([_settings(runs, labels), *verdicts, *questions, *notes])


def _settings(runs: Sequence[Run], labels: Sequence[str]) -> str:
    settings = [dict(_flatten(_with_defaults(run.config))) for run in runs]
    keys = dict.fromkeys(key for own in settings for key in own)
    rows = [[key, *(own.get(key, ABSENT) for own in settings)] for key in keys]
    if differing := [row for row in rows if len(set(row[1:])) > 1]:
        return str(tabulate(differing, ["setting", *labels], disable_numparse=True))
    return "\n".join(["The configs are the same.", *_edited_files(runs, labels)])


def _with_defaults(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A key that an earlier release lacked is no difference while it has its default."""
    unnamed = {key: value for key, value in config.items() if key != "run"}
    with suppress(UserError):
        return parse_config(upgraded_config(unnamed), Config).stored()
    return unnamed


def _flatten(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)


def _edited_files(runs: Sequence[Run], labels: Sequence[str]) -> Iterator[str]:
    """A template, a PGN file or a model may have changed under the same name."""
    if not all((run.folder / RUN_MANIFEST).is_file() for run in runs):
        return
    first, *others = (read_manifest(run.folder).jobs for run in runs)
    for label, jobs in zip(labels[1:], others, strict=True):
        shared = (name for name in jobs if name in first)
        differing = (n for n in shared if not same_settings(first[n].settings, jobs[n].settings))
        rules = dict.fromkeys(name.split("/")[0] for name in differing)
        if names := [rule for rule in rules if rule in STAGES and STAGES[rule].is_stored]:
            yield f"{labels[0]} and {label} used other files or programs in: {', '.join(names)}."


def _verdicts(claims: Mapping[str, pd.DataFrame]) -> str:
    """Each model has its own rows, unless the runs have none in common: then each has a column."""
    has_shared_model = bool(set.intersection(*(set(table["model"]) for table in claims.values())))
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    wording, columns = {}, []
    for label, table in claims.items():
        for record in table.to_dict("records"):
            model = record["model"]
            column, row_model = (label, model) if has_shared_model else (f"{label}: {model}", "")
            value = "" if pd.isna(record["value"]) else f"{record['value']:.4g}, "
            cells[row_model, record["id"]][column] = value + record["outcome"]
            wording[record["id"]] = record["claim"]
            columns.append(column)
    columns = list(dict.fromkeys(columns))
    rows = [
        [f"{model} {claim}".strip(), *(row.get(c, ABSENT) for c in columns), wording[claim]]
        for (model, claim), row in cells.items()
    ]
    return str(tabulate(rows, ["claim", *columns, ""], disable_numparse=True))
