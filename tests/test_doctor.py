"""The doctor passes a sound machine, fails a faulty one, and as a gate reruns nothing."""

import sys
from dataclasses import replace
from pathlib import Path

import in_process
import pytest
import torch
from in_process import tiny_graph
from test_vllm import ON_CPU_SECTION, vllm_python
from workspace import loading_jobs

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Vllm
from tokengeo.doctor import trial
from tokengeo.doctor.examination import examine
from tokengeo.doctor.machine import Gpu, Machine, judge_machine, look_at_machine
from tokengeo.doctor.records import Setup
from tokengeo.doctor.trial import Trial
from tokengeo.doctor.visit import uses_more_than_the_cpu
from tokengeo.errors import UserError
from tokengeo.models.backends import vllm_backend
from tokengeo.models.backends.protocol import Decoding
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.comparison import SAMPLE_LENGTH
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.shared_cache import Prefill
from tokengeo.models.tiny import build_miniature
from tokengeo.pipeline.job import Job
from tokengeo.setup import check_hardware
from tokengeo.setup.outputs import HARDWARE_CHECKED, TRAINED_MODEL
from tokengeo.store.files import read_record

VLLM_OPTIONS = Vllm(batch_invariant=False)
ON_GPUS = Setup("cuda", 2, "bfloat16", 24, "python", VLLM_OPTIONS)
ON_THE_CPU = Setup("cpu", 0, "float32", None, None, VLLM_OPTIONS)
H100 = Gpu("H100", 9.0, 84.0)
SOUND = Machine("2.13.0+cu130", 13, 13, False, [H100, H100], None, None)
QWEN_GB = 65.6


def complaints(findings):
    return {finding.check: finding for finding in findings if finding.outcome != "ok"}


@pytest.mark.parametrize("backend", ["vLLM", "transformers"])
def test_a_sound_machine(backend):
    findings = list(judge_machine(SOUND, backend, ON_GPUS, QWEN_GB))
    assert [finding.outcome for finding in findings] == ["ok"] * 4


@pytest.mark.parametrize(
    ("fault", "check", "advice"),
    [
        ({"gpus": [], "driver_runs": 12}, "driver", "driver 580 or later"),
        ({"gpus": [], "driver_runs": None}, "driver", "set-resources"),
        ({"gpus": [], "built_for": None}, "driver", "built without CUDA. Set vllm.python"),
        ({"gpus": [], "gpu_failure": "no kernel image"}, "driver", "no kernel image"),
        ({"gpus": [H100]}, "GPUs", "`gpus` is 2"),
        ({"gpus": [replace(H100, capability=7.5)] * 2}, "GPUs", "another `dtype`"),
        ({"gpus": [replace(H100, free_gb=32)] * 2}, "memory", "Raise the model's `gpus`"),
        ({"triton_failure": "no C compiler"}, "Triton", "Python.h"),
    ],
)
def test_a_faulty_machine(fault, check, advice):
    findings = judge_machine(replace(SOUND, **fault), "vLLM", ON_GPUS, QWEN_GB)
    (finding,) = complaints(findings).values()
    assert (finding.outcome, finding.check) == ("FAILED", f"vLLM {check}")
    assert advice in finding.text


def test_vllm_may_use_all_free_memory_unless_it_is_given_a_share():
    machine = replace(SOUND, gpus=[replace(H100, free_gb=35)] * 2)
    assert not complaints(judge_machine(machine, "vLLM", ON_GPUS, QWEN_GB))
    shared = replace(ON_GPUS, vllm=Vllm(engine={"gpu_memory_utilization": 0.9}))
    assert complaints(judge_machine(machine, "vLLM", shared, QWEN_GB)).keys() == {"vLLM memory"}


def test_transformers_needs_no_triton_but_room_for_its_cache():
    machine = replace(SOUND, gpus=[replace(H100, free_gb=40)] * 2, triton_failure="no C compiler")
    (finding,) = complaints(judge_machine(machine, "transformers", ON_GPUS, QWEN_GB)).values()
    assert finding.outcome == "warning"
    assert "Lower resources.cache_gb" in finding.text
    unsized = replace(ON_GPUS, cache_gb=None)
    assert not complaints(judge_machine(machine, "transformers", unsized, QWEN_GB))


