import re
from types import SimpleNamespace

import pytest
from cluster import one_node_slurm, why_unavailable
from conftest import unavailable
from workspace import ROOT, assert_same_results

from tokengeo.config.loading import parse_config, read_yaml
from tokengeo.pipeline import workload
from tokengeo.pipeline.preflight import MODEL_RULES
from tokengeo.pipeline.resources import model_resources

QUICK_POLLING = [
    "--slurm-init-seconds-before-status-checks",
    "1",
    "--seconds-between-status-checks",
    "1",
]


def test_the_wheel_runs_the_tiny_config_on_a_real_cluster(installed, request):
    if reason := why_unavailable():
        unavailable(reason)
    installed.call(["tokengeo", "init"])
    profile = installed.folder / "slurm/config.yaml"
    profile.write_text(profile.read_text().replace("my-partition", "main"))
    with one_node_slurm() as variables:
        installed.environment |= {
            **variables,
            "PATH": f"{variables['PATH']}:{installed.stockfish.parent}",
        }
        changes = {"models": {"neox": {"gpus": 2}}}
        arguments = installed.command(
            "--profile", "slurm", "--retries", "0", *QUICK_POLLING, changes=changes
        )[3:]
        tokengeo = installed.folder.parent / "env/bin/tokengeo"
        installed.call(["timeout", "-k", "10", "1500", tokengeo, "run", *arguments])
        listing = installed.call(["scontrol", "show", "jobs", "--oneliner"])
    assert_same_results(installed.results, request.getfixturevalue("finished").results)

    submitted = set()
    for line in listing.splitlines():
        job = dict(re.findall(r"(\w+)=(\S*)", line))
        rule, _, wildcards = job["Comment"].removeprefix("rule_").partition("_wildcards_")
        submitted.add(rule)
        assert (job["JobState"], job["Account"], job["Partition"]) == (
            "COMPLETED",
            "my-account",
            "main",
        )
        assert job["NumTasks"] == "1"
        if rule in MODEL_RULES:
            assert job["TresPerJob"].endswith("gpu:2" if "neox" in wildcards else "gpu:1")
            assert 6000 < int(job["MinMemoryNode"].removesuffix("M")) < 6100
            assert job["TimeLimit"] == "00:31:00"
        else:
            assert "gpu" not in line.partition("Command=")[0] + job.get("TresPerJob", "")
            assert job["MinMemoryNode"] in ("8000M", "16000M")
    assert submitted & MODEL_RULES == MODEL_RULES - {"fetch_model"}


@pytest.mark.parametrize("name", ["mem_mb", "runtime"])
def test_requests_follow_the_models_size_and_grow_on_retry(name):
    config = parse_config(read_yaml(ROOT / "config/paper.yaml"))
    request = model_resources(config, workload.completion_shard)[name]

    def asked(model, attempt):
        return int(str(request(SimpleNamespace(model=model), None, attempt)).removesuffix("m"))

    assert asked("mistral", 1) < asked("qwen", 1) < asked("qwen", 2) < asked("qwen", 3)
