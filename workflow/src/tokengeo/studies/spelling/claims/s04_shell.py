"""S4: how far the embeddings lie from their centroid."""

import numpy as np

from tokengeo.studies.spelling.claims.evidence import SpellingEvidence
from tokengeo.verdicts.claim import Claim, Finding
from tokengeo.verdicts.statistics import mean


def _test(evidence: SpellingEvidence) -> Finding:
    distance = evidence.lexicon.tokens["distance"]
    return Finding(
        estimate=mean(distance, distance.index),
        details={
            "centroid_norm": float(np.linalg.norm(evidence.lexicon.centroid)),
            "least": distance.min(),
            "greatest": distance.max(),
        },
        remark=(
            "lengths are each model's own; in mean distances, ours run from "
            f"{distance.min() / distance.mean():.2f} to {distance.max() / distance.mean():.2f}, "
            "and the post's from 0.06 to 1.30"
        ),
    )


CLAIM = Claim(
    id="S4",
    wording="Token embeddings all lie at about the same distance from their mean",
    measure="the mean distance to the centroid",
    source_says="1.0028, from 0.0617 to 1.3086",
    test=_test,
    figures=("shell",),
    descriptive=True,
)
