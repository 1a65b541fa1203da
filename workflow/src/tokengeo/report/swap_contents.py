"""What a study hands to the explorer of swaps, whose templates are in `workflow/report/swaps`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.report.sections import Contents, Json
from tokengeo.report.summaries import records
from tokengeo.store.outputs import Output
from tokengeo.store.tables import read_table


@dataclass(frozen=True, kw_only=True)
class SwapContents(Contents):
    """What the page shows of a study that has a swap search."""

    predictors: Mapping[str, Sequence[Json]]  # by model


def rows_by_model(job: Job, table: Output) -> dict[str, Sequence[Json]]:
    """Each model's table, as JSON objects."""
    return {model: records(read_table(path)) for model, path in job.by_model(table).items()}
