"""What the stages of answer curves store."""

from dataclasses import dataclass

import pyarrow as pa

from tokengeo.forks.outputs import ForkOutputs
from tokengeo.store.outputs import FLAG, FLOAT, INTEGER, TEXT, TOKEN_IDS, Column, Table

STEP = Column("step", INTEGER, "Number of tokens of the base completion before this place")
_FLOATS = pa.list_(FLOAT)
_OTHER_TOKEN = Column("token", INTEGER, "Id of the token in the base's place; null for a sentence")
_SIZE = (
    Column("size", FLOAT, "Total variation distance between the answers of the two sides"),
    Column("low", FLOAT, "Lower end of its 95% interval"),
    Column("high", FLOAT, "Upper end"),
)


@dataclass(frozen=True)
class CurveOutputs:
    """They lie beside those of a study's search."""

    search: ForkOutputs

    def _table(self, name: str, about: str, *columns: Column) -> Table:
        return Table(f"{self.search.folder}/{name}.parquet", about, (self.search.key, *columns))

    @property
    def steps(self) -> Table:
        """What the sampler knew of each step before it began."""
        return self._table(
            "sampling/{shard}.steps",
            "The steps of each base completion: its tokens, or its sentences",
            STEP,
            Column("character", INTEGER, "Where the step starts in the completion's text"),
            Column("taken", FLOAT, "Chance that a sample from just before the step follows it"),
            Column("alternatives", TOKEN_IDS, "Ids of the other tokens that may be sampled there"),
            Column("probabilities", _FLOATS, "Their chances"),
            Column("pieces", pa.list_(TEXT), "Their texts"),
        )

    @property
    def samples(self) -> Table:
        """The continuations."""
        return self._table(
            "sampling/{shard}.samples",
            "The continuations sampled along each base completion, in the order drawn",
            STEP,
            Column("token", INTEGER, "Id of the token that it was given there; null if none"),
            Column("tokens", TOKEN_IDS, "Ids from that step on"),
            Column("character", INTEGER, "Characters of the base's text that come before `text`"),
            Column("text", TEXT, "The rest of its text, without the stop token"),
            *self.search.completion_columns()[2:],
            Column("cost", INTEGER, "Tokens that it took of the budget, with its forced answer"),
        )

    @property
    def curve(self) -> Table:
        """The estimate."""
        return self._table(
            "curve",
            "The answers of samples from just before each step. The last step is the base's end",
            STEP,
            Column("answer", TEXT, "In its commonest spelling; null for no answer"),
            Column("probability", FLOAT, "Its estimated probability"),
            *_SIZE[1:],
        )

    @property
    def alternatives(self) -> Table:
        """Everything that might have been a fork."""
        return self._table(
            "alternatives",
            "How far each alternative token, or each resampled sentence, moves the answers",
            STEP,
            _OTHER_TOKEN,
            Column("probability", FLOAT, "Chance that a sample from just before the step takes it"),
            Column("samples", INTEGER, "Continuations sampled after it"),
            Column("mean_tokens", FLOAT, "About what one such continuation costs"),
            *_SIZE,
            Column("fork", FLAG, "Whether sampling confirms that the answers differ"),
            Column("differs_in_answering", FLAG, "Whether one side gives no answer more often"),
        )

    @property
    def forks(self) -> Table:
        """The confirmed ones."""
        return self._table(
            "forks",
            "The steps at which sampling confirms that another token leads to other answers",
            STEP,
            _OTHER_TOKEN,
            Column("character", INTEGER, "Where the step starts in the completion's text"),
            Column("taken", TEXT, "Text of the base's token or sentence"),
            Column("alternative", TEXT, "Text of the other token; null for a sentence"),
            Column("probability", FLOAT, "Chance that a sample from just before the step takes it"),
            *_SIZE,
            Column("answer", TEXT, "The answer that the base's side favours most over the other"),
            Column("other_answer", TEXT, "The answer that the other side favours most"),
            Column("right", FLOAT, "Chance of the truth on the base's side; null without a truth"),
            Column("other_right", FLOAT, "The same on the other side"),
        )

    @property
    def fork_samples(self) -> Table:
        """What a reader is shown of a fork."""
        return self._table(
            "fork_samples",
            "The continuations sampled on either side of each fork, with their answers",
            STEP,
            _OTHER_TOKEN,
            Column("side", TEXT, "`taken` or `other`"),
            Column("text", TEXT, "What follows the base's text from the fork's `character` on"),
            Column("finish", TEXT, "`stop`, `length` or `ran_on`"),
            Column("answer", TEXT, "As in the curve"),
            Column("right", FLAG, "Whether that is the truth; null if either is missing"),
        )

    @property
    def sentences(self) -> Table:
        """The curve by sentence."""
        return self._table(
            "sentences",
            "Each sentence of the base completion, and how far it moves the curve",
            Column("sentence", INTEGER, "Its number, from 0"),
            STEP,
            Column("text", TEXT, "Its text. Joined, the sentences give the completion"),
            Column("shift", FLOAT, "Total variation distance between the curve before and after"),
            Column("towards", TEXT, "The answer that gains most; null for no answer"),
        )

    @property
    def settled(self) -> Table:
        """One row for each curve."""
        return self._table(
            "settled",
            "Where each base completion's answer is settled, and what its curve cost",
            Column("answer", TEXT, "The base's own answer, or its forced one; null if it has none"),
            Column("right", FLAG, "Whether that is the truth; null if either is missing"),
            Column("length", INTEGER, "Tokens of the base completion"),
            Column("step", INTEGER, "From here on the curve gives that answer 0.9 or more"),
            Column("forks", INTEGER, "Steps with a fork"),
            Column("detectable_size", FLOAT, "Size from which a typical fork would be confirmed"),
            Column("samples", INTEGER, "Continuations sampled"),
            Column("tokens", INTEGER, "What they cost"),
        )
