"""The `tokengeo` command."""

import argparse
import math
import os
import shutil
import string
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from tokengeo.cli.configs import load
from tokengeo.cli.forks import add_forks_command
from tokengeo.cli.run_commands import add_run_commands
from tokengeo.config.command_line import check_arguments
from tokengeo.config.loading import default_config
from tokengeo.disk import check_room_for_snakemake
from tokengeo.errors import UserError
from tokengeo.paths import PROJECT
from tokengeo.pipeline.provenance import git_commit

EDITABLE = ("config", "slurm")


def run(arguments: Sequence[str]) -> None:
    try:
        check_arguments(arguments)
        if not any(word.startswith(("-d", "--directory")) for word in arguments):
            check_room_for_snakemake()
    except UserError as error:
        sys.exit(f"tokengeo: {error}")
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    os.execv(sys.executable, [*command, *arguments])


def init(arguments: argparse.Namespace) -> None:
    for source in sorted(file for name in EDITABLE for file in (PROJECT / name).iterdir()):
        target = source.relative_to(PROJECT)
        if target.exists():
            print(f"kept   {target}")
        else:
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(source, target)
            print(f"wrote  {target}")


def plan(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.plan import describe_plan

    print(describe_plan(load(_config_files(arguments)), arguments.pilot))


def doctor(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.doctor import examine_config

    examine_config(load(_config_files(arguments)))


def _config_files(arguments: argparse.Namespace) -> list[Path]:
    return [*arguments.files, *arguments.configfile] or [default_config()]


def spell(arguments: argparse.Namespace) -> None:
    from tokengeo.cli import spell

    model = spell.find_model(arguments.model, arguments.run)
    print(spell.spell(model, arguments.token, arguments.pushback, arguments.add, arguments.size))


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def version() -> str:
    commit = git_commit()
    return f"tokengeo {metadata.version('tokengeo')}" + (f", commit {commit}" if commit else "")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="tokengeo")
    top.add_argument("--version", action="version", version=version())
    commands = top.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow here; further arguments go to Snakemake")
    start = commands.add_parser("init", help="write editable configs and a SLURM profile here")
    costs = commands.add_parser("plan", help="print what a config will cost")
    checks = commands.add_parser("doctor", help="check that this machine runs a config's models")
    for each in (costs, checks):
        each.add_argument("files", nargs="*", type=Path, metavar="CONFIG", help="default: the demo")
        each.add_argument("--configfile", nargs="+", type=Path, default=[], help="same as CONFIG")
    costs.add_argument("--pilot", type=Path, help="a finished run, such as results/pilot")
    word = commands.add_parser("spell", help="show one token before and after an edit")
    word.add_argument("model", help="its name in the config, or its source")
    word.add_argument("token", help='quote a leading space: " peace"')
    edit = word.add_mutually_exclusive_group()
    edit.add_argument("--pushback", type=finite, metavar="K", help="push its first letter back")
    letters = list(string.ascii_uppercase)
    edit.add_argument(
        "--add", type=str.upper, choices=letters, metavar="LETTER", help="add its probe"
    )
    word.add_argument("--size", type=finite, default=0.61, help="of the addition (default 0.61)")
    word.add_argument("--run", help="the run's name, if several have this model")
    for command, carry_out in ((start, init), (costs, plan), (checks, doctor), (word, spell)):
        command.set_defaults(carry_out=carry_out)
    add_forks_command(commands)
    add_run_commands(commands)
    return top


def main(words: Sequence[str] | None = None) -> None:
    """Carry out the command in `words`, or else the one on the command line."""
    words = sys.argv[1:] if words is None else words
    if words and words[0] == "run":
        run(words[1:])
    arguments = parser().parse_args(words)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        arguments.carry_out(arguments)
    except BrokenPipeError:  # as in `tokengeo status | head`
        sys.exit(1)
    except UserError as error:
        sys.exit(f"tokengeo: {error}")
