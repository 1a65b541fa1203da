"""The results of a run's jobs, each in `store/FINGERPRINT/`. A job's outputs are links to them.

Snakemake may therefore delete any output, and nothing is lost. Its own cache cannot serve: it knows
an input by the rules that made it and not by its contents, and would not travel with a run.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from tokengeo.store.files import remove, replacing
from tokengeo.store.outputs import pattern_of
from tokengeo.store.receipts import Receipt, read_receipt, write_receipt

STORE, RECEIPT = "store", "receipt.json"
SCRATCH = ".partial."


def stored_name(path: str) -> str:
    """An output's name in the store, which is the same for every model and shard."""
    pattern = pattern_of(path).removeprefix("models/{model}/")
    return pattern.replace("{shard}", "NNNN").replace("/", "_")


@dataclass(frozen=True)
class Result:
    """The files of a finished job."""

    folder: Path
    receipt: Receipt
    files: Mapping[str, Path]  # by their stored names

    @classmethod
    def read(cls, folder: Path) -> "Result | None":
        """One folder of a store."""
        if receipt := read_receipt(folder / RECEIPT):
            files = {file.name: file for file in folder.iterdir() if file.name != RECEIPT}
            return cls(folder, receipt, files)
        return None

    def is_intact(self) -> bool:
        """Whether every output is as its job left it."""
        outputs = {stored_name(output.path): output for output in self.receipt.outputs}
        return all(
            name in self.files and output.is_intact_at(self.files[name])
            for name, output in outputs.items()
        )


class Store:
    """One run's store. `older` gives the results of a run that was stored without one."""

    def __init__(self, run: Path, older: Callable[[Path], Mapping[str, Result]]) -> None:
        self.run, self._older = run, older
        self._runs = [run, *(other for other in sorted(run.parent.glob("*")) if other != run)]

    def own(self, fingerprint: str) -> Result | None:
        """This run's result, if it is intact."""
        result = Result.read(self.run / STORE / fingerprint)
        return result if result and result.is_intact() else None

    def find(self, fingerprint: str, forced_in: str | None = None) -> Result | None:
        """An intact result of this run or of a run beside it.

        A job that is `forced_in` an invocation takes only what that invocation has computed.
        """
        if forced_in:
            own = self.own(fingerprint)
            return own if own and own.receipt.invocation == forced_in else None
        for run in self._runs:
            if (result := Result.read(run / STORE / fingerprint)) and result.is_intact():
                return result
        older = (r for r in self._older_results if r.receipt.fingerprint == fingerprint)
        return next(filter(Result.is_intact, older), None)

    @cached_property
    def _older_results(self) -> list[Result]:
        return [result for run in self._runs for result in self._older(run).values()]

    @contextmanager
    def adding(self, fingerprint: str, forced_in: str | None = None) -> Iterator[Path]:
        """Yield an empty folder, which becomes the result if the block finishes."""
        scratch = self.run / STORE / f"{SCRATCH}{uuid4().hex}"
        scratch.mkdir(parents=True)
        try:
            yield scratch
            # The same model under another name may have been quicker, and links to its result.
            if not (self.own(fingerprint) and self.find(fingerprint, forced_in)):
                remove(scratch.with_name(fingerprint))
                scratch.rename(scratch.with_name(fingerprint))
        finally:
            remove(scratch)

    def take(self, result: Result) -> None:
        """Add a result that is elsewhere."""
        # Two runs never share a file, or damage to one would reach the other.
        copy = _link_or_copy if result.folder.is_relative_to(self.run) else shutil.copyfile
        with self.adding(result.receipt.fingerprint) as scratch:
            for name, file in result.files.items():
                if file.is_dir():
                    shutil.copytree(file, scratch / name, copy_function=copy)
                else:
                    copy(file, scratch / name)
            write_receipt(scratch / RECEIPT, result.receipt)

    def link(self, result: Result, path: str) -> None:
        """Make the output at `path` a link to its file in one of this store's results."""
        output, file = self.run / path, result.folder / stored_name(path)
        with replacing(output) as scratch:
            scratch.symlink_to(os.path.relpath(file.resolve(), output.parent.resolve()))


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(source, target)
