"""S10: stock themes in the definitions of unusual tokens, against those of ordinary ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from tokengeo.studies.spelling.analysis.meaning import with_themes
from tokengeo.studies.spelling.claims.evidence import WORDS, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import MARGIN, share_above
from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.studies.spelling.glitch_tokens import POST_GLITCH_TOKENS
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import Lead, by_gap
from tokengeo.verdicts.statistics import Estimate, mean

NEAR = 0.5  # of the mean distance to the centroid


def _test(evidence: SpellingEvidence) -> Finding:
    distances = evidence.lexicon.tokens["distance"]
    nearest = float(distances.min() / distances.mean())
    themed = with_themes(evidence.definitions)
    glitch = themed[themed["group"] == "glitch"]
    is_near = themed["distance"] <= NEAR * distances.mean()
    near = themed[(themed["group"] == "near centroid") & is_near]
    details = {"glitch_tokens": len(glitch), "near_centroid": len(near), "nearest": nearest}
    if glitch.empty and nearest > NEAR:
        why = (
            f"no glitch token was defined, and the token nearest the centroid is at {nearest:.2g} "
            f"of the mean distance, where near means {NEAR} or less"
        )
        return Finding.not_applicable(why, **details)
    unusual = pd.concat([glitch, near]).drop_duplicates("token")
    if unusual.empty:
        why = "no glitch token was defined, and spelling.samples.near_centroid is 0"
        return Finding.not_applicable(why, **details)

    ordinary = themed[(themed["group"] == "ordinary") & ~themed["token"].isin(unusual["token"])]
    lead = _lead(unusual["any_theme"], ordinary["any_theme"])
    return Finding(
        estimate=_themed_share(unusual),
        pattern=share_above(unusual["any_theme"], 0.5, unusual["token"]),
        controls=[
            Control("ordinary tokens", _themed_share(ordinary), lead),
            Control("glitch tokens alone", _themed_share(glitch)),
            Control("near-centroid tokens alone", _themed_share(near)),
        ],
        counts={WORDS: min(len(unusual), len(ordinary))},
        details=details,
    )


def _themed_share(group: pd.DataFrame) -> Estimate:
    return mean(group["any_theme"], group["token"])


def _lead(unusual: "pd.Series[bool]", ordinary: "pd.Series[bool]") -> Lead:
    """Fisher's exact test. The error adds a hit and a miss to each group, so it is never zero."""
    counts = np.array([[group.sum(), (~group).sum()] for group in (unusual, ordinary)])
    sizes = counts.sum(axis=1) + 2
    shares = (counts[:, 0] + 1) / sizes
    error = float(np.sqrt(np.sum(shares * (1 - shares) / sizes)))
    difference = Estimate(unusual.mean() - ordinary.mean(), error, int(counts.sum()) - 1)
    p_value = float(fisher_exact(counts, alternative="greater").pvalue)
    return replace(by_gap(difference, ordinary.mean(), margin=MARGIN), p_value=p_value)


def _ordinary_tokens(config: SpellingConfig) -> int:
    """As many are defined as the largest group of unusual ones holds."""
    section = config.spelling
    of_the_post = len(POST_GLITCH_TOKENS) if section.post_glitch_tokens else 0
    return max(section.samples.near_centroid, len(section.glitch_tokens), of_the_post)


CLAIM = Claim(
    id="S10",
    wording=(
        "Barely trained tokens and those near the mean embedding get the same few vague definitions"
    ),
    denial="Most barely trained tokens and those near the mean embedding get no stock definition",
    measure="the share of glitch and near-centroid tokens with a stock theme",
    bar="The share must be above one half, and above the control's.",
    controls=("ordinary tokens",),
    source_says="the vast majority",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.near_centroid", _ordinary_tokens),),
    figures=("themes",),
)
