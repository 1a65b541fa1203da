"""A real one-node SLURM on loopback, whose GPUs are stand-ins and whose jobs have no network."""

import getpass
import ipaddress
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "unshare", "ip")
SEARCH_PATH = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3600
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
Prolog={folder}/bin/prolog
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=64000 Gres=gpu:3
PartitionName=main Nodes={host} Default=YES State=UP
PartitionName=gpu Nodes={host} State=UP
PartitionName=urgent Nodes={host} State=UP PriorityTier=2
"""
QUICK_POLLING = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
OWN_NETWORK = ["unshare", "--net", "--map-root-user"]
# Snakemake starts each job with `srun --option=value ... COMMAND`, and drops every SLURM_ variable
# first. This puts COMMAND in a network namespace that holds only its own loopback.
SRUN = """#!/bin/bash
options=()
while [[ $1 == -* ]]; do options+=("$1"); shift; done
export SLURM_CONF={conf}
exec {srun} "${{options[@]}}" {unshare} sh -c 'ip link set lo up && exec "$@"' sh "$@"
"""
SBATCH = """#!/bin/sh
echo "$@" >> {folder}/sbatch.log
exec {sbatch} "$@"
"""
PROLOG = """#!/bin/sh
! /bin/rm {folder}/fail_once 2> /dev/null
"""


@dataclass
class Cluster:
    folder: Path
    variables: dict  # they point SLURM's commands at the cluster
    start: Callable
    controller: subprocess.Popen

    def ask(self, *command):
        return subprocess.check_output(command, env=os.environ | self.variables, text=True)

    def submissions(self):
        return (self.folder / "sbatch.log").read_text().splitlines()

    def stop_controller(self):
        self.controller.terminate()
        self.controller.wait(30)

    def start_controller(self, *, forgetting=False):
        self.controller = self.start("slurmctld", "-D", *(["-c"] if forgetting else []))

    def preempt_all(self):
        options = ["--partition=urgent", "--cpus-per-task=3", "--mem=100", "--output=/dev/null"]
        self.ask("sbatch", *options, "--wrap=true")

    def fail_next_launch(self):
        """SLURM then holds the job, and drains the node."""
        (self.folder / "fail_once").touch()

    def resume_node(self):
        node = self.ask("sinfo", "--noheader", "--format=%N").strip()
        self.ask("scontrol", "update", f"NodeName={node}", "State=RESUME")


def why_unavailable():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]:
        return f"The test cluster needs {missing[0]}"
    if not ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        return "SLURM would listen on this host's name, which is not a loopback address"
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        return "This user cannot make a network namespace"
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(ready, log, seconds=60):
    for _ in range(5 * seconds):
        if ready():
            return
        time.sleep(0.2)
    raise TimeoutError(log.read_text()[-3000:])


@contextmanager
def one_node_slurm():
    with ExitStack() as stack:
        # Socket paths must be short, so this is not under pytest's folder.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        conf, log, key = folder / "slurm.conf", folder / "log", folder / "munge.key"
        host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
        conf.write_text(
            CONFIG.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        )
        devices = ("null", "zero", "full")
        (folder / "gres.conf").write_text("".join(f"Name=gpu File=/dev/{d}\n" for d in devices))
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        (folder / "bin").mkdir()
        srun = shlex.quote(shutil.which("srun"))
        (folder / "bin/srun").write_text(
            SRUN.format(conf=conf, srun=srun, unshare=shlex.join(OWN_NETWORK))
        )
        sbatch = shlex.quote(shutil.which("sbatch"))
        (folder / "bin/sbatch").write_text(SBATCH.format(folder=folder, sbatch=sbatch))
        (folder / "bin/prolog").write_text(PROLOG.format(folder=folder))
        for wrapper in (folder / "bin").iterdir():
            wrapper.chmod(0o755)
        variables = {"SLURM_CONF": str(conf), "PATH": f"{folder}/bin{os.pathsep}{SEARCH_PATH}"}
        environment = os.environ | variables
        output = stack.enter_context(log.open("w"))

        def start(*command):
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
            stack.callback(process.wait, 30)
            stack.callback(process.terminate)
            return process

        def node_is_idle():
            state = ["sinfo", "--noheader", "--format=%T"]
            return subprocess.run(state, env=environment, capture_output=True).stdout == b"idle\n"

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists, log)
        cluster = Cluster(folder, variables, start, start("slurmctld", "-D"))
        start("slurmd", "-D")
        wait_for(node_is_idle, log)
        try:
            yield cluster
        finally:
            subprocess.run(["scancel", f"--user={getpass.getuser()}"], env=environment)
