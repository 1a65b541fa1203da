"""C5: whether the two ears' most coupled probes lie on different files of the board."""

from dataclasses import replace

import chess
import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from tokengeo.forks.claims.concentration import TOKEN_PAIRS
from tokengeo.forks.claims.picture import PAIRS_ALONE, ears_beyond_token_pairs
from tokengeo.forks.claims.points import Draws
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.reasons import number, sentences
from tokengeo.verdicts.statistics import PERMUTATIONS, Estimate, bootstrap, null_draws
from tokengeo.verdicts.verdict import LEVEL

MARGIN = 0.1  # in total variation
RANDOM_PROBES = "random probes"
FILES = len(chess.FILE_NAMES)


def _test(evidence: ChessEvidence) -> Finding:
    points, picture = evidence.points, evidence.picture
    if not picture.has_ears:
        return ears_beyond_token_pairs(picture, GAMES.name)

    in_ear = picture.ears != ""
    is_left, cosines = picture.ears[in_ear] == "left", points.q_cosines[in_ear]
    file_of = np.array([chess.FILE_NAMES.index(square[0]) for square in points.labels["square"]])
    couplings = [np.abs(cosines), *points.random_couplings(cosines)]
    # [the real probes and then the random ones, vector, file]: where its best probe is.
    files = np.eye(FILES)[[file_of[coupling.argmax(axis=-1)] for coupling in couplings]]
    distance = float(_distance(files[0], is_left))

    if picture.is_drawn_by_few_pairs:
        # Then the files are those of a few fixed directions, whatever the probes read.
        found = ears_beyond_token_pairs(picture, GAMES.name)
        found = replace(found, estimate=Estimate(distance), needs_premises=False)
    else:
        pairs = points.table["pair"].to_numpy()[np.nonzero(in_ear)[0]]
        found = _over_token_pairs(files, is_left, pairs, points.rng(Draws.EAR_RESAMPLES))
        cause = "token pairs do not explain these ears"
        if picture.matches:
            cause = "token pairs draw these ears, but so many that their files may still matter"
        remark = sentences(cause, picture.match_in_words(), picture.pairs_in_words())
        found = replace(found, remark=remark)

    paper_p, *by_chance = (_as_independent_vectors(one, is_left) for one in files)
    passes = np.count_nonzero(np.array(by_chance) <= LEVEL)
    as_in_the_paper = (
        f"with vectors counted as independent, as in the paper, the ears' files differ by "
        f"{number(distance)} (p = {paper_p:.2g}); {passes} of {len(by_chance)} sets of random "
        "probes pass that test"
    )
    details = {"p_as_in_the_paper": paper_p, "random_probes_that_pass": passes / len(by_chance)}
    return replace(
        found, details=picture.details | details, remark=sentences(found.remark, as_in_the_paper)
    )


def _as_independent_vectors(files: Array, is_left: Array) -> float:
    counts = np.array([files[is_left].sum(axis=0), files[~is_left].sum(axis=0)])
    return float(chi2_contingency(counts[:, counts.any(axis=0)]).pvalue)


def _over_token_pairs(
    files: Array, vector_is_left: Array, pair_of_vector: Array, rng: np.random.Generator
) -> Finding:
    """Whole token pairs are permuted, so a pair counts only in the ear that holds most of it."""
    codes, pairs = pd.factorize(pair_of_vector)
    is_left = pd.Series(vector_is_left).groupby(codes).mean().to_numpy() > 0.5
    # Each ear needs half of the token pairs that a verdict does.
    usable_pairs = 2 * int(min(np.count_nonzero(is_left), np.count_nonzero(~is_left)))
    if usable_pairs < TOKEN_PAIRS.needed:
        why = "an ear holds too few token pairs to compare the files"
        return Finding.unmeasured({TOKEN_PAIRS: usable_pairs}, why)

    is_counted = (codes == np.arange(len(pairs))[:, None]) & (vector_is_left == is_left[:, None])
    counts, *of_random_probes = is_counted @ files  # each [pair, file]
    estimate = bootstrap(
        lambda weights: float(_distance(counts, is_left, weights)), np.arange(len(pairs)), rng
    )
    permuted = _distance(counts, rng.permuted(np.tile(is_left, (PERMUTATIONS, 1)), axis=1))
    pattern = leads.over_permutations(estimate.value, permuted, margin=MARGIN)
    by_chance = [_distance(random, is_left) for random in of_random_probes]
    return Finding(
        estimate=estimate,
        pattern=pattern,
        against="token pairs permuted between the ears",
        controls=[
            Control("token pairs permuted between the ears", null_draws(permuted)),
            Control(
                RANDOM_PROBES,
                null_draws(by_chance),
                leads.over_draws(estimate.value, by_chance, margin=pattern.quarter),
            ),
        ],
        counts={TOKEN_PAIRS: usable_pairs},
    )


def _distance(counts: Array, is_left: Array, weights: Array | float = 1.0) -> Array:
    """Total variation between the ears. `counts` is [unit, file]; `is_left` is [..., unit]."""
    left = np.where(is_left, weights, 0) @ counts
    right = np.where(is_left, 0, weights) @ counts
    with np.errstate(invalid="ignore"):
        left_shares = left / left.sum(axis=-1, keepdims=True)
        right_shares = right / right.sum(axis=-1, keepdims=True)
    distance: Array = np.abs(left_shares - right_shares).sum(axis=-1) / 2
    return distance


CLAIM = ChessClaim(
    id="C5",
    wording="The holonomy's two clusters point at different files of the board",
    denial="The holonomy's two clusters point at the same files of the board",
    measure="the total variation between the files that the two ears point at",
    bar=(
        "A few token pairs must not explain the ears. Their files must differ more than when token "
        "pairs are permuted between them, and than with random probes."
    ),
    controls=(PAIRS_ALONE, RANDOM_PROBES),
    source_says="the ears' files are separable (figure 6)",
    test=_test,
    samples=SAMPLES.swapped(TOKEN_PAIRS),
    figures=("ears_and_lines", "q_pca3", "ear_files"),
    uses_couplings=True,
)
