"""A run on a real cluster goes on to its end, whatever happens to the controller or its jobs."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from cluster import QUICK_POLLING, wait_for
from small_runs import SEARCH, run_small, small_command
from workspace import Workspace

from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.rules.slurm_queue import RECORD, Listed, Queue, wait_for_survivors

PATIENCE = 300  # seconds
# A job notes each start, and then waits for the test.
SNAKEFILE = """
from pathlib import Path
from tokengeo.rules.snakemake_internals import Internals

def wanted(wildcards):
    Internals(workflow).adapt_slurm(Path("run"))
    return config["wanted"].split(",")

WORK = "echo >> {output}.starts; "
WORK += "until [ -e {output}.go ]; do sleep 0.2; done; echo whole > {output}"

rule all:
    input: wanted

rule on_node:
    output: "{name,[a-z]+}"
    shell: WORK

rule on_login_node:
    output: "{name}.local"
    localrule: True
    shell: WORK

rule after_local:
    input: "{name}.local"
    output: "{name}.after"
    shell: "echo whole > {output}"
"""
PAUSE_BEFORE_THE_SECOND_SHARD = """
def execute(order, *rest, execute=execute):
    if order.name.endswith("completions/m/0001"):
        with open("shard.starts", "a") as starts:
            print(file=starts)
        while not Path("shard.go").exists():
            time.sleep(0.2)
    execute(order, *rest)
