"""What `judge_questions` stores."""

from tokengeo.forks.claims.outputs import CHARGE_MODE, COMPONENTS, ablations_of, picture_of
from tokengeo.forks.outputs import STEP
from tokengeo.store.outputs import FLOAT, TEXT, Column, Record, Table
from tokengeo.studies.questions.outputs import FOLDER, FORKS

VERDICTS = Record(f"{FOLDER}/claims.json", "The verdict on each claim about the questions")
ABLATIONS = ablations_of(FORKS)
PICTURE = picture_of(FORKS)
Q_COMPONENTS = Table(
    f"{FOLDER}/q_components.parquet",
    "The leading principal components of each `q` that the claims use",
    (
        FORKS.key,
        STEP,
        Column("residual", TEXT, "`greedy` or `branch`"),
        CHARGE_MODE,
        *COMPONENTS,
        Column("pc3", FLOAT, "On the third"),
    ),
)
