"""What a study hands to the page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokengeo.pipeline.job import Job
from tokengeo.report.gallery import Gallery
from tokengeo.report.shelves import Shelf
from tokengeo.report.sources import Publication
from tokengeo.store.files import read_record, write_record
from tokengeo.store.outputs import Record

Json = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a study shows of one run. Its templates get this as `contents`, so it may add fields."""

    summaries: Mapping[str, Json]  # by model
    setting: str  # a sentence or two on what the models were given
    prompt: str
    headlines: Mapping[str, str]  # by model: the main number, in a sentence
    extents: Mapping[str, str]  # by model: how much was run
    explorer: Mapping[str, Mapping[str, Shelf]]  # by model and kind, for the study's `explorer.js`
    provenance: Json  # added to `provenance.json`
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Sections:
    """A study's parts of the page.

    `templates` holds `summary.html.jinja`, which gets one model's `summary`. It may also hold
    `explorer.html.jinja` with `explorer.js` and `explorer.css`, and `provenance.html.jinja`.
    """

    study: str
    title: str
    about: str  # what the study asks, for a reader who knows none of its sources
    source: Publication
    subject: str  # as in "claims about chess"
    claim_letter: str  # with which the ids of its claims start
    templates: Path
    galleries: tuple[Gallery, ...]
    read: Callable[[Job, Json], Contents]  # also gets the config; called even with no model


def records_by_model(job: Job, declared: Record) -> dict[str, Json]:
    """Each model's record, by the model's name."""
    return {model: read_record(path) for model, path in job.by_model(declared).items()}


def write_shelves(path: Path, **shelves: Shelf) -> None:
    """Store one model's data for the explorer."""
    write_record(path, {"shelves": {kind: vars(shelf) for kind, shelf in shelves.items()}})


def shelves_by_model(job: Job, declared: Record) -> dict[str, dict[str, Shelf]]:
    """What `write_shelves` stored, for the models that have something to show."""
    found = {
        model: {kind: Shelf(**shelf) for kind, shelf in record["shelves"].items()}
        for model, record in records_by_model(job, declared).items()
    }
    return {model: own for model, own in found.items() if any(s.total for s in own.values())}
