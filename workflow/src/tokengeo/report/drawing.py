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
    """How figures are saved."""

    dpi: int

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        return cls(config.plots.dpi)


def run(gallery: Gallery, job: Job, params: Params) -> None:
    from tokengeo.report.style import save, use_style

    use_style()
    for name, listing in gallery.listings.items():
        drawing = gallery.load(name).draw(read_table(job.path(listing.table)))
        for file in (listing.png, listing.pdf):
            save(drawing, job.outputs[file], params.dpi)


def drawing_stage(
    name: str, gallery: Gallery, jobs: Callable[[Config], Iterable[Wildcards]]
) -> Stage[Config, Params]:
    """A stage that draws every figure of the gallery."""
    return Stage(
        name=name,
        jobs=jobs,
        params=Params.from_config,
        run=partial(run, gallery),
        also_runs=gallery.modules,
    )