@pytest.mark.slow
def test_the_probe_sees_what_this_process_sees():
    machine = look_at_machine(sys.executable)
    assert (machine.torch, len(machine.gpus)) == (torch.__version__, torch.cuda.device_count())


def test_a_missing_vllm_and_heads_that_do_not_divide(tiny):
    setup = replace(ON_THE_CPU, gpus=3, vllm_python="no/python")
    found = complaints(examine(tiny("llama"), setup))
    assert found.keys() == {"vLLM environment", "vLLM parallelism"}
    assert "--until build_vllm" in found["vLLM environment"].text
    assert "one of 1, 2, 4." in found["vLLM parallelism"].text


@pytest.fixture(scope="module")
def miniature(tiny, tmp_path_factory):
    return build_miniature(tiny("qwen2"), tmp_path_factory.mktemp("miniature"))


def nothing(monkeypatch):
    return set()


def logits_a_third_too_large(monkeypatch):
    """The tokens stay the same, so only their probabilities show it."""
    logits = LanguageModel.logits

    def too_large(self, z):
        is_greedy_batch = len(z) == len(trial.PROMPT_LENGTHS)
        return logits(self, z) * (1.33 if is_greedy_batch else 1)

    monkeypatch.setattr(LanguageModel, "logits", too_large)
    return {"transformers generation"}


def branches_of_another_prompt(monkeypatch):
    resume = TransformersBackend.resume

    def muddled(self, forks):
        return resume(self, [fork._replace(problem=(fork.problem + 1) % 3) for fork in forks])

    monkeypatch.setattr(TransformersBackend, "resume", muddled)
    return {"transformers branches"}


def a_sampler_that_keeps_every_token(monkeypatch):
    sample = TransformersBackend.sample
    monkeypatch.setattr(
        TransformersBackend, "sample", lambda s, draws, _, told: sample(s, draws, Decoding(), told)
    )
    return {"transformers samples"}


def scores_a_step_late(monkeypatch):
    score = TransformersBackend.score
    monkeypatch.setattr(
        TransformersBackend, "score", lambda *given: [s[-1:] + s[:-1] for s in score(*given)]
    )
    return {"transformers scores"}


def attention_that_goes_wrong_in_long_sequences(monkeypatch):
    """The check on loading sees none so long."""
    attend = Prefill.attend

    def wrong(self, heads):
        is_long = heads.key.shape[1] > SAMPLE_LENGTH
        return attend(self, replace(heads, value=heads.value.flip(0)) if is_long else heads)

    monkeypatch.setattr(Prefill, "attend", wrong)
    return {f"transformers {what}" for what in ("generation", "branches", "samples", "scores")}


def nan_in_one_kind_of_activation(monkeypatch):
    activations = trial.swap_activations

    def spoiled(*given):
        found = activations(*given)
        return found | {"y_branch": found["y_branch"] * float("nan")}

    monkeypatch.setattr(trial, "swap_activations", spoiled)
    return {"transformers activations"}


def residuals_of_the_block_before(monkeypatch):
    activations = trial.swap_activations
    monkeypatch.setattr(
        trial, "swap_activations", lambda *given: activations(*given[:-1], given[-1] - 1)
    )
    return {"transformers activations"}


def a_crash(monkeypatch):
    def crash(self, forks):
        raise RuntimeError("CUDA error: an illegal memory access")

    monkeypatch.setattr(TransformersBackend, "resume", crash)
    return {"transformers trial"}


