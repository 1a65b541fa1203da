"""A run's verdicts and figures, arranged as the page shows them: by study, then by model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.gallery import Gallery, Listing
from tokengeo.report.sections import Contents, Json, Sections
from tokengeo.report.shelves import Shelf


@dataclass(frozen=True)
class ShownFigure:
    """One picture on the page."""

    name: str
    model: str  # empty if it belongs to none
    category: str
    title: str
    caption: str
    path: str  # within the run's folder, without a suffix
    png: Path
    width: int
    height: int
    pdf: Path
    table: Path

    @classmethod
    def of(cls, job: Job, gallery: Gallery, listing: Listing, model: str) -> "ShownFigure":
        from PIL import Image

        png = job.by_model(listing.png)[model]
        with Image.open(png) as image:
            width, height = image.size
        return cls(
            name=listing.name,
            model=model,
            category=gallery.category,
            title=listing.title,
            caption=listing.caption,
            path=png.relative_to(job.folder).with_suffix("").as_posix(),
            png=png,
            width=width,
            height=height,
            pdf=job.by_model(listing.pdf)[model],
            table=job.by_model(listing.table)[model],
        )

    @property
    def anchor(self) -> str:
        """Its id on the page."""
        return f"figure-{self.path}"


@dataclass(frozen=True)
class ModelOutline:
    """One model in one study."""

    name: str
    claims: Sequence[Json]
    figures: Sequence[ShownFigure]
    shelves: Mapping[str, Shelf]  # the explorer's, by kind

    @cached_property
    def packed(self) -> dict[str, dict[str, str]]:
        """The entries of its shelves, as the page would hold them."""
        return {kind: dict(shelf.packed()) for kind, shelf in self.shelves.items()}

    @property
    def flags(self) -> list[str]:
        """The warnings on any of its claims."""
        return list(dict.fromkeys(flag for claim in self.claims for flag in claim["flags"]))

    def figures_of(self, claim: Json) -> list[ShownFigure]:
        """Those that show the claim."""
        return [figure for figure in self.figures if figure.name in claim["figures"]]

    def claims_of(self, figure: ShownFigure) -> list[Json]:
        """Those that the figure shows."""
        return [claim for claim in self.claims if figure.name in claim["figures"]]


@dataclass(frozen=True)
class StudyOutline:
    """One study that the run has a model in."""

    declared: Sections
    contents: Contents
    models: Sequence[ModelOutline]
    shared_figures: Sequence[ShownFigure]  # of no one model

    @classmethod
    def of(
        cls, job: Job, declared: Sections, contents: Contents, claims: Sequence[Json]
    ) -> "StudyOutline":
        """`claims` are the whole run's."""
        listed = [
            (gallery, listing)
            for gallery in declared.galleries
            for listing in gallery.listings.values()
        ]
        figures = [
            ShownFigure.of(job, gallery, listing, model)
            for gallery, listing in sorted(listed, key=lambda pair: pair[1].place)
            for model in job.by_model(listing.png)
        ]
        own = [claim for claim in claims if claim["id"].startswith(declared.claim_letter)]
        models = [
            ModelOutline(
                model,
                claims=[claim for claim in own if claim["model"] == model],
                figures=[figure for figure in figures if figure.model == model],
                shelves=contents.explorer.get(model, {}),
            )
            for model in contents.summaries
        ]
        return cls(declared, contents, models, [figure for figure in figures if not figure.model])

    @property
    def name(self) -> str:
        """As in a model's `studies`."""
        return self.declared.study

    @property
    def figure_groups(self) -> list[Sequence[ShownFigure]]:
        """Each model's figures, and those of none."""
        return [*(model.figures for model in self.models), self.shared_figures]
