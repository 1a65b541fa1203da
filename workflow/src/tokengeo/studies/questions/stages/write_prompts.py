"""What a model is asked, in shards."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once, per_shard
from tokengeo.store.checksums import digest_of
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import PROMPTS
from tokengeo.studies.questions.supply import Supply


@dataclass(frozen=True)
class Params:
    """The questions numbered `start` to `stop`."""

    supply: Supply
    start: int
    stop: int
    # Of this shard's prompts, and not of the file: an edit of another row, or of a truth, then
    # leaves this job done, and no model job waits for a GPU to find its input unchanged.
    digest: str

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        supply = Supply.of(config.questions, config.seed_of("games"))
        numbers = config.questions.search.shard(job.shard)
        return cls(supply, numbers.start, numbers.stop, digest_of(_prompts(supply, numbers)))


def _prompts(supply: Supply, numbers: range) -> list[dict[str, object]]:
    records = supply.records(numbers)
    return [supply.prompt_of(*numbered).row() for numbered in zip(numbers, records, strict=True)]


def run(job: Job, params: Params) -> None:
    job.write(PROMPTS, _prompts(params.supply, range(params.start, params.stop)))


STAGE = Stage(
    name="write_prompts",
    jobs=per_shard(once(STUDY), lambda config: config.questions.search.shard_count),
    params=Params.from_config,
    run=run,
    version=1,
)
