"""What the spelling study stores, up to its verdicts and figures."""

import pyarrow as pa

from tokengeo.setup.identity import ModelRecord
from tokengeo.store.outputs import FLAG, FLOAT, INTEGER, TEXT, ArrayStore, Column, Table

FOLDER = "models/{model}/spelling"

TOKEN = Column("token", INTEGER, "The token's id")
TOKEN_TEXT = Column("text", TEXT, "What the token spells")
WORD = Column("word", TEXT, "That in lower case, without its space; empty unless all-Roman")
FIRST_LETTER = Column("first_letter", TEXT, "In upper case; empty unless all-Roman")
DISTANCE = Column("distance", pa.float32(), "From the embedding to the centroid of all tokens")
TOKENS = Table(
    f"{FOLDER}/tokens.parquet",
    "The vocabulary",
    (
        TOKEN,
        TOKEN_TEXT,
        Column("roman", FLAG, "Whether it is all Roman letters, after at most one space"),
        WORD,
        FIRST_LETTER,
        DISTANCE,
    ),
)
EMBEDDINGS = ArrayStore(f"{FOLDER}/embeddings.zarr", "`embedding[token, dim]` and `centroid[dim]`")

LETTER_PROBES = ArrayStore(
    f"{FOLDER}/letter_probes.zarr",
    "The first-letter probes: `weight[letter, dim]`, `bias`, and `held_out[token]`",
)
SCORE_COLUMNS = (
    Column("property", TEXT, "Such as `first letter` or `presence`"),
    Column("label", TEXT, "The class that the probe tells from the rest, such as `A`"),
    Column("tokens", TEXT, "Which tokens are scored: `held_out` or `all`"),
    Column("positives", INTEGER, "Those in the class"),
    Column("negatives", INTEGER, "Those outside it"),
    Column("f1", FLOAT, "On those tokens as they are"),
    Column("balanced_f1", FLOAT, "With positives and negatives weighted equally"),
    Column("balanced_accuracy", FLOAT, "With positives and negatives weighted equally"),
    Column("probe", TEXT, "`linear`, `mlp`, or `random` for a linear one on random embeddings"),
    Column("norm", pa.float32(), "Length of the weight vector, for `linear` alone"),
)
LETTER_SCORES = Table(
    f"{FOLDER}/letter_scores.parquet", "How well each first-letter probe does", SCORE_COLUMNS
)
PROPERTY_SCORES = Table(
    f"{FOLDER}/property_scores.parquet",
    "How well the other probes and all controls do",
    SCORE_COLUMNS,
)

TRIAL = Column("trial", INTEGER, "Number of the trial, across shards")
EDIT = Column("edit", TEXT, "`none`, or such as `pushback` or `add_equal`")
AMOUNT = Column("amount", FLOAT, "The k of a pushback, or the size of an addition")
SAID = Column("said", TEXT, "The letter that the output names, or empty")
_EDITED_TOKEN = (
    TOKEN,
    EDIT,
    AMOUNT,
    Column("letter", TEXT, "The letter that is pushed back or added"),
    TOKEN_TEXT,
    WORD,
    FIRST_LETTER,
    Column("held_out", FLAG, "Whether the token is all-Roman and was kept from the probes"),
    Column("by_cosine", TEXT, "The letter whose probe has the greatest cosine, bias folded in"),
    Column("by_logit", TEXT, "The letter whose probe has the greatest logit after the edit"),
    Column("distance", DISTANCE.type, "From the edited embedding to the centroid"),
    Column("gap_share", pa.float32(), "Length of the edit, in class gaps of `letter`'s probe"),
    Column("output", TEXT, "The model's likeliest token, when asked for the first letter"),
    SAID,
)
LETTER_TRIALS = Table(
    f"{FOLDER}/prompts/{{shard}}.letters.parquet",
    "The first letter of each token under each edit",
    (TRIAL, *_EDITED_TOKEN),
)
LONG_TOKEN_TRIALS = Table(
    f"{FOLDER}/long_tokens.parquet",
    "The first letter of each long token under pushback, and with a further letter erased",
    _EDITED_TOKEN,
)
PRESENCE_TRIALS = Table(
    f"{FOLDER}/prompts/{{shard}}.presence.parquet",
    "The model's answers on whether a token holds a letter",
    (
        TRIAL,
        TOKEN,
        Column("letter", TEXT, "The letter asked about"),
        Column("present", FLAG, "Whether the token holds it"),
        Column("p_yes", FLOAT, "Probability of yes, summed over its spellings"),
        Column("p_no", FLOAT, "Probability of no, summed over its spellings"),
    ),
)
TREES = Table(
    f"{FOLDER}/prompts/{{shard}}.trees.parquet",
    "The likely spellings of each example, with a row for each node",
    (
        Column("text", TEXT, "The string that is spelled"),
        Column("path", TEXT, "The letters so far; a full stop ends a spelling"),
        Column("probability", FLOAT, "Of the whole path"),
    ),
)
DEFINITION_TRIALS = Table(
    f"{FOLDER}/prompts/{{shard}}.definitions.parquet",
    "The definition of each token under each edit",
    (
        TRIAL,
        Column("group", TEXT, "`word`, `other word`, `near centroid`, `glitch` or `ordinary`"),
        *_EDITED_TOKEN,
        Column("definition", TEXT, "The model's greedy definition"),
    ),
)
GLITCH_DEFINITIONS = Table(
    f"{FOLDER}/glitch_definitions.parquet",
    "The post's glitch tokens and as many ordinary ones; empty without GPT-J's vocabulary",
    tuple(column for column in DEFINITION_TRIALS.columns if column is not TRIAL),
)

SENTENCE_MODEL = ModelRecord(
    "setup/sentence_model.json", "Which model compares definitions", subfolders=True
)
DEFINITIONS = Table(
    f"{FOLDER}/definitions.parquet",
    "Every definition, and how much of the token's meaning it keeps",
    (
        *DEFINITION_TRIALS.columns,
        Column("similarity", FLOAT, "Cosine with the unedited token's definition; NaN if empty"),
        Column("similarity_to_other", FLOAT, "Cosine with that of another token of the group"),
    ),
)
