"""The commands that work on stored runs. Each imports what it needs, so that `--help` is quick."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tokengeo.cli.configs import load
from tokengeo.errors import UserError

_RUN_HELP = "a run's name or folder; default: every run under results/"


def add_run_commands(commands: Any) -> None:
    """Add them to argparse's subparsers. Each sets `carry_out`, which takes the arguments."""
    status = commands.add_parser("status", help="say what is done, stale, damaged or missing")
    status.add_argument("run", nargs="?", metavar="RUN", help=_RUN_HELP)
    status.add_argument(
        "--configfile", nargs="+", type=Path, help="judge by this config, and not the run's own"
    )
    status.set_defaults(carry_out=_status)

    compare = commands.add_parser("compare", help="set runs, or one run's models, side by side")
    compare.add_argument("first", metavar="RUN", help="a run's name or folder")
    compare.add_argument("others", nargs="*", metavar="RUN", default=[])
    compare.set_defaults(carry_out=_compare)

    export = commands.add_parser(
        "export", help="write swaps, forks and verdicts for other programs"
    )
    export.add_argument("run", nargs="?", metavar="RUN", help=_RUN_HELP)
    export.add_argument("--out", type=Path, metavar="FOLDER", help="default: export/ in the run")
    export.set_defaults(carry_out=_export)

    clean = commands.add_parser("clean", help="remove the outputs that no run uses")
    clean.add_argument("run", nargs="?", metavar="RUN", help=_RUN_HELP)
    clean.add_argument("-n", "--dry-run", action="store_true", help="only say what would go")
    clean.set_defaults(carry_out=_clean)


def _status(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.folders import RESULTS, find_run, find_runs
    from tokengeo.cli.status import describe_run, describe_run_against

    if files := arguments.configfile:
        config = load(files)
        folder = find_run(arguments.run) if arguments.run else RESULTS / config.run
        print(describe_run_against(folder, config, files))
    else:
        _for_each(find_runs(arguments.run), lambda folder: print(describe_run(folder), end="\n\n"))


def _compare(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.compare import compare_runs
    from tokengeo.cli.folders import find_run

    print(compare_runs([find_run(given) for given in (arguments.first, *arguments.others)]))


def _export(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.export import export_run
    from tokengeo.cli.folders import find_runs

    folders = find_runs(arguments.run)
    if arguments.out and len(folders) > 1:
        names = ", ".join(folder.name for folder in folders)
        raise UserError(f"--out takes the files of one run. Name one of: {names}.")
    _for_each(folders, lambda folder: export_run(folder, arguments.out))


def _clean(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.clean import clean_runs
    from tokengeo.cli.folders import find_runs

    clean_runs(find_runs(arguments.run), arguments.dry_run)


def _for_each(folders: Iterable[Path], act: Callable[[Path], None]) -> None:
    """One run's trouble does not keep the others from their turn."""
    errors = []
    for folder in folders:
        try:
            act(folder)
        except UserError as error:
            errors.append(str(error))
    if errors:
        raise UserError("\n".join(errors))
