"""The unit of the claims about questions, and how many of it a config can give them."""

import sys

from tokengeo.forks.claims.samples import SearchSamples
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.verdicts.claim import Sample, Unit

QUESTIONS = Unit("questions", needed=20)
SAMPLES = SearchSamples(
    lambda config: config.questions.search,
    problems_key="questions.count",
    points_key="questions.max_points",
)


def _in_sampled_shards(config: QuestionsConfig) -> int:
    return (config.questions.sampling.shards or sys.maxsize) * config.questions.per_shard


def _if_sampled(config: QuestionsConfig) -> int:
    return sys.maxsize if config.questions.sampling.budget else 0


WITH_CURVES = (
    SAMPLES.searched(QUESTIONS),
    Sample(QUESTIONS, "questions.sampling.shards", _in_sampled_shards),
    Sample(QUESTIONS, "questions.sampling.budget", _if_sampled),
)
