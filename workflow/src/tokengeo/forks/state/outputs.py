"""What the stages that read the state store."""

from dataclasses import dataclass

from tokengeo.forks.claims.outputs import curve_predictors_of, with_interval
from tokengeo.forks.curves.outputs import STEP
from tokengeo.forks.outputs import CHARGE_MODES, ForkOutputs
from tokengeo.store.outputs import FLAG, FLOAT, INTEGER, TEXT, ArrayStore, Column, Table

SAME_SAMPLES = "the very samples that confirm the forks"  # what the curve's own entropy `needs`


def layer_array(layer: int) -> str:
    """The name of a layer's array in `StateOutputs.states`."""
    return f"layer_{layer}"


@dataclass(frozen=True)
class StateOutputs:
    """They lie beside those of a study's search."""

    search: ForkOutputs

    @property
    def states(self) -> ArrayStore:
        """All that later stages need of the model."""
        return ArrayStore(
            f"{self.search.folder}/activations/steps/{{shard}}.zarr",
            "The residual just before each step of the base, and at its end: `layer_N[state, dim]` "
            "in float16, divided by `rms[state, layer]`. Per step: `top_tokens`, "
            "`top_probabilities`, `entropy`, and in `frame` what the holonomy needs",
        )

    @property
    def geometry(self) -> Table:
        """The holonomy needs no swap."""
        columns = (
            self.search.key,
            STEP,
            Column("token1", INTEGER, "Id of the likeliest token, which the base may not take"),
            Column("token2", INTEGER, "Id of the second likeliest"),
            Column("p1", FLOAT, "Probability of the first"),
            Column("p2", FLOAT, "Probability of the second"),
            Column("entropy", FLOAT, "Of the next token, in nats"),
            Column("charge", FLOAT, "`4 p1 p2`"),
            Column("blurriness", FLOAT, "The charge times the volume of unit `z`, `v1` and `v2`"),
            Column("degenerate", FLAG, "Whether `q` is zero"),
            *(
                Column(f"q_norm_{mode}", FLOAT, f"Length of `q` at the base's token, {mode} charge")
                for mode in CHARGE_MODES
            ),
        )
        path = f"{self.search.folder}/step_geometry.parquet"
        return Table(path, "The geometry at each step of the base, or at its first token", columns)

    @property
    def probed_curve(self) -> Table:
        """The probes' predictions."""
        columns = (
            self.search.key,
            STEP,
            Column("layer", INTEGER, "The block whose output is read, from 1"),
            Column("probability", FLOAT, "Of the base's own answer, as the probe predicts it"),
        )
        about = f"The curve as read by linear probes that never saw the {self.search.problem}"
        return Table(f"{self.search.folder}/probed_curve.parquet", about, columns)

    @property
    def curve_probe(self) -> Table:
        """How good those are."""
        columns = (
            Column("predictor", TEXT, "Such as `position` or `layer 12`"),
            Column("layer", INTEGER, "The block whose output is read; null for a baseline"),
            *with_interval("r2", "Share of a constant's squared error that it removes, held out"),
            *with_interval("gain", "What a layer adds in `r2` to position and entropy"),
            Column("problems", INTEGER, f"The {self.search.problem}s whose base has an answer"),
            Column("note", TEXT, "Why the measures are null or rough; else empty"),
        )
        path = f"{self.search.folder}/figures/curve_probe.parquet"
        return Table(path, "How well each layer predicts the chance of the base's answer", columns)

    @property
    def predictors(self) -> Table:
        """Of confirmed forks."""
        return curve_predictors_of(self.search)
