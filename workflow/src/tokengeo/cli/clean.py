"""`tokengeo clean`: remove the results that no run uses."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from tokengeo.cli.folders import runs_in
from tokengeo.errors import UserError
from tokengeo.migration.inventories import inventory_of
from tokengeo.pipeline.inventory import FingerprintedInventory
from tokengeo.store.checksums import DIGITS, digest_of
from tokengeo.store.files import remove
from tokengeo.store.receipts import all_receipts, receipt_path
from tokengeo.store.results import STORE, Result
from tokengeo.store.writer import WRITER, lock_run


def clean_runs(folders: Sequence[Path], dry_run: bool) -> None:
    """The runs must share a parent folder."""
    with ExitStack() as locks:
        current = [folder for folder in folders if (folder / WRITER).is_file()]
        for folder in () if dry_run else current:
            locks.callback(lock_run(folder).release)
        wanted = set(_settings_of_unfinished_jobs(folders[0].parent))
        for folder in folders:
            if folder in current:
                _clean(FingerprintedInventory(folder), wanted, dry_run)
            else:
                print(f"{folder}: left as it is, since it is in an older format.")


def _settings_of_unfinished_jobs(results: Path) -> Iterator[str]:
    """A result with these settings may turn out to be what such a job needs."""
    for folder in runs_in(results):
        with suppress(UserError):  # a run that this release cannot read takes nothing from it
            if isinstance(inventory := inventory_of(folder), FingerprintedInventory):
                for path in inventory.faults(inventory.makers, checksums=False):
                    yield digest_of(inventory.manifest.jobs[inventory.makers[path]].settings)


def _clean(inventory: FingerprintedInventory, wanted: set[str], dry_run: bool) -> None:
    folder, verb = inventory.folder, "would remove" if dry_run else "removed"
    receipts = all_receipts(folder)
    dropped = [job for job in receipts if job not in inventory.manifest.jobs]
    in_use = {receipt.fingerprint for job, receipt in receipts.items() if job not in dropped}
    entries = sorted(folder.glob(f"{STORE}/{'[0-9a-f]' * DIGITS}"))
    leftovers = [r for entry in entries if entry.name not in in_use and (r := Result.read(entry))]
    unused = [result for result in leftovers if digest_of(result.receipt.settings) not in wanted]
    freed = _bytes_in(result.folder for result in unused)
    for result in unused:
        print(f"{verb} {result.folder} ({result.receipt.outputs[0].path})")
    if not dry_run:
        for result in unused:
            remove(result.folder)
        for job in dropped:
            # A file that has taken a link's place is the user's own.
            links = [folder / each.path for each in receipts[job].outputs]
            for path in (*filter(Path.is_symlink, links), receipt_path(folder, job)):
                _remove_with_empty_parents(path, folder)
        for link in [path for path in folder.glob("models/**/*.json") if not path.exists()]:
            _remove_with_empty_parents(link, folder)
    outcome = f"{verb} the results of {len(unused)} jobs, {freed / 1e6:,.2f} MB"
    print(f"{folder}: {outcome if unused else 'nothing to remove'}.")
    if kept := len(leftovers) - len(unused):
        print(f"{folder}: kept those of {kept} jobs, which an unfinished run may reuse.")


def _remove_with_empty_parents(path: Path, run: Path) -> None:
    if ".." in path.parts[len(run.parts) :] or not path.is_relative_to(run):
        return
    remove(path)
    with suppress(OSError):  # the first folder that holds anything else
        for parent in path.relative_to(run).parents[:-1]:
            (run / parent).rmdir()


def _bytes_in(folders: Iterable[Path]) -> int:
    return sum(file.stat().st_size for f in folders for file in f.rglob("*") if file.is_file())
