"""The swap search on the plain path, which models that cannot share prefixes take."""

from functools import partial

from speed.generate_baselines import from_the_greedy_cache
from speed.rows import Row, paired, same_items
from speed.swap_search import CAREFUL_USER, branches_of, chess_work, searcher
from tokengeo.config.schema import Resources
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.plain_model import PlainModel


def rows(bench):
    """Both sides run the very same transformers model."""
    work, model = chess_work(bench), PlainModel(bench.plain)
    cache_tokens = model.cache_tokens(bench.options.cache_gb)
    search = searcher(
        work, TransformersBackend(model, work.limits, Resources().batch_size, cache_tokens)
    )
    results = search()
    baseline = partial(from_the_greedy_cache, bench, work, results)
    ours, theirs = paired(search, baseline, bench.options.rounds)
    agreement = same_items(branches_of(ours.result), theirs.result)
    yield Row(
        "Swap search, plain path", CAREFUL_USER, ours.seconds, theirs.seconds, "1×", *agreement
    )
