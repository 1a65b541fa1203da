"""Find the settings and the inputs from which each output of a run in format 1 was made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from tokengeo.errors import UserError
from tokengeo.migration import evidence, model_records
from tokengeo.migration.history import History
from tokengeo.migration.invocations import PROVENANCE
from tokengeo.migration.refusal import NotAdoptableError
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.store.checksums import digest_of
from tokengeo.store.files import read_record
from tokengeo.store.outputs import last_written

FETCH_MODEL = "fetch_model"
# The section of the config that may give each rule PGN files.
PGN_SECTIONS = {"probe_games": "games", "branch_games": "branching"}
CHESS_PROMPT_RULES = (
    "shard_completions",
    "steer",
    "sweep_activations",
    "probe_activations",
    "untrained_activations",
)


@dataclass(frozen=True)
class Origin:
    """A finished job, as the config that made it planned it."""

    job: PlannedJob
    graph: Graph
    # None if the job gets no receipt, though those that read its outputs may.
    settings: Mapping[str, Any] | None
    model_record: Mapping[str, Any] | None = None  # in today's format, if the job fetched a model

    @property
    def is_from_pgn(self) -> bool:
        """Whether the job read games from the user's files."""
        section = PGN_SECTIONS.get(self.job.stage.name)
        return bool(section and getattr(self.graph.config, section).pgn)


