"""Probes for letter presence and the further properties, each beside random embeddings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.progress import track
from tokengeo.randomness import Stream, generator
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.outputs import PROPERTY_SCORES
from tokengeo.studies.spelling.probing import properties
from tokengeo.studies.spelling.probing.examples import roman_tokens
from tokengeo.studies.spelling.stages import letter_probes
from tokengeo.studies.spelling.tokens import held_out


@dataclass(frozen=True)
class Params(letter_probes.Params):
    """Those of `letter_probes`, and how the further probes are trained."""

    mlp_width: int
    mlp_epochs: int
    property_tokens: int | None

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        probes = config.spelling.probes
        return cls(
            **vars(letter_probes.Params.from_config(config, job)),
            mlp_width=probes.mlp_width,
            mlp_epochs=probes.mlp_epochs,
            property_tokens=probes.property_tokens,
        )


def run(job: Job, params: Params) -> None:
    from tokengeo.probes.multilabel import fit_linear, fit_mlp
    from tokengeo.studies.spelling.probing.scores import score_network

    tokens, vectors = roman_tokens(job)
    unseen = held_out(tokens["word"], params.held_out_share, params.seed)
    rng = generator(params.seed, Stream.RANDOM_EMBEDDINGS)
    random_vectors = rng.standard_normal(vectors.shape, np.float32)
    all_training = ~unseen
    capped_training = np.zeros(len(tokens), bool)
    capped_training[rng.permutation(np.flatnonzero(all_training))[: params.property_tokens]] = True

    presence = {"presence": properties.presence_classes(tokens)}
    first_letter = {"first letter": properties.first_letter_classes(tokens)}
    spelled = properties.spelled_properties(tokens)
    phonemes = {"first phoneme": properties.phoneme_classes(tokens)}
    # The kind of probe, the properties that are fitted together, and the tokens to train on.
    fits = [
        ("linear", presence, all_training),
        ("mlp", presence, all_training),
        ("random", presence | first_letter, all_training),
        ("linear", spelled, capped_training),
        ("random", spelled, capped_training),
        ("linear", phonemes, capped_training),
        ("random", phonemes, capped_training),
    ]
    scores = []
    for probe, together, training in track(fits, "probe sets fitted"):
        classes = pd.concat(together, axis=1)
        if classes.empty:
            continue
        rows = classes.index.to_numpy()
        features = random_vectors[rows] if probe == "random" else vectors[rows]
        trained = training[rows]
        examples, targets = features[trained], classes.to_numpy(bool)[trained]
        if probe == "mlp":
            network = fit_mlp(examples, targets, params.mlp_width, params.mlp_epochs, params.seed)
        else:
            network = fit_linear(examples, targets, params.inverse_penalty)
        scores.append(
            score_network(network, probe, features, classes, held_out=unseen[rows], trained=trained)
        )
    job.write(PROPERTY_SCORES, pd.concat(scores))


STAGE = Stage[SpellingConfig, Params](
    name="property_probes", jobs=per_model(STUDY), params=Params.from_config, run=run
)
