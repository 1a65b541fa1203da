"""The 26 first-letter probes, whose directions the edits follow."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.outputs import LETTER_PROBES, LETTER_SCORES
from tokengeo.studies.spelling.probing.examples import roman_tokens
from tokengeo.studies.spelling.probing.properties import first_letter_classes
from tokengeo.studies.spelling.tokens import held_out


@dataclass(frozen=True)
class Params:
    """How the words are split, and how the probes are trained."""

    seed: int
    held_out_share: float
    inverse_penalty: float

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        probes = config.spelling.probes
        return cls(config.seed_of("probe_splits"), probes.held_out_share, probes.inverse_penalty)


def run(job: Job, params: Params) -> None:
    from tokengeo.studies.spelling.probing.first_letter import fit_first_letter, write_probes
    from tokengeo.studies.spelling.probing.scores import score_network

    tokens, vectors = roman_tokens(job)
    unseen = held_out(tokens["word"], params.held_out_share, params.seed)
    trained = ~unseen
    classes = pd.concat({"first letter": first_letter_classes(tokens)}, axis=1)
    network = fit_first_letter(tokens, vectors, trained, params.inverse_penalty)

    scores = score_network(network, "linear", vectors, classes, held_out=unseen, trained=trained)
    job.write(LETTER_SCORES, scores)
    write_probes(job.outputs[LETTER_PROBES], network, tokens, unseen)


STAGE = Stage[SpellingConfig, Params](
    name="letter_probes", jobs=per_model(STUDY), params=Params.from_config, run=run, version=1
)
