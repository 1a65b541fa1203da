"""The page that a person opens, and the record of what produced it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from tokengeo.config.schema import CoreConfig
from tokengeo.models.backends import backend_options
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.provenance import software
from tokengeo.pipeline.rule import Input
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.report.gallery import Listing
from tokengeo.report.rendering import TEMPLATES, render_page
from tokengeo.report.sections import Sections, records_by_model
from tokengeo.setup.outputs import MODEL, SERVER
from tokengeo.store.checksums import checksum, digest_of
from tokengeo.store.files import replacing, write_record
from tokengeo.store.outputs import Output, Record
from tokengeo.verdicts.outputs import ALL_VERDICTS

PAGE = Output("report.html", "The verdicts, the figures and the explorer, in one file")
PROVENANCE = Record("provenance.json", "The config, models and software behind the page")
# These change no result, so changing them must not remake the page.
RESOURCE_KEYS: Any = {
    "resources": True,
    "models": {"__all__": {"device", "gpus", "size", "url", "served_name"}},
    "vllm": True,
}


@dataclass(frozen=True)
class Params:
    """What the page shows besides its inputs."""

    config: str  # as JSON, without the resource keys
    templates: str  # a checksum
    captions: str  # a digest of them, and of the figures' titles and places

    @classmethod
    def from_config(
        cls, studies: Sequence[Sections], config: CoreConfig, job: Wildcards
    ) -> "Params":
        folders = [TEMPLATES, *(study.templates for study in studies)]
        shown = config.model_dump(mode="json", exclude=RESOURCE_KEYS)
        return cls(
            config=json.dumps(shown | {"vllm": backend_options(config, "vllm")}),
            templates=digest_of([checksum(folder) for folder in folders]),
            captions=digest_of([[x.place, x.title, x.caption] for x in _listings(studies)]),
        )


def run(studies: Sequence[Sections], job: Job, params: Params) -> None:
    config = json.loads(params.config)
    contents = {study.study: study.read(job, config) for study in studies}
    provenance = {"config": config, "models": records_by_model(job, MODEL)}
    if servers := records_by_model(job, SERVER):
        provenance["servers"] = servers
    for found in contents.values():
        provenance |= found.provenance
    provenance |= {"date": datetime.now(UTC).date().isoformat(), **software()}
    write_record(job.outputs[PROVENANCE], provenance)

    claims = json.loads(job.path(ALL_VERDICTS).read_bytes())
    page = render_page(job, studies, contents, claims, provenance)
    with replacing(job.outputs[PAGE]) as scratch:
        scratch.write_text(page, encoding="utf-8")
    for found in contents.values():
        for warning in found.warnings:
            print(warning)


def stage(studies: Sequence[Sections]) -> Stage[CoreConfig, Params]:
    """The stage that makes the page of these studies."""
    return Stage(
        name="report_page",
        jobs=once(),
        params=partial(Params.from_config, studies),
        run=partial(run, studies),
        also_runs=tuple(study.read.__module__ for study in studies),
        reusable=False,
    )


def shown(study: Sections, *records: Output) -> Input:
    """The page's input from one study: these records, and its figures with their tables."""
    tables = {listing.table: listing.png for listing in _listings([study])}
    return Input((*records, *tables, *pictures([study])), study=study.study, only_beside=tables)


def _listings(studies: Sequence[Sections]) -> list[Listing]:
    galleries = [gallery for study in studies for gallery in study.galleries]
    return [listing for gallery in galleries for listing in gallery.listings.values()]


def pictures(studies: Sequence[Sections]) -> tuple[Output, ...]:
    """Every figure of these studies, as PNG and as PDF."""
    return tuple(file for listing in _listings(studies) for file in (listing.png, listing.pdf))