"""
ON_SLURM = ["--profile=slurm", "--latency-wait=3", *QUICK_POLLING, "--default-resources"]
ON_SLURM += ["slurm_account=a", "slurm_partition=main", "mem_mb=100", "runtime=10", "--nocolor"]


class Call:
    """One call of Snakemake, in the background."""

    def __init__(self, process, log):
        self.process, self.log, self.folder = process, log, log.parent

    def wait_until(self, ready):
        wait_for(lambda: ready() or self.process.poll() is not None, self.log, PATIENCE)
        assert ready(), self.log.read_text()

    def says(self, text):
        self.wait_until(lambda: text in self.log.read_text())

    def starts(self, job, times=1):
        self.wait_until(lambda: starts_of(self.folder, job) == times)

    def release(self, *jobs):
        for job in jobs:
            (self.folder / f"{job}.go").touch()

    def succeeds(self):
        wait_for(lambda: self.process.poll() is not None, self.log, PATIENCE)
        assert self.process.returncode == 0, self.log.read_text()


def starts_of(folder, job):
    file = folder / f"{job}.starts"
    return len(file.read_text()) if file.exists() else 0


@contextmanager
def calling(workspace, cluster, command):
    log = workspace.folder / "console"
    place = {"cwd": workspace.folder, "env": workspace.environment | cluster.variables}
    # A shell has its background jobs ignore Ctrl-C, and their children would inherit that.
    command = ["env", "--default-signal=INT", *command]
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, **place) as process,
    ):
        try:
            yield Call(process, log)
        finally:
            process.kill()


@pytest.fixture
def fresh(tmp_path, stockfish):
    return Workspace(tmp_path / "my study", stockfish)


@pytest.fixture
def plain_jobs(fresh, cluster):
    (fresh.folder / "Snakefile").write_text(SNAKEFILE)

    def call(wanted, *options):
        command = [sys.executable, "-m", "snakemake", *ON_SLURM, *options]
        return calling(fresh, cluster, [*command, "--config", f"wanted={wanted}"])

    return call


@pytest.mark.slow
def test_a_run_outlasts_its_controller(plain_jobs, cluster, fresh):
    """One job ends meanwhile, and another becomes ready. Neither has a retry to spend."""
    with plain_jobs("a,b.after", "--retries=0") as call:
        call.starts("a")
        cluster.stop_controller()
        call.release("a", "b.local")
        call.says("rule after_local:")
        call.says("SLURM does not answer")
        cluster.start_controller()
        call.succeeds()
    assert [(fresh.folder / name).read_text() for name in ("a", "b.after")] == ["whole\n"] * 2
    assert len(cluster.submissions()) == 2
    assert not (fresh.folder / "run" / RECORD).exists()


@pytest.mark.slow
def test_of_jobs_that_leave_unseen_only_the_unfinished_run_again(plain_jobs, cluster, fresh):
    with plain_jobs("done,lost", "--retries=1") as call:
        call.starts("done")
        call.starts("lost")
        call.process.send_signal(signal.SIGSTOP)
        call.release("done")
        call.wait_until(lambda: "COMPLETED" in cluster.ask("squeue", "--states=all", "--format=%T"))
        cluster.ask("scancel", "--partition=main")
        call.wait_until(lambda: not cluster.ask("squeue", "--noheader"))
        (fresh.folder / "lost").write_text("half\n")  # a node that crashes cleans nothing up
        cluster.stop_controller()
        cluster.start_controller(forgetting=True)
        call.process.send_signal(signal.SIGCONT)
        call.says("has left the queue unfinished")
        call.release("lost")
        call.succeeds()
    assert [starts_of(fresh.folder, job) for job in ("done", "lost")] == [1, 2]
    assert (fresh.folder / "lost").read_text() == "whole\n"


@pytest.mark.slow
def test_a_held_job_is_retried_or_named_and_an_interrupt_leaves_none(plain_jobs, cluster):
    cluster.fail_next_launch()
    with plain_jobs("a", "--retries=1") as call:
        call.says("could not start on its node")
        call.wait_until(lambda: len(cluster.submissions()) == 2)
        cluster.ask("scontrol", "update", "PartitionName=main", "MaxTime=5")
        cluster.resume_node()
        call.says("cannot start as it is: PartitionTimeLimit")
        call.process.send_signal(signal.SIGINT)
        call.process.wait(PATIENCE)
    assert not cluster.ask("squeue", "--noheader")


@pytest.mark.slow
def test_a_bundle_keeps_its_shards_through_preemption_and_a_killed_snakemake(fresh, cluster):
    changes = {"resources": {"job_hours": 8}}
    run_small(fresh, "fetch_weights", changes=changes)
    command = small_command(fresh, "completions", *ON_SLURM, "--retries=0", changes=changes)

    def stored_shards():
        return {file: file.stat().st_ino for file in fresh.results.glob("store/[!.]*/*swaps*")}

    with fresh.edited("workflow/src/tokengeo/pipeline/execute.py", PAUSE_BEFORE_THE_SECOND_SHARD):
        with calling(fresh, cluster, command) as call:
            call.starts("shard")
            first = stored_shards()
            cluster.preempt_all()
            call.starts("shard", times=2)
        (survivor,) = cluster.ask("squeue", "--noheader", "--format=%i %j").splitlines()
        job, name = survivor.split()

        fresh.environment |= cluster.variables
        assert "run this command once with --unlock" in fresh.call(command, check=False)
        fresh.call([*command, "--unlock"])
        submitted = len(cluster.submissions())
        with calling(fresh, cluster, command) as call:
            call.says(f"scancel --name={name}")
            call.says(f"{job} RUNNING rule_{SEARCH}")
            assert len(cluster.submissions()) == submitted
            call.release("shard")
            call.succeeds()
            assert "loads_model=1" not in call.log.read_text()

    assert len(first) == 1
    assert first.items() < stored_shards().items()
    assert len(open_run(fresh.results).table("questions/completions/swaps", "m")) == 8


def test_one_interrupt_ends_the_wait_for_survivors(tmp_path, monkeypatch):
    def interrupt_and_list(queue):
        if next(polls):
            signal.raise_signal(signal.SIGINT)
            return {}
        return {"7": Listed("RUNNING", "None", "rule_a")}

    async def as_snakemake_calls_it():
        wait_for_survivors(tmp_path)

    polls = iter([0, 1])
    monkeypatch.setattr(Queue, "unfinished", interrupt_and_list)
    monkeypatch.setattr("shutil.which", lambda program: program)
    Queue("earlier").note_in(tmp_path)
    with pytest.raises(UserError, match="interrupted"):
        asyncio.run(as_snakemake_calls_it())
    assert (tmp_path / RECORD).exists()


def test_a_restart_does_not_guess_while_slurm_is_silent(tmp_path, monkeypatch):
    (tmp_path / "squeue").write_text("#!/bin/sh\necho Unable to contact slurm >&2; exit 1")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    run, copy = tmp_path / "run", tmp_path / "copy"
    Queue("earlier").note_in(run)
    with pytest.raises(UserError, match=r"does not answer \(Unable to contact slurm\)"):
        wait_for_survivors(run)

    copy.mkdir()
    os.link(run / RECORD, copy / RECORD)
    wait_for_survivors(copy)
    (tmp_path / "squeue").unlink()  # as on a laptop that mounts the run
    wait_for_survivors(run)
    assert not list(tmp_path.glob(f"*/{RECORD}"))