class Origins:
    """`found` has the jobs that can be vouched for, and `refused` the reason for each other one."""

    def __init__(self, today: Graph, folder: Path, *, read_chunks: bool) -> None:
        self._today, self._folder, self._read_chunks = today, folder, read_chunks
        self._history = History(today, folder)
        self._lineages: dict[PlannedJob, str] = {}
        self.found: dict[str, Origin] = {}  # by job; each comes after those that it reads
        self.refused: dict[PlannedJob, str] = {}
        for job in self._jobs():
            try:
                if origin := self._trace(job):
                    self.found[job.name] = origin
            except NotAdoptableError as error:
                self.refused[job] = str(error)
            except UserError as error:  # such as a template that is gone
                self.refused[job] = str(error).removesuffix(".")
        for origin in list(self.found.values()):
            if template := self._edited_template(origin):
                self.refused[origin.job] = f"the template {template} is newer than it"
                del self.found[origin.job.name]

    def _jobs(self) -> Iterator[PlannedJob]:
        """Those of any config whose stage still computes what it did in format 1."""
        graphs = [self._today, *self._history.graphs]
        jobs = {job.name: job for graph in graphs for job in graph}
        for stage in self._today.stages:
            if stage.version == 1 and not stage.is_gate:
                yield from (job for job in jobs.values() if job.stage is stage)

    def _trace(self, job: PlannedJob) -> Origin | None:
        absent = [path for path in job.outputs if not last_written(self._folder / path).is_file()]
        if absent == job.outputs:
            return self._deleted_model(job) if job.stage.name == FETCH_MODEL else None
        if absent:
            raise NotAdoptableError(f"{absent[0]} is missing")
        for path in job.outputs:
            evidence.check_whole(self._folder, path, read_chunks=self._read_chunks)
        graph = self._graph_of(job)
        job = graph[job.name]
        if job.stage.name == FETCH_MODEL:
            return self._model(job, graph)
        without_receipt = Origin(job, graph, None)
        if without_receipt.is_from_pgn:
            return without_receipt
        self._check_inputs(job, graph)
        evidence.check_settings(job, graph, self._folder)
        settings = to_jsonable_python(job.stage.params(graph.config, job.wildcards))
        return Origin(job, graph, settings or {})

    def _graph_of(self, job: PlannedJob) -> Graph:
        """That of the config which made the job. All that may have made it must agree."""
        records: dict[str, str] = {}  # by lineage
        graph = None
        for call in self._history.writers(job):
            graph = call.graph
            if graph is None:
                raise NotAdoptableError(f"the config in {call.record} cannot be read")
            records[self._lineage(graph[job.name], graph)] = call.record
        if graph is None:
            raise NotAdoptableError("the run records no call that made it")
        if len(records) > 1:
            named = " and ".join(records.values())
            raise NotAdoptableError(f"{named} differ in its settings, and dates do not tell which")
        return graph

    def _lineage(self, job: PlannedJob, graph: Graph) -> str:
        """A digest of the job's settings and of those of all the jobs that lead to it."""
        if job not in self._lineages:
            earlier = [self._lineage(link.producer, graph) for link in graph.inputs(job)]
            try:
                own = to_jsonable_python(job.stage.params(graph.config, job.wildcards))
            except UserError:  # a file of the user's is gone
                own = graph.config.model_dump(mode="json", exclude={"run", "resources"})
            self._lineages[job] = digest_of([own, earlier])
        return self._lineages[job]

    def _check_inputs(self, job: PlannedJob, graph: Graph) -> None:
        """The inputs in place must be those that the job read."""
        for link in graph.inputs(job):
            origin = self.found.get(link.producer.name)
            if origin is None:
                raise NotAdoptableError(f"its input {link.path} is missing or not adopted")
            if self._lineage(origin.job, origin.graph) != self._lineage(link.producer, graph):
                raise NotAdoptableError(f"its input {link.path} was made with other settings")
            # The same settings may have met an edited PGN file, or a model's later commit.
            may_differ = origin.model_record or origin.is_from_pgn
            if may_differ and self._is_later(link.path, job.outputs[0]):
                raise NotAdoptableError(f"its input {link.path} was made again after it")

    def _is_later(self, path: str, than: str) -> bool:
        period = self._history.period
        return (self._folder / path).exists() and period(path) > period(than)

    def _edited_template(self, origin: Origin) -> Path | None:
        """Only completions hold their prompts. For the rest, a template's date must serve."""
        config: Any = origin.graph.config
        name = config.prompt.template
        if not name or origin.job.stage.name not in CHESS_PROMPT_RULES:
            return None
        template = Path(name).expanduser()
        if self._are_prompts_stored(origin) or not template.is_file():
            return None
        written = last_written(self._folder / origin.job.outputs[0]).stat().st_mtime
        return template if template.stat().st_mtime > written else None

    def _are_prompts_stored(self, origin: Origin) -> bool:
        if origin.job.stage.name == "shard_completions":
            return True
        witness = self.found.get(first_completions(origin.job.wildcards.model))
        if witness is None or witness.graph is not origin.graph:
            return False
        return not self._is_later(witness.job.outputs[0], origin.job.outputs[0])

    def _model(self, job: PlannedJob, graph: Graph) -> Origin:
        old = read_record(self._folder / job.outputs[0])
        reported = self._reported_model(job)
        is_dated = self._history.period(job.outputs[0]) > 0
        if reported and not is_dated and model_records.differ(reported, old):
            raise NotAdoptableError(f"{PROVENANCE} records another model")
        settings, record = self._identify(job, graph, old)
        return Origin(job, graph, settings, record)

    def _deleted_model(self, job: PlannedJob) -> Origin | None:
        """The provenance holds a copy of each model's record, good until a later call."""
        reported = self._reported_model(job)
        graphs = [graph for graph in self._history.graphs if job.name in graph]
        if not reported or not graphs or self._history.has_call_after(PROVENANCE):
            return None
        job = graphs[-1][job.name]
        _, record = self._identify(job, graphs[-1], reported)
        return Origin(job, graphs[-1], None, record)

    def _reported_model(self, job: PlannedJob) -> Mapping[str, Any] | None:
        models: Mapping[str, Mapping[str, Any]] = self._history.provenance.get("models", {})
        return models.get(job.wildcards.model)

    def _identify(
        self, job: PlannedJob, graph: Graph, old: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """The job's settings and its record, both in today's format."""
        stated = job.stage.params(graph.config, job.wildcards)
        is_wanted = job.name in self._today
        today = job.stage.params(self._today.config, job.wildcards) if is_wanted else None
        source = model_records.identify(old, stated, today)
        return to_jsonable_python(source), model_records.upgraded(old, source)


def first_completions(model: str) -> str:
    """The job whose stored prompts show the template for the model's jobs that store none."""
    return f"shard_completions/{model}/0000"
