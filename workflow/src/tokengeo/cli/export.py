"""`tokengeo export`: a run's swaps, forks and verdicts, for a spreadsheet, a trainer or a paper."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from tokengeo.cli.latex import verdict_tables
from tokengeo.cli.preference_pairs import FORKS, preference_pairs, write_pairs
from tokengeo.cli.spreadsheet import write_csv
from tokengeo.errors import UserError
from tokengeo.notebook.runs import Run, swap_searches
from tokengeo.pipeline.inventory import NotMadeError

EXPORT = "export"  # the default folder, within the run's
_BEFORE_INTERVAL = ["model", "id", "claim", "measure", "source_says", "source_value", "value"]
_AFTER_INTERVAL = [
    "outcome",
    "reason",
    "pattern_appears",
    "beats_controls",
    "pattern_p",
    "adjusted_p",
]


def export_run(folder: Path, out: Path | None) -> None:
    """Write what the run has finished. An output that is wrong stops it before any file."""
    run, target = Run(folder), out.expanduser() if out else folder / EXPORT
    writers: dict[str, Callable[[Path], object]] = {}
    left_out: dict[str, NotMadeError] = {}
    for model in run.models:
        for place, study in enumerate(swap_searches(run.config["models"][model]["studies"])):
            name = f"{study}_swaps_{model}.csv" if place else f"swaps_{model}.csv"
            try:
                writers[name] = partial(write_csv, table=run.swaps(model, study))
            except NotMadeError as error:
                left_out[name] = error
        if FORKS in run.names(model):
            writers[f"forks_{model}.csv"] = partial(write_csv, table=run.table(FORKS, model))
            pairs = preference_pairs(run, model)
            writers[f"pairs_{model}.jsonl"] = partial(write_pairs, pairs=pairs)
    try:
        claims = run.claims
    except NotMadeError as error:
        left_out["verdicts.csv and verdicts.tex"] = error
    else:
        writers["verdicts.csv"] = partial(write_csv, table=_flat_verdicts(claims))
        writers["verdicts.tex"] = lambda path: path.write_text(verdict_tables(claims), "ascii")

    for name, reason in left_out.items():
        print(f"tokengeo: left out {name}: {reason}", file=sys.stderr)
    if not writers:
        raise UserError(f"{folder} has nothing to export yet.")
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, write in writers.items():
            write(target / name)
            print(target / name)
    except OSError as error:
        raise UserError(f"Cannot write in {target}: {error.strerror}. Try --out.") from error


def _flat_verdicts(claims: pd.DataFrame) -> pd.DataFrame:
    intervals = [found if isinstance(found, list) else [None, None] for found in claims["interval"]]
    bounds = pd.DataFrame(intervals, columns=["interval_low", "interval_high"], dtype=float)
    flags = claims["flags"].map(" ".join)
    return pd.concat([claims[_BEFORE_INTERVAL], bounds, claims[_AFTER_INTERVAL], flags], axis=1)