@pytest.mark.parametrize("dtype", ["float32", pytest.param("bfloat16", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "plant",
    [
        nothing,
        logits_a_third_too_large,
        branches_of_another_prompt,
        a_sampler_that_keeps_every_token,
        scores_a_step_late,
        attention_that_goes_wrong_in_long_sequences,
        nan_in_one_kind_of_activation,
        residuals_of_the_block_before,
        a_crash,
    ],
)
def test_the_trial_finds_a_planted_fault(miniature, monkeypatch, plant, dtype):
    expected = plant(monkeypatch)
    findings = list(Trial(miniature, replace(ON_THE_CPU, dtype=dtype)).diagnoses("transformers"))
    assert findings
    assert complaints(findings).keys() == expected, findings


def test_a_trial_that_could_hardly_fail_says_so(tiny, tmp_path):
    sharp = load_pretrained(tiny("llama"), "float32", "cpu")
    for block in sharp.model.layers:
        block.self_attn.q_proj.weight *= 4
    sharp.save_pretrained(tmp_path)
    findings = list(
        Trial(tmp_path, replace(ON_THE_CPU, dtype="bfloat16")).diagnoses("transformers")
    )
    warned = {finding.check for finding in findings if "would hide a fault" in finding.text}
    assert {"transformers generation", "transformers activations"} <= warned, findings
    assert {finding.outcome for finding in complaints(findings).values()} == {"warning"}


@pytest.mark.slow
def test_vllm_is_tried_with_the_arguments_that_jobs_give_it(tiny, tmp_path, monkeypatch):
    miniature = build_miniature(tiny("llama"), tmp_path)
    start, started = vllm_backend._start_engine, []
    monkeypatch.setattr(vllm_backend, "_start_engine", lambda *a: started.append(a) or start(*a))
    setup = replace(ON_THE_CPU, dtype="bfloat16", vllm_python=vllm_python(), vllm=ON_CPU_SECTION)
    findings = list(Trial(miniature, setup).diagnoses("vLLM"))
    assert [finding.outcome for finding in findings] == ["ok"] * 4, findings
    ((_, runtime, arguments),) = started
    assert runtime.vllm == ON_CPU_SECTION
    assert not {"kv_cache_memory_bytes", "num_gpu_blocks_override"} & arguments.keys()


def test_the_gate_has_nothing_to_check_for_transformers_on_the_cpu(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    auto = replace(ON_THE_CPU, device="auto", gpus=1)
    assert not uses_more_than_the_cpu(auto)
    assert uses_more_than_the_cpu(replace(auto, vllm_python="python"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert uses_more_than_the_cpu(auto)
    assert not uses_more_than_the_cpu(ON_THE_CPU)


def test_the_user_can_overrule_the_gate(tmp_path, monkeypatch):
    record = tmp_path / "findings.json"
    job = Job(tmp_path, {TRAINED_MODEL: []}, {HARDWARE_CHECKED: record}, 1, Runtime())
    params = check_hardware.Params("m", str(tmp_path / "absent"), None, ON_GPUS, pins="")
    with pytest.raises(UserError, match=check_hardware.OVERRIDE):
        check_hardware.run(job, params)
    assert not record.exists()
    monkeypatch.setenv(check_hardware.OVERRIDE, "1")
    check_hardware.run(job, params)
    (line,) = read_record(record)["lines"]
    assert line.startswith("FAILED  m: model files")


@pytest.mark.slow
def test_the_command_prints_a_line_per_check(fresh):
    (fresh.folder / "gpu.yaml").write_text("models: {neox: {device: cuda}}")
    command = [sys.executable, "-m", "tokengeo", "doctor", "config/tiny.yaml", "gpu.yaml"]
    *lines, verdict = fresh.call(command, check=False).splitlines()
    assert [" ".join(line.split()[:4]) for line in lines] == [
        "ok llama: transformers driver:",
        "ok llama: transformers generation:",
        "ok llama: transformers branches:",
        "ok llama: transformers samples:",
        "ok llama: transformers scores:",
        "ok llama: transformers activations:",
        "FAILED neox: transformers driver:",
    ]
    assert verdict.startswith("tokengeo: This machine cannot run neox")


@pytest.mark.slow
def test_a_failed_gate_stops_the_download(fresh):
    weights = "results/tiny/setup/weights/neox.json"
    changes = {"models": {"neox": {"device": "cuda"}}}
    output = fresh.snakemake(weights, changes=changes, check=False)
    assert "FAILED  neox: transformers driver" in output
    assert (fresh.results / "logs/fetch_model/neox.log").exists()
    assert not (fresh.results / "logs/fetch_weights/neox.log").exists()


def test_the_gates_come_in_order_before_every_model_job():
    graph = tiny_graph({"models": {"llama": {"backend": "vllm"}}})

    def waits_for(job):
        return {link.maker for link in (*graph.inputs(job), *graph.gates(job))}

    assert waits_for(graph["check_hardware/llama"]) == {"fetch_model/llama", "build_vllm"}
    assert "check_hardware/llama" in waits_for(graph["fetch_weights/llama"])
    model_jobs = [job for job in graph if job.rule.loads_model]
    assert model_jobs
    for job in model_jobs:
        assert f"fetch_weights/{job.wildcards.model}" in waits_for(job), job.name


MORE_POSITIONS = {"branching": {"positions": 6}}


@pytest.fixture(scope="module")
def checked(finished, tmp_path_factory):
    """A finished run whose hardware checks have been passed."""
    workspace = finished.clone(tmp_path_factory.mktemp("checked"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        workspace.run("check_hardware", forcerun={"check_hardware"})
    return workspace


def gate_and_completions(workspace, changes, forced=()):
    """Which of llama's hardware check and shards of completions a run would compute."""
    with workspace.entered():
        statuses = in_process.statuses(tiny_graph(changes), Path("results/tiny"), forced)
    watched = ("check_hardware/llama", "shard_completions/llama")
    computing = {name for name, status in statuses.items() if status.action.may_compute}
    return {name for name in computing if name.startswith(watched)}


@pytest.mark.parametrize(
    "change",
    [{"source": "tiny:qwen2"}, {"dtype": "bfloat16"}, {"backend": "vllm"}, {"gpus": 2}],
    ids=lambda change: next(iter(change)),
)
def test_another_setup_is_checked_before_the_next_model_job(checked, change):
    assert gate_and_completions(checked, MORE_POSITIONS) == {"shard_completions/llama/0002"}
    changed = MORE_POSITIONS | {"models": {"llama": change}}
    assert "check_hardware/llama" in gate_and_completions(checked, changed)


def test_other_pins_are_checked_only_once_a_model_job_comes(checked, monkeypatch):
    monkeypatch.setattr(check_hardware, "PROJECT", checked.folder)
    assert gate_and_completions(checked, MORE_POSITIONS) == {"shard_completions/llama/0002"}
    with checked.edited("envs/vllm.txt", "other==1\n"):
        assert gate_and_completions(checked, {}) == set()
        expected = {"check_hardware/llama", "shard_completions/llama/0002"}
        assert gate_and_completions(checked, MORE_POSITIONS) == expected


def test_a_repeated_or_lost_check_reruns_no_model(checked, tmp_path):
    workspace = checked.clone(tmp_path)
    gate = "check_hardware/llama"
    assert gate_and_completions(workspace, {}, forced=[gate]) == {gate}
    (workspace.results / "setup/hardware/llama.json").unlink()
    assert gate_and_completions(workspace, {}) == set()
    assert gate_and_completions(workspace, MORE_POSITIONS) == {gate, "shard_completions/llama/0002"}


@pytest.mark.slow
def test_snakemake_reruns_no_model_for_a_repeated_or_lost_check(checked, tmp_path):
    workspace = checked.clone(tmp_path)
    repeated = loading_jobs(workspace.snakemake("--dry-run", "--forcerun", "check_hardware"))
    assert repeated == {"check_hardware/llama", "check_hardware/neox"}
    (workspace.results / "setup/hardware/llama.json").unlink()
    pending = workspace.pending(changes=MORE_POSITIONS)
    watched = ("check_hardware/llama", "shard_completions/llama")
    generating = {job for job in pending if job.startswith(watched)}
    assert generating == {"check_hardware/llama", "shard_completions/llama/0002"}
