"""What the target `spelling_probes` stores. A checkpoint's shard is its place in the list."""

from dataclasses import replace

from tokengeo.setup.identity import ModelRecord
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column, Record, Table
from tokengeo.studies.spelling import outputs as spelling

FOLDER = f"{spelling.FOLDER}/checkpoints"
# A folder each, or a notebook would join the checkpoints' probes as shards of one array.
_OWN = f"{FOLDER}/{{shard}}"

CHECKPOINT = ModelRecord(
    f"{_OWN}/checkpoint.json", "Which checkpoint it is: its commit or checksum"
)
ROMAN_TOKENS = Table(
    f"{_OWN}/tokens.parquet",
    "The checkpoint's all-Roman tokens",
    (spelling.TOKEN, spelling.TOKEN_TEXT, spelling.WORD, spelling.FIRST_LETTER),
)
EMBEDDINGS_FETCHED = Record(
    "setup/embeddings/{model}/{shard}.json", "The file that holds the matrix is on this machine"
)

PROBES = replace(spelling.LETTER_PROBES, path=f"{_OWN}/letter_probes.zarr")
BY_LOGIT, BY_COSINE, PRESENCE = "first letter by logit", "first letter by cosine", "presence"
SCORES = Table(
    f"{_OWN}/scores.parquet",
    "What probes read from the checkpoint's embeddings, beside their baselines",
    (
        Column(
            "measure",
            TEXT,
            f"`{BY_LOGIT}` and `{BY_COSINE}` are 26-way accuracies; `{PRESENCE}` is balanced "
            "accuracy, averaged over the letters",
        ),
        Column(
            "probe",
            TEXT,
            "`linear`; `shuffled` for the same on embeddings dealt to the tokens at random; or "
            "`commonest letter` for always naming that of the training tokens",
        ),
        Column("score", FLOAT, "On the held-out tokens"),
        Column("low", FLOAT, "Lower end of its 95% interval, with words as the unit"),
        Column("high", FLOAT, "Upper end"),
        Column("held_out_tokens", INTEGER, "How many they are"),
        Column("score_on_all", FLOAT, "On every all-Roman token, as the post scores them"),
        Column("identity", TEXT, "The commit on Hugging Face, or a checksum of the folder"),
        Column("embeddings", TEXT, "Checksum of the embeddings that were read"),
    ),
)
LETTER_KNOWLEDGE = Table(
    f"{FOLDER}/letter_knowledge.parquet",
    "The scores of the model's checkpoints in the order listed, or else of the model itself",
    (
        Column("checkpoint", TEXT, "The revision, or the folder's name; else the model's source"),
        Column("step", INTEGER, "The training step in that name; null unless every name has one"),
        *SCORES.columns,
    ),
)
ALL_MODELS = Table(
    "spelling_probes.parquet",
    "The scores of every model and checkpoint",
    (Column("model", TEXT, "The model's name in the config"), *LETTER_KNOWLEDGE.columns),
)
