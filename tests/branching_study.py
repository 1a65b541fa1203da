"""The questions study on a tiny model, with a reader that finds answers in its gibberish."""

from dataclasses import dataclass, replace

from in_process import graph_for

from tokengeo.config.loading import parse_config
from tokengeo.forks.stages import estimate_curves, parse_answers, sample_continuations
from tokengeo.forks.task import Reading
from tokengeo.studies.questions.search import SEARCH
from tokengeo.studies.registry import Config

QUESTIONS = {
    "file": "generated:arithmetic",
    "count": 4,
    "per_shard": 2,
    "max_new_tokens": 6,
    "min_p2": 0,
    "max_steps": 3,
    "cue_tokens": 1,
}


@dataclass(frozen=True)
class LengthTask:
    """A text's answer is its length, and lengths are the same if they leave one remainder."""

    modulus: int
    unused: int = 0  # a change of the reader that alters no answer

    def problems(self, table):
        return dict(zip(table["question"], table["prompt"], strict=True))

    def read(self, problem, text):
        return Reading("parsed", str(len(text)))

    def read_forced(self, problem, stored):
        return str(len(stored))

    def same(self, problem, first, second):
        return int(first) % self.modulus == int(second) % self.modulus


def config_of(**questions):
    model = {"source": "tiny:llama", "studies": ["questions"], "device": "cpu"}
    return parse_config({"models": {"m": model}, "questions": QUESTIONS | questions}, Config)


def graph_of(task=LengthTask(2), **questions):
    study = replace(SEARCH, task=lambda config: task)
    readers = [
        module.stage(study) for module in (parse_answers, sample_continuations, estimate_curves)
    ]
    return graph_for(config_of(**questions), *readers)
