"""Follow a recipe of docs/recipes.md as it is printed, with its jobs in this process."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from in_process import computed_jobs
from run_here import jobs_here
from snakemake import cli as snakemake_cli
from workspace import ROOT

from tokengeo import launch
from tokengeo.cli import main
from tokengeo.config.command_line import check_arguments
from tokengeo.config.loading import load_text, merged, parse_config
from tokengeo.rules import invocation
from tokengeo.studies.registry import Config

_, *_PARTS = re.split(r"^## (.+)\n", (ROOT / "docs/recipes.md").read_text(), flags=re.MULTILINE)
RECIPES = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
# A block is a file if the text before it ends in the file's name. Any other is to be run.
_BLOCK = re.compile(r"(?:`(?P<file>[\w.]+)`:\n\n)?```(?P<language>\w*)\n(?P<text>.*?)```", re.S)


def files_of(heading):
    """The text of each file that a recipe prints, by its name."""
    blocks = _BLOCK.finditer(RECIPES[heading])
    return {block["file"]: block["text"] for block in blocks if block["file"]}


@dataclass(frozen=True)
class Done:
    """One command, or one block of Python."""

    printed: str
    computed: list[str]


class Cook:
    """Follows recipes in a workspace. `served` is the model of a server that the test started."""

    def __init__(self, workspace, served=None):
        self.workspace, self.folder, self._served = workspace, workspace.folder, served
        self._exported = {}

    def save(self, heading, smaller=None, swaps=None):
        """Write the recipe's files. `smaller` is laid over its config, once that proves valid."""
        files = files_of(heading)
        for name, text in files.items():
            (self.folder / name).write_text(text)
        if text := files.get("mine.yaml"):
            printed = load_text(text)
            with self.workspace.entered():
                parse_config(printed.get("tokengeo", printed), Config)
            config = merged(load_text(_swapped(text, swaps)), smaller or {})
            (self.folder / "mine.yaml").write_text(json.dumps(config))

    def follow(self, heading, smaller=None, swaps=None):
        """Save and run all of a recipe. `swaps` replaces texts, such as a model's name, in both."""
        self.save(heading, smaller, swaps)
        return list(self.steps(heading, swaps))

    def steps(self, heading, swaps=None):
        """Run one command at a time. At the end, each result that the page names must exist."""
        for block in _BLOCK.finditer(_swapped(RECIPES[heading], swaps)):
            if block["language"] == "sh":
                yield from map(self.command, block["text"].splitlines())
            elif not block["file"]:
                assert block["language"] == "python", f"The page gives no name for {block[0]}"
                yield self._done(exec, block["text"], {})
        for path in re.findall(r"`(results/\S+)`", RECIPES[heading]):
            assert (self.folder / path).exists()

    def command(self, line):
        return self._done(self._carry_out, shlex.split(line, comments=True))

    def _done(self, function, *arguments):
        printed = StringIO()
        try:
            with (
                self.workspace.entered(),
                mock.patch.dict(os.environ, self._exported),
                computed_jobs() as computed,
                redirect_stdout(printed),
                redirect_stderr(printed),
            ):
                function(*arguments)
        finally:
            print(printed.getvalue())
        return Done(printed.getvalue(), computed)

    def _carry_out(self, words):
        match words:
            case ["./run" | "tokengeo/run", "snakemake", *arguments]:
                check_arguments(arguments)
                _snakemake(arguments)
            case ["./run", "tokengeo", *arguments]:
                _tokengeo(arguments)
            case ["export", assignment]:
                self._exported.update([assignment.split("=")])
            case ["vllm", "serve", model]:
                assert model == str(self._served)
            case ["rsync", "-a", source, target]:  # the other machine is a folder of its name
                source = Path(source.replace(":", "/"))
                copy = {"symlinks": True, "copy_function": shutil.copy}  # and the dates are lost
                shutil.copytree(source, Path(target, source.name), **copy)
            case _:
                raise NotImplementedError(shlex.join(words))


def _swapped(text, swaps):
    for old, new in (swaps or {}).items():
        text = text.replace(old, str(new))
    return text


class _ReplacedError(Exception):
    """A process that calls `execv` does not go on."""


def _tokengeo(arguments):
    try:
        with mock.patch.object(os, "execv", side_effect=_ReplacedError) as execv:
            main(arguments)
    except _ReplacedError:
        command = execv.call_args.args[1]
        assert command[1:3] == ["-m", "snakemake"]
        _snakemake(command[3:])


def _snakemake(arguments):
    def check_here(command, **_):
        launch.check(Path(command[-1]))
        return subprocess.CompletedProcess(command, 0)

    with (
        mock.patch.object(invocation, "subprocess", SimpleNamespace(run=check_here)),
        jobs_here(partial(launch.carry_out, threads=1)),
    ):
        one_at_a_time = ["--cores", "1", "--scheduler", "greedy"]
        parser, parsed = snakemake_cli.parse_args([*arguments, *one_at_a_time])
        assert snakemake_cli.args_to_api(parsed, parser)
