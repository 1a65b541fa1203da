"""A model as the `model` rule left it."""

from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.models.description import Description
from tokengeo.store.files import read_record


def fetched_model(record_path: Path) -> tuple[Path, Description]:
    record = read_record(record_path)
    folder = Path(record["folder"])
    if not folder.is_dir():
        raise UserError(
            f"{record['source']} was fetched to {folder}, which this machine does not have. Keep "
            "HF_HOME on a shared file system; if the files were deleted, `hf download "
            f"{record['source']} --revision {record['revision']}` brings them back."
        )
    return folder, Description(**record["description"])
