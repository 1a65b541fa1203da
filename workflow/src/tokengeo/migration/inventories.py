"""The inventory of a run, whichever format it was stored in."""

from contextlib import suppress
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.migration.format_1_inventory import Format1Inventory, is_format_1_run
from tokengeo.pipeline.inventory import FingerprintedInventory, Inventory
from tokengeo.store.files import DamagedStoreError, read_record
from tokengeo.store.manifest import RUN_MANIFEST
from tokengeo.store.receipts import RECEIPTS
from tokengeo.store.writer import WRITER


def is_run(folder: Path) -> bool:
    """Whether some call of the workflow has stored anything in `folder`."""
    return (folder / RUN_MANIFEST).is_file() or is_format_1_run(folder)


def inventory_of(folder: Path) -> Inventory:
    """It is an error if `folder` holds no run."""
    manifest = folder / RUN_MANIFEST
    if manifest.is_file():
        return FingerprintedInventory(folder)
    if (folder / RECEIPTS).is_dir():
        raise DamagedStoreError(manifest, "it is gone")
    if not is_format_1_run(folder):
        raise UserError(f"{folder} is not a run: it has no {RUN_MANIFEST} and no provenance.json.")
    return Format1Inventory(folder)


def check_can_continue(folder: Path) -> None:
    """Jobs would replace the outputs of a run in format 1, or in a later format than today's."""
    if (folder / RUN_MANIFEST).is_file():
        with suppress(DamagedStoreError):  # it is written anew
            read_record(folder / RUN_MANIFEST)
    elif (
        is_format_1_run(folder)
        and not (folder / RECEIPTS).is_dir()
        and not (folder / WRITER).exists()
    ):
        raise UserError(
            f"{folder} is in format 1, which can be read but not continued. Continue it once with "
            "commit 1ccd5ca, or choose another `run`."
        )
