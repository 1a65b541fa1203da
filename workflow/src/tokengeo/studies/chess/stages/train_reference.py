"""Train a small chess model, of which it is known whether it holds a board."""

from tokengeo.config.schema import Size
from tokengeo.models.sources import REFERENCE_PREFIX
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.setup.outputs import TRAINED_MODEL
from tokengeo.store.files import replacing
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.reference.recipe import Recipe

VOCABULARY = 16_000  # about


def recipe_of(config: ChessConfig, job: Wildcards) -> Recipe:
    """The settings of the job."""
    variant = config.models[job.model].source.removeprefix(REFERENCE_PREFIX)
    return Recipe.of(config.reference, variant, config.seed)


def run(job: Job, params: Recipe) -> None:
    with replacing(job.outputs[TRAINED_MODEL]) as folder:
        params.train(folder, job.runtime.device)


def size(config: ChessConfig) -> Size:
    """Of the model that is to be trained."""
    layers, width = config.reference.layers, config.reference.width
    per_block = 10 * width**2  # four square matrices for attention, three double ones for the MLP
    parameters = layers * per_block + 2 * VOCABULARY * width
    return Size(parameters=parameters, layers=layers, width=width, key_width=width)


STAGE = Stage(
    name="train_reference",
    jobs=lambda config: [Wildcards(name) for name in config.reference_models()],
    params=recipe_of,
    run=run,
    version=2,
)
