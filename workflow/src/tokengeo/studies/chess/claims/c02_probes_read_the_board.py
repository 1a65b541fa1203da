"""C2: the probes' accuracy on the test games, against rivals that see no board.

Each rival is trained on the kind of negative that it is tested on. The probes never train on
departed ones, where they could win just by reading the model's own count of mentions better than
the rival reads ours.
"""

from dataclasses import replace

import pandas as pd

from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import held_out
from tokengeo.studies.chess.games.departed import DEPARTED
from tokengeo.verdicts.claim import Control, Finding, Unit
from tokengeo.verdicts.leads import above, paired
from tokengeo.verdicts.reasons import number
from tokengeo.verdicts.statistics import mean

CHANCE = 0.5
CHANCE_MARGIN, RIVAL_MARGIN = 0.05, 0.02
DEPARTED_GAMES = Unit("games with departed negatives", needed=GAMES.needed)
RIVALS = {
    "ply": "ply and side to move alone",
    "bag": "a bag of prompt tokens",
    "untrained": "a randomly initialised model",
    "mentions": "recent mentions of the piece and square",
}


def _test(evidence: ChessEvidence) -> Finding:
    trials = evidence.probe_trials
    random, matched, departed = (
        trials[trials["negatives"] == kind] for kind in ("random", "matched", DEPARTED)
    )
    estimate = mean(random["probe"], random["game"])
    at_branches = evidence.accuracy_at_branches("random")
    by_label = random.groupby("label", observed=True)["probe"].mean()
    return Finding(
        estimate=estimate,
        pattern=above(estimate, CHANCE, margin=CHANCE_MARGIN),
        against="chance",
        controls=[
            *_rivals(random, "random"),
            _against_chance(matched, "matched"),
            *_rivals(matched, "matched"),
            _against_chance(departed, DEPARTED),
            *_rivals(departed, DEPARTED),
            Control(
                "probes refitted on departed negatives",
                mean(departed["refitted"], departed["game"]),
            ),
            Control("balanced accuracy on y at branch points", at_branches),
            Control(
                "the same for the probes of matched negatives",
                evidence.accuracy_at_branches("matched"),
            ),
        ],
        counts={GAMES: estimate.groups, DEPARTED_GAMES: departed["game"].nunique()},
        details={
            "median_accuracy": by_label.median(),
            "least_accuracy": by_label.min(),
            "randomly_initialised_model_was_run": "untrained" in trials,
            "labels_with_departed_negatives": departed["label"].nunique(),
            "above_chance_at_branch_points_p": at_branches.above(CHANCE),
        },
        remark=(
            f"the median probe's accuracy is {number(by_label.median())}, where the paper has "
            "0.966 (Qwen) and 0.887 (Mistral)"
        ),
    )


def _against_chance(trials: pd.DataFrame, negatives: str) -> Control:
    accuracy = mean(trials["probe"], trials["game"])
    # A probe at chance here leads no rival either, and the reason should name that rival.
    lead = replace(above(accuracy, CHANCE), absent_p=None).of(f"accuracy on {negatives} negatives")
    return Control(f"{negatives} negatives, against chance", accuracy, lead, is_condition=True)


def _rivals(trials: pd.DataFrame, negatives: str) -> list[Control]:
    controls, games = [], trials["game"]
    suffix = "" if negatives == "random" else f", on {negatives} negatives"
    for column, name in RIVALS.items():
        if column not in trials:
            continue
        # Most pieces stand where they last went, so a true but imperfect board can lose to
        # mentions, unless the negatives are pieces that have gone.
        is_tested = column != "mentions" or negatives == DEPARTED
        lead = paired(trials["probe"], trials[column], games, margin=RIVAL_MARGIN)
        accuracy = mean(trials[column], games)
        controls.append(Control(name + suffix, accuracy, lead if is_tested else None))
    return controls


CLAIM = ChessClaim(
    id="C2",
    wording="Probes read the board from the model's hidden state",
    denial="The probes read the board no better than chance",
    measure="the probes' mean accuracy on held-out games",
    bar=(
        "Accuracy must be above one half and above each control's, on random, matched and departed "
        "negatives. Recent mentions are tested on departed ones alone."
    ),
    controls=tuple(RIVALS.values()),
    source_says="median 0.966 (Qwen), 0.887 (Mistral)",
    test=_test,
    samples=(held_out(GAMES), held_out(DEPARTED_GAMES)),
    figures=("probe_accuracy", "accuracy_by_distance"),
    vouches_for_probes=True,
)
