"""A logistic probe per label, with random and with matched negatives, scored on the test games."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, per_model
from tokengeo.store.arrays import write_arrays
from tokengeo.store.rows import spooled_rows
from tokengeo.studies.chess.config import STUDY
from tokengeo.studies.chess.games.examples import NEGATIVES
from tokengeo.studies.chess.games.labels import LABELS
from tokengeo.studies.chess.outputs import (
    COVERAGE,
    POOL_PAIRS,
    PROBE_ACTIVATIONS,
    PROBE_SCORES,
    PROBES,
)
from tokengeo.studies.chess.stages.pick_layer import Params

SCORES = ("label", "negatives", "accuracy", "f1", "accuracy_other")


def run(job: Job, params: Params) -> None:
    from tokengeo.probes.paired import fit_probes

    pairs, shards = job.table(POOL_PAIRS), job.array_shards(PROBE_ACTIVATIONS)
    weights = np.full((len(NEGATIVES), len(LABELS), shards[0].shape("y")[-1]), np.nan, np.float32)
    biases = np.full(weights.shape[:2], np.nan, np.float32)
    rows = []
    # One thread: these problems are too small to share, and the result stays the same anywhere.
    with spooled_rows(shards, 0, job.folder) as read, threadpool_limits(1):
        for fit in fit_probes(pairs, read, params.inverse_penalty, "test"):
            place = NEGATIVES.index(fit.negatives), LABELS.index(fit.label)
            weights[place], biases[place] = fit.probe.weight, fit.probe.bias
            rows.append({name: getattr(fit, name) for name in SCORES})

    table = job.table(COVERAGE).merge(pd.DataFrame(rows), on=["label", "negatives"], how="left")
    table["rank"] = table.groupby("negatives")["accuracy"].rank(method="first").astype("Int64")
    job.write(PROBE_SCORES, table)
    with write_arrays(job.outputs[PROBES], {"layer": int(shards[0]["layer"][0])}) as store:
        store.put("negatives", ["negatives"], NEGATIVES)
        store.put("label", ["label"], LABELS)
        store.put("weight", ["negatives", "label", "dim"], weights)
        store.put("bias", ["negatives", "label"], biases)


STAGE = Stage(name="train_probes", jobs=per_model(STUDY), params=Params.from_config, run=run)
