"""What the questions study stores, besides the swap search's own outputs."""

from dataclasses import replace

import pyarrow as pa

from tokengeo.forks.conversation import COMPLETION, PREFILL, TURNS
from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.state.outputs import StateOutputs
from tokengeo.store.outputs import FLAG, TEXT, Column, Record, Table

FOLDER = "models/{model}/questions"
FORKS = ForkOutputs(FOLDER, problem="question", answer="answer", ranked=True)
CURVES = CurveOutputs(FORKS)
STATE = StateOutputs(FORKS)

_PROMPT = Column("prompt", TEXT, "What the model is asked, before any chat template")
_OPTIONS = Column(
    "options", pa.list_(TEXT), "The options' texts in the order shown: A, B, C…", optional=True
)
_BESIDE_PROMPT = (_OPTIONS, TURNS, PREFILL, COMPLETION)
_FEN = Column("fen", TEXT, "The chess position asked about, or null")
PROMPTS = Table(
    "questions/{shard}.prompts.parquet",
    "All that model jobs know of the questions",
    (FORKS.key, _PROMPT, replace(_FEN, optional=True), *_BESIDE_PROMPT),
)
_TRUTH = Column(
    "truth", TEXT, "The right answer, as its rule stores answers; null if none is given or read"
)
QUESTIONS = Table(
    "questions/{shard}.parquet",
    "The questions, with what is needed to read and grade their answers",
    (
        FORKS.key,
        _PROMPT,
        _TRUTH,
        _FEN,
        *_BESIDE_PROMPT,
    ),
)
GRADED_QUESTIONS = Table(
    f"{FOLDER}/graded_questions.parquet",
    "The answer of each base completion, beside the truth",
    (
        FORKS.key,
        Column("status", TEXT, "`parsed`, or why the completion gives no answer of its own"),
        Column("answer", TEXT, "Its own answer, or null"),
        Column("forced_answer", TEXT, "Its answer after the cue, or null"),
        _TRUTH,
        Column("right", FLAG, "Whether its own answer is the truth; null if either is null"),
        Column("forced_right", FLAG, "The same for the forced answer"),
    ),
)
GRADED_SWAPS = Table(
    f"{FOLDER}/graded_swaps.parquet",
    "Which way each flip goes",
    (
        *FORKS.swap_columns,
        Column(
            "transition",
            TEXT,
            "`right to wrong`, `wrong to right` or `wrong to wrong`; null unless the swap is "
            "significant and its question has a truth",
        ),
    ),
)
SUMMARY = Record(f"{FOLDER}/summary.json", "Counts of answers, forks and flips")
EXPLORER = Record(f"{FOLDER}/explorer.json", "What the page's explorer shows")
