"""A folder of figures, which one rule draws.

Figure modules import Matplotlib, which is too slow for every command to wait for. So all that the
rules need to know is read from the modules' text, and only jobs import them.
"""

import ast
import importlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs

from tokengeo.pipeline.job import Job
from tokengeo.report.figure import Computed, Figure
from tokengeo.store.checksums import digest_of
from tokengeo.store.outputs import Output, Table
from tokengeo.store.tables import write_table


@dataclass(frozen=True)
class Png(Output):
    """An image that goes in Snakemake's own report. Its `meaning` is its caption."""

    title: str
    category: str
    subcategory: str | None = None

    def caption_file(self) -> str | None:
        """Snakemake takes a caption only as a file, so keep one in the user's cache."""
        path = platformdirs.user_cache_path("tokengeo") / f"captions/{digest_of(self.meaning)}.rst"
        try:
            if not path.is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(self.meaning + "\n", encoding="utf-8")
        except OSError:
            return None
        return str(path)


@dataclass(frozen=True)
class Listing:
    """What is known of a figure without importing it."""

    name: str
    place: int
    table: Output
    png: Png
    pdf: Output

    @property
    def title(self) -> str:
        """The first line of the module's docstring, without its full stop."""
        return self.png.title

    @property
    def caption(self) -> str:
        """The rest of that docstring."""
        return self.png.meaning


@dataclass(frozen=True)
class Gallery:
    """The modules of one package, apart from those whose names start with `_`."""

    package: str
    folder: str  # within the run's folder; it may hold `{model}`
    category: str  # its heading in Snakemake's report, and on the page if no model has it
    subcategory: str | None = None

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """Its figures by name, in the order of the page."""
        (folder,) = importlib.import_module(self.package).__path__
        found = [self._list(source) for source in sorted(Path(folder).glob("[!_.]*.py"))]
        return {listing.name: listing for listing in sorted(found, key=lambda x: x.place)}

    @property
    def tables(self) -> tuple[Output, ...]:
        """The table behind each figure."""
        return tuple(listing.table for listing in self.listings.values())

    @property
    def pictures(self) -> tuple[Output, ...]:
        """Each figure as PNG and as PDF."""
        return tuple(file for each in self.listings.values() for file in (each.png, each.pdf))

    @property
    def modules(self) -> tuple[str, ...]:
        """The `also_runs` of a stage that loads its figures."""
        return (f"{self.package}.*",)

    def load(self, name: str) -> Figure[Any]:
        """Import one figure."""
        figure: Figure[Any] = importlib.import_module(f"{self.package}.{name}").FIGURE
        expected = self.listings[name].table.path
        if isinstance(figure.table, Table) and figure.table.path != expected:
            raise ValueError(f"The figure {name} must draw {expected}, not {figure.table.path}.")
        return figure

    def declared_table(self, name: str) -> Table:
        """A figure's table with its columns. This imports the figure."""
        table, listed = self.load(name).table, self.listings[name].table
        if isinstance(table, Table):
            return table
        return Table(listed.path, listed.meaning, table.columns)

    def write_tables(self, job: Job, results: object) -> dict[str, pd.DataFrame]:
        """Compute and store every figure's table, and return them by name."""
        tables = {}
        for name, listing in self.listings.items():
            table = self.load(name).table
            if not isinstance(table, Computed):
                raise TypeError(f"Figures in {self.package} compute their tables; {name} does not.")
            tables[name] = table.rows(results)
            write_table(job.outputs[listing.table], self.declared_table(name), tables[name])
        return tables

    def _list(self, source: Path) -> Listing:
        name, module = source.stem, ast.parse(source.read_bytes(), source)
        title, _, caption = (ast.get_docstring(module) or "").partition("\n\n")
        place = _place(module)
        if not caption or "\n" in title or place is None:
            raise ValueError(
                f"{source} needs a docstring (a title on one line, an empty line and a caption) "
                "and `FIGURE = Figure(place=NUMBER, ...)`."
            )
        title, caption = title.removesuffix("."), " ".join(caption.split())
        stem = f"{self.folder}/{name}"
        return Listing(
            name,
            place,
            table=Output(f"{stem}.parquet", f"The table behind the figure `{name}`"),
            png=Png(f"{stem}.png", caption, title, self.category, self.subcategory),
            pdf=Output(f"{stem}.pdf", f"The figure `{name}`, for print"),
        )


def _place(module: ast.Module) -> int | None:
    for statement in module.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name("FIGURE")], value=ast.Call(keywords=keywords))
                | ast.AnnAssign(target=ast.Name("FIGURE"), value=ast.Call(keywords=keywords))
            ):
                for keyword in keywords:
                    match keyword:
                        case ast.keyword("place", ast.Constant(int(place))):
                            return place
    return None
