"""S1: linear probes for a letter's presence, against an MLP and against random embeddings."""

from tokengeo.studies.spelling.claims.evidence import LEAST_EXAMPLES, LETTERS, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import MARGIN
from tokengeo.verdicts.claim import Claim, Control, Finding
from tokengeo.verdicts.leads import paired
from tokengeo.verdicts.statistics import mean

F1_MARGIN = 0.05


def _test(evidence: SpellingEvidence) -> Finding:
    held_out = evidence.scores.query("property == 'presence' and tokens == 'held_out'")
    usable = held_out[held_out["positives"] >= LEAST_EXAMPLES]
    f1 = usable.pivot_table("balanced_f1", "label", "probe")
    f1 = f1.reindex(columns=["linear", "mlp", "random"])
    letters = f1.index
    lead_on_random = paired(f1["linear"], f1["random"], letters, margin=MARGIN)
    return Finding(
        estimate=mean(f1["linear"], letters),
        pattern=paired(f1["linear"], f1["mlp"] - F1_MARGIN, letters),
        against=f"a small neural network, less {F1_MARGIN}",
        controls=[
            Control("a small neural network", mean(f1["mlp"], letters)),
            Control("random embeddings", mean(f1["random"], letters), lead_on_random),
        ],
        counts={LETTERS: len(letters)},
        remark="the post's score is on training tokens too, so it cannot be compared with ours",
    )


CLAIM = Claim(
    id="S1",
    wording="Linear probes read a token's letters about as well as a small neural network",
    denial="Linear probes read a token's letters clearly worse than a small neural network",
    measure="the linear probes' balanced F1 on held-out words",
    bar="The score must come within 0.05 of a small neural network's, and beat the control.",
    controls=("random embeddings",),
    source_says="close to small neural networks, which score 0.83 to 0.94",
    test=_test,
    figures=("letter_scores",),
)
