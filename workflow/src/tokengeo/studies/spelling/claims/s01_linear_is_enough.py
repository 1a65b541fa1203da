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
        against=f"an MLP's score less {F1_MARGIN}",
        controls=[
            Control("an MLP", mean(f1["mlp"], letters)),
            Control("random embeddings", mean(f1["random"], letters), lead_on_random),
        ],
        counts={LETTERS: len(letters)},
        remark="the post's F1 is on training tokens too, so it cannot be compared with ours",
    )


CLAIM = Claim(
    id="S1",
    wording="Linear probes read letters about as well as an MLP",
    denial="Linear probes read letters clearly worse than an MLP",
    measure="held-out balanced F1",
    bar=(
        "The linear probes must come within 0.05 of an MLP's F1, and beat probes on random "
        "embeddings."
    ),
    source_says="close to MLPs at 0.83 to 0.94",
    test=_test,
    figures=("letter_scores",),
)
