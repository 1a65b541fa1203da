"""What a study hands to the explorer of swaps, whose templates are in `workflow/report/swaps`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokengeo.pipeline.job import Job
from tokengeo.report.sections import Contents, Json, records_by_model
from tokengeo.report.summaries import records
from tokengeo.store.outputs import Output, Record
from tokengeo.store.tables import read_table


@dataclass(frozen=True, kw_only=True)
class SwapContents(Contents):
    """What the page shows of a study that has a swap search."""

    # By model and swap. They are most of the explorer's data, so it unpacks them only when asked.
    diffs: Mapping[str, Sequence[object]]
    predictors: Mapping[str, Sequence[Json]]  # by model


def explorer_fields(job: Job, explorer: Record, predictors: Output) -> dict[str, Any]:
    """The explorer's fields of `SwapContents`, for the models that have something to show."""
    runs = records_by_model(job, explorer)
    runs = {model: run for model, run in runs.items() if run["swaps"] or run.get("curves")}
    tables = job.by_model(predictors)
    return {
        "explorer": runs,
        "diffs": {
            model: [swap.pop("diff") for swap in run["swaps"]] for model, run in runs.items()
        },
        "predictors": {model: records(read_table(tables[model])) for model in runs},
    }
