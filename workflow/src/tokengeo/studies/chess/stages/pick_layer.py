"""The layer whose probes do best on the validation games."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.store.files import write_record
from tokengeo.store.rows import spooled_rows
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.outputs import LAYER, LAYER_SCORES, SWEEP_ACTIVATIONS, SWEEP_PAIRS
from tokengeo.studies.chess.stages.select_sweep import swept_models


@dataclass(frozen=True)
class Params:
    """How the probes are trained."""

    inverse_penalty: float

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.probes.inverse_penalty)


def run(job: Job, params: Params) -> None:
    from tokengeo.probes.paired import fit_probes

    pairs, shards = job.table(SWEEP_PAIRS), job.array_shards(SWEEP_ACTIVATIONS)
    rows = []
    for index, layer in enumerate(shards[0]["layer"].tolist()):
        with spooled_rows(shards, index, job.folder) as read:
            for fit in fit_probes(pairs, read, params.inverse_penalty, "validation"):
                rows.append(
                    {"layer": layer, "label": fit.label, "accuracy": fit.accuracy, "f1": fit.f1}
                )
    scores = pd.DataFrame(rows)
    means = scores.groupby("layer")["accuracy"].mean()
    best = int(means.index[int(means.argmax())])
    job.write(LAYER_SCORES, scores)
    write_record(job.outputs[LAYER], {"layer": best})
    print(f"The sweep picked layer {best}.")


STAGE = Stage(name="pick_layer", jobs=swept_models, params=Params.from_config, run=run, version=1)
