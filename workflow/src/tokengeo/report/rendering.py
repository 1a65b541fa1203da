"""The page's HTML, from the shared templates and each study's own."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tokengeo.paths import PROJECT
from tokengeo.pipeline.job import Job
from tokengeo.report import packing
from tokengeo.report.outcome_sentences import outcome_sentences
from tokengeo.report.outline import StudyOutline
from tokengeo.report.sections import Contents, Json, Sections
from tokengeo.report.terms import Explainer, topics_of
from tokengeo.verdicts.tally import OUTCOMES

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = PROJECT / "workflow/report"


def render_page(
    job: Job,
    studies: Sequence[Sections],
    contents: Mapping[str, Contents],
    claims: Sequence[Json],
    provenance: Json,
) -> str:
    """The whole page, which needs no other file. `contents` is by study."""
    from plotly.offline import get_plotlyjs

    outlines = [
        StudyOutline.of(job, study, contents[study.study], claims)
        for study in studies
        if contents[study.study].summaries
    ]
    template = environment(studies).get_template("report.html.jinja")
    plotly = get_plotlyjs()

    def render(room: int) -> str:
        return template.render(
            studies=outlines,
            outcomes=OUTCOMES,
            outcome_sentences=outcome_sentences,
            topics=topics_of({study.name for study in outlines}),
            packing=packing.Packing(job.folder, outlines, room),
            megabytes=packing.PAGE_BYTES // 10**6,
            provenance=provenance,
            plotly=plotly,
        )

    return render(room=packing.PAGE_BYTES - len(render(room=0).encode()))


def environment(studies: Sequence[Sections]) -> "Environment":
    """Finds a shared template by its name, and a study's as `STUDY/NAME`."""
    from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined

    own = PrefixLoader({study.study: FileSystemLoader(study.templates) for study in studies})
    loader = ChoiceLoader([FileSystemLoader(TEMPLATES), own])
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    found.filters["explained"] = lambda text, *studies: Explainer(*studies)(text)
    found.globals["explainer"] = Explainer  # for texts that are read together
    return found
