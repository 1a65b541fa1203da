"""The tables behind the figures that every study of forks has."""

from tokengeo.forks.outputs import STEP, ForkOutputs
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column, Table

CHARGE_MODE = Column("charge_mode", TEXT, "`varying` or `frozen`")
COMPONENTS = (
    Column("pc1", FLOAT, "Score on the first principal component"),
    Column("pc2", FLOAT, "On the second"),
)


def ablations_of(outputs: ForkOutputs) -> Table:
    """A study's table of q under each rotation."""
    columns = (
        *COMPONENTS,
        Column("rotation", TEXT, "Such as `the holonomy` or `a random plane`"),
        Column("share", FLOAT, "Of that rotation's variance, in the two components"),
        CHARGE_MODE,
    )
    path = f"{outputs.folder}/figures/ablations.parquet"
    return Table(path, "Each `q` of the holonomy and of every other rotation", columns)


def picture_of(outputs: ForkOutputs) -> Table:
    """A study's table of q's ears and lines, and of the same plot redrawn."""
    columns = (
        outputs.key,
        STEP,
        Column("tokens", TEXT, "The greedy token and the runner-up"),
        Column("residual", TEXT, "`greedy` or `branch`"),
        Column("ray", TEXT, "`left ear`, `right ear`, `greedy line`, `branch line`, or empty"),
        *(Column(f"pc{n}", FLOAT, f"On principal component {n}, from q = 0") for n in (1, 2, 3)),
        *(
            Column(f"redrawn_pc{n}", FLOAT, f"In another {outputs.problem}'s context, or null")
            for n in (1, 2, 3)
        ),
        Column("share", FLOAT, "Of the variance, in two components"),
        Column("r_squared", FLOAT, "Of the redrawn plot for the real one, in those two"),
        CHARGE_MODE,
    )
    path = f"{outputs.folder}/figures/ears_and_lines.parquet"
    return Table(path, "Each `q` with its ear or line, and where it is redrawn", columns)


def predictors_of(outputs: ForkOutputs) -> Table:
    """The table of a study that ranks its swaps."""
    return _predictors(
        outputs,
        "How well each predictor finds the swaps that change the answer",
        ("swaps", "branch"),
        Column("forks", INTEGER, "Those of them that change the answer"),
    )


def curve_predictors_of(outputs: ForkOutputs) -> Table:
    """The table of a study that ranks the steps of its curves."""
    return _predictors(
        outputs,
        "How well each predictor finds the forks that sampling confirms",
        ("steps", "sampled"),
        Column("forks", INTEGER, "Those of them with a confirmed fork"),
        Column("undecided", INTEGER, "Those of the others whose interval reaches a size of 0.3"),
        *with_interval("matched_auroc", "The AUROC among steps that were as easy to confirm"),
        Column("matched_order", TEXT, "The order learned for it"),
    )


def _predictors(outputs: ForkOutputs, about: str, words: tuple[str, str], *own: Column) -> Table:
    ranked, spent = words
    columns = (
        Column("predictor", TEXT, "Such as `p2`, `random order` or the user's `FILE.py:FUNCTION`"),
        Column("needs", TEXT, "What it must have before a branch is generated"),
        *with_interval(
            "auroc", f"For telling forks from other {ranked} of held-out {outputs.problem}s"
        ),
        Column("auroc_order", TEXT, "`high first`, `low first`, or `mixed` if the folds differ"),
        *with_interval(
            "forks_per_1000_tokens", f"Found in its order with a quarter of the {spent} tokens"
        ),
        *with_interval("share_of_forks", "The same forks, as a share of all"),
        Column("budget_order", TEXT, "The order learned for those two measures"),
        Column(ranked, INTEGER, f"{ranked.capitalize()} that were ranked"),
        *own,
        Column("problems", INTEGER, f"The {outputs.problem}s that they belong to"),
        Column("note", TEXT, "Why the measures are null or rough; else empty"),
    )
    return Table(f"{outputs.folder}/figures/fork_predictors.parquet", about, columns)


def with_interval(name: str, meaning: str) -> tuple[Column, ...]:
    """A measure's column, and those of its two ends."""
    return (
        Column(name, FLOAT, meaning),
        Column(f"{name}_low", FLOAT, "Lower end of its 95% interval"),
        Column(f"{name}_high", FLOAT, "Upper end"),
    )
