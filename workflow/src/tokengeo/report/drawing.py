"""The stage that draws a gallery's figures from their stored tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.report.gallery import Gallery
from tokengeo.store.tables import read_table


@dataclass(frozen=True)
class Params:
    """What the pictures show besides their tables, and how they are saved."""

    titles: dict[str, str]  # by figure; the source's digest leaves docstrings out
    model: str  # its name, which no other part of a fingerprint holds; empty if they are of none
    dpi: int

    @classmethod
    def from_config(cls, gallery: Gallery, config: CoreConfig, job: Wildcards) -> "Params":
        titles = {name: listing.title for name, listing in gallery.listings.items()}
        return cls(titles, job.model, config.plots.dpi)


def run(gallery: Gallery, job: Job, params: Params) -> None:
    from tokengeo.report.style import add_heading, save, use_style

    use_style()
    for name, listing in gallery.listings.items():
        drawing = gallery.load(name).draw(read_table(job.path(listing.table)))
        add_heading(drawing, params.titles[name], params.model)
        for file in (listing.png, listing.pdf):
            save(drawing, job.outputs[file], params.dpi)


def drawing_stage(
    name: str, gallery: Gallery, jobs: Callable[[Config], Iterable[Wildcards]]
) -> Stage[Config, Params]:
    """A stage that draws every figure of the gallery."""
    return Stage(
        name=name,
        jobs=jobs,
        params=partial(Params.from_config, gallery),
        run=partial(run, gallery),
        also_runs=gallery.modules,
    )
