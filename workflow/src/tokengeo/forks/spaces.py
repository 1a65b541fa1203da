"""q is a turn of y in the space of z and the embeddings. In OPT-350m, y lies in another."""

from tokengeo.store.arrays import Arrays

NO_Q = (
    "the model's embeddings have another width than its residual stream, so the holonomy cannot "
    "act on y"
)


def has_q(activations: Arrays) -> bool:
    """Whether q is defined for a shard of branch activations. Blurriness always is."""
    return activations.shape("z")[-1] == activations.shape("y_greedy")[-1]
