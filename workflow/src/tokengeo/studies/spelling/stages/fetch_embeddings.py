"""Download the one weight file that holds a checkpoint's embedding matrix."""

from tokengeo.models.sources import obtain
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, no_params
from tokengeo.store.files import write_record
from tokengeo.studies.spelling.checkpoints.listing import per_checkpoint
from tokengeo.studies.spelling.checkpoints.outputs import CHECKPOINT, EMBEDDINGS_FETCHED


def run(job: Job, params: None) -> None:
    checkpoint = job.record(CHECKPOINT)
    if (base := checkpoint.get("base")) and checkpoint["revision"]:
        obtain(checkpoint["source"], checkpoint["revision"], weights=False)  # the adapter's own
    whole = base or checkpoint
    if commit := whole["revision"]:
        from tokengeo.models.embedding_matrix import EmbeddingMatrix

        folder, _ = obtain(whole["source"], commit, weights=False)
        EmbeddingMatrix(folder).download(whole["source"], commit)
    write_record(job.outputs[EMBEDDINGS_FETCHED], {})


STAGE = Stage(
    name="fetch_embeddings",
    jobs=per_checkpoint,
    params=no_params,
    run=run,
    downloads=True,
    is_gate=True,
    still_holds=lambda record: False,  # the cache may have been emptied
)
