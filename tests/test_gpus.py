import os
import select
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tokengeo.errors import UserError
from tokengeo.models import devices
from tokengeo.models.language_model import choose_device
from tokengeo.pipeline.gpus import claim_gpus
from tokengeo.pipeline.order import save
from tokengeo.studies.registry import STAGES

HOLD = """
import os, sys
from tokengeo.pipeline.gpus import claim_gpus
with claim_gpus(int(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def test_two_jobs_never_share_a_gpu(tmp_path):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "4,5,6", "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def start(count):
        command = [sys.executable, "-c", HOLD, str(count)]
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    with start(2) as first:
        assert first.stdout.readline() == "4,5\n"
        with start(2) as second:
            assert second.stdout.readline() == "Waiting for a free GPU.\n"
            first.kill()
            assert len(set(second.stdout.readline().strip().split(","))) == 2


def test_asking_for_more_gpus_than_exist_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(UserError, match="`gpus` is 2"), claim_gpus(2):
        pass


@pytest.fixture
def unusable_gpus(monkeypatch, tmp_path):
    """A function that names a job's GPUs, on a machine with or without NVIDIA's tools."""
    for library in ("torch.cuda", "torch.backends.mps"):
        monkeypatch.setattr(f"{library}.is_available", lambda: False)
    for name in devices.GPU_LISTS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(devices, "GPU_DEVICE_FILES", ())
    monkeypatch.setenv("PATH", str(tmp_path))

    def arrange(variables, hardware):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        if hardware:
            (tmp_path / "nvidia-smi").touch(0o755)

    return arrange


@pytest.mark.parametrize(
    ("device", "variables", "hardware"),
    [
        ("auto", {"CUDA_VISIBLE_DEVICES": "0"}, True),
        ("auto", {"SLURM_STEP_GPUS": "2,3"}, True),
        ("cuda", {}, False),
    ],
)
def test_a_job_that_cannot_use_its_gpu_stops(unusable_gpus, device, variables, hardware):
    unusable_gpus(variables, hardware)
    with pytest.raises(UserError, match="tokengeo doctor"):
        choose_device(device)


@pytest.mark.parametrize(
    ("device", "variables", "hardware", "warns"),
    [
        ("auto", {}, False, False),
        ("auto", {"CUDA_VISIBLE_DEVICES": "", "SLURM_JOB_GPUS": "0"}, True, False),
        ("cpu", {"CUDA_VISIBLE_DEVICES": "0"}, True, False),
        ("auto", {"CUDA_VISIBLE_DEVICES": "0"}, False, True),
    ],
)
def test_when_the_cpu_will_do(unusable_gpus, capsys, device, variables, hardware, warns):
    unusable_gpus(variables, hardware)
    assert choose_device(device) == "cpu"
    assert ("runs on the CPU" in capsys.readouterr().err) == warns


# The job asks the Hub for a file, as a library that loads a model might.
ASK_THE_HUB = """
import tokengeo.launch, tokengeo.pipeline.execute

def execute(*arguments, **options):
    import huggingface_hub
    huggingface_hub.hf_hub_download("some/model", "config.json")

tokengeo.pipeline.execute.execute = execute
tokengeo.launch.main()
"""


def test_only_the_stages_that_fetch_may_download():
    downloading = {name for name, stage in STAGES.items() if stage.downloads}
    assert downloading == {"fetch_model", "fetch_weights", "fetch_sentence_model"} | {
        "fetch_checkpoint",
        "fetch_embeddings",
    }


@pytest.mark.parametrize(
    ("job", "connects"), [("fetch_model/llama", True), ("compare_definitions/llama", False)]
)
def test_only_a_job_that_may_download_reaches_the_hub(tmp_path, job, connects):
    alone = {"claims_gpus": False, "followers": [], "loads_model": False}
    save(tmp_path / "order", SimpleNamespace(name=job, folder=tmp_path / "run", **alone))
    command = [sys.executable, "-c", ASK_THE_HUB, "run", tmp_path / "order"]
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        variables = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        variables["PYTHONPATH"] = os.pathsep.join(sys.path)
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
            # The hub becomes readable on a connection, and the pipe on an error.
            readable, _, _ = select.select([hub, process.stderr], [], [], 120)
            if hub not in readable:
                assert "LocalEntryNotFoundError" in process.stderr.read()
            process.kill()
    assert (hub in readable) == connects
