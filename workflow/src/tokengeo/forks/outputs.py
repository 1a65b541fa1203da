"""What the swap search and its later stages store."""

from dataclasses import dataclass

import pyarrow as pa

from tokengeo.store.outputs import (
    FLAG,
    FLOAT,
    INTEGER,
    TEXT,
    TOKEN_IDS,
    ArrayStore,
    Column,
    Record,
    Table,
)

CHARGE_MODES = ("varying", "frozen")
RESIDUALS = ("greedy", "branch")
RUNNER_UP = 2  # a rank
STEP = Column("step", INTEGER, "Place of the swapped token in the greedy completion, from 0")
RANK = Column("rank", INTEGER, "Rank of the token swapped in: 2 for the runner-up")
TOKEN_PAIR = (
    Column("token1", INTEGER, "Id of the greedy token"),
    Column("token2", INTEGER, "Id of the token swapped in"),
)
SIGNIFICANT = Column(
    "significant", FLAG, "Whether the two answers differ; null if they could not be compared"
)
_FINISHES = "`stop`; `length` if it was cut off; `ran_on` if it was ended before a new question"


@dataclass(frozen=True)
class ForkOutputs:
    """The outputs of one study, which has its own words for a problem and for an answer."""

    folder: str  # such as `models/{model}`
    problem: str  # names the key column, such as `game`
    answer: str  # as in the column `greedy_move`
    ranked: bool = False  # whether tokens below the runner-up may be tried, so a swap has a `rank`

    @property
    def key(self) -> Column:
        """The column that says which problem a row belongs to."""
        return Column(self.problem, INTEGER, f"Number of the {self.problem}")

    @property
    def swap_columns(self) -> tuple[Column, ...]:
        """The columns that say which swap a row belongs to."""
        return (self.key, STEP, RANK) if self.ranked else (self.key, STEP)

    @property
    def swap_keys(self) -> list[str]:
        """Their names."""
        return [column.name for column in self.swap_columns]

    def completion_columns(self, prefix: str = "", note: str = "") -> tuple[Column, ...]:
        """The tokens, text, finish and forced answer of one completion."""
        return (
            Column(f"{prefix}tokens", TOKEN_IDS, f"Ids of the whole completion{note}"),
            Column(f"{prefix}text", TEXT, f"Its text, without the stop token{note}"),
            Column(f"{prefix}finish", TEXT, f"{_FINISHES}{note}"),
            Column(f"{prefix}forced_{self.answer}", TEXT, f"What follows the cue{note}"),
        )

    def answer_columns(self, prefix: str = "") -> list[str]:
        """The names of the columns from which a completion's answer is read."""
        return [column.name for column in self.completion_columns(prefix)[1:]]

    @property
    def greedy(self) -> Table:
        """The greedy completions."""
        texts, floats = pa.list_(TEXT), pa.list_(FLOAT)
        columns = (
            self.key,
            Column("prompt", TOKEN_IDS, "Ids of the prompt, with the chat template"),
            *self.completion_columns(),
            Column("runner_up", TOKEN_IDS, "Id of the second likeliest token at each step"),
            Column("pieces", texts, "Text of each token"),
            Column("runner_up_pieces", texts, "Text of each runner-up"),
            Column("p1", floats, "Probability of each token"),
            Column("p2", floats, "Probability of each runner-up"),
        )
        path = f"{self.folder}/completions/{{shard}}.greedy.parquet"
        return Table(path, f"The greedy completion of each {self.problem}", columns)

    @property
    def swaps(self) -> Table:
        """The branches."""
        piece = Column("piece", TEXT, "Text of the token swapped in")
        columns = (
            *self.swap_columns,
            *TOKEN_PAIR,
            *([piece] if self.ranked else []),
            Column("p1", FLOAT, "Probability of the greedy token, from the generator"),
            Column("p2", FLOAT, "Probability of the token swapped in, from the generator"),
            *self.completion_columns(),
            *self.completion_columns("noise_", ", when resumed from the greedy token; else null"),
        )
        path = f"{self.folder}/completions/{{shard}}.swaps.parquet"
        return Table(path, "The completion that follows each swap", columns)

    @property
    def cost(self) -> Record:
        """What a shard of the search took."""
        return Record(f"{self.folder}/completions/{{shard}}.cost.json", "Tokens, seconds, backend")

    @property
    def answers(self) -> Table:
        """What each swap does to the answer."""
        columns = (
            *self.swap_columns,
            Column("greedy_status", TEXT, "`parsed`, or why the greedy text gives no answer"),
            Column("branch_status", TEXT, "The same for the branch"),
            Column("cut_off", FLAG, "Whether either completion hit the length limit"),
            Column("basis", TEXT, "The answers compared: `parsed`, `forced` or `none`"),
            Column(f"greedy_{self.answer}", TEXT, "The greedy completion's answer, if it has one"),
            Column(f"branch_{self.answer}", TEXT, "The branch's"),
            SIGNIFICANT,
            Column("noise_checked", FLAG, "Whether it was also resumed from the greedy token"),
            Column(
                "noise_changed", FLAG, "Whether that changed the answer; null if not comparable"
            ),
        )
        return Table(f"{self.folder}/answers.parquet", "Both answers of each swap", columns)

    @property
    def agreement(self) -> Record:
        """How far forced answers can be trusted."""
        return Record(
            f"{self.folder}/forced_agreement.json",
            "The completions with a `readable` answer, and those of them that `agree` when forced",
        )

    @property
    def activations(self) -> ArrayStore:
        """What the holonomy needs at every swap."""
        return ArrayStore(
            f"{self.folder}/activations/branch/{{shard}}.zarr",
            "`z`, `g`, `y_greedy`, `y_branch` as `[swap, dim]`; `p1`, `p2`, `entropy`; `embedding` "
            "and `unembedding` as `[token, dim]`; `*_volume[greedy_step]`, the blurriness without "
            "its charge",
        )

    @property
    def holonomy(self) -> Table:
        """The geometry of each swap, as numbers."""
        norms = (
            Column(f"q_norm_{mode}_{residual}", FLOAT, f"Length of {residual} `q`, {mode} charge")
            for mode in CHARGE_MODES
            for residual in RESIDUALS
        )
        columns = (
            *self.swap_columns,
            *TOKEN_PAIR,
            Column("p1", FLOAT, "Probability of the greedy token, in the pass that gives `z`"),
            Column("p2", FLOAT, "Probability of the token swapped in, in that pass"),
            Column("top_pair_agrees", FLAG, "Whether that pass has the two tokens on top"),
            SIGNIFICANT,
            Column("charge", FLOAT, "`4 p1 p2`"),
            Column("blurriness", FLOAT, "The charge times the volume of unit `z`, `v1` and `v2`"),
            Column("degenerate", FLAG, "Whether `q` is zero"),
            *norms,
            Column("used", FLAG, "Whether it is a significant point that the claims use"),
        )
        return Table(f"{self.folder}/holonomy.parquet", "The geometry of each swap", columns)

    @property
    def q(self) -> ArrayStore:
        """The displacements of the significant swaps."""
        return ArrayStore(
            f"{self.folder}/holonomy.zarr",
            "Per significant swap: `q[point, charge_mode, residual, dim]` and `used`",
        )

    @property
    def steering_plan(self) -> ArrayStore:
        """The directions to add."""
        path = f"{self.folder}/steering/{{shard}}.zarr"
        return ArrayStore(path, "The directions added: `vector[point, direction, dim]`")

    @property
    def steered(self) -> Table:
        """The completions that follow each addition."""
        columns = (
            self.key,
            STEP,
            Column("direction", TEXT, "`q` under a charge mode, a random direction, or `zero`"),
            Column("size", FLOAT, "Length added, as a share of the residual's"),
            *self.completion_columns(),
        )
        path = f"{self.folder}/steering/{{shard}}.parquet"
        return Table(path, "The completion that follows each steering vector", columns)
