"""With `resources.job_hours`, jobs share a process and a load, and give what they give alone."""

from contextlib import contextmanager
from graphlib import TopologicalSorter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_process import tiny_graph
from workspace import assert_same_results, loading_jobs

from tokengeo.errors import UserError
from tokengeo.models.backends.vllm_backend import engine_length
from tokengeo.models.slot import ModelSlot
from tokengeo.pipeline.bundles import form_bundles
from tokengeo.pipeline.resources import model_minutes, work_minutes
from tokengeo.setup.fetched import model_size
from tokengeo.store.files import remove
from tokengeo.store.receipts import all_receipts, receipt_path

PAPER = tiny_graph(config="paper")
PILOT = tiny_graph({"branching": {"positions": 20}}, config="paper")
BUNDLED = {"resources": {"job_hours": 5}}


def processes(graph, jobs=None):
    """Each job's bundle, which for most is the job alone."""
    alone = {job: (job,) for job in graph}
    bundles = form_bundles(graph, set(graph) if jobs is None else jobs, model_size)
    return alone | {job: tuple(bundle) for bundle in bundles for job in bundle}


def on_gpus(graph):
    return {b for b in processes(graph).values() if b[0].rule.with_model}


def test_the_paper_config_needs_few_gpu_jobs_and_no_shard_is_much_over_an_hour():
    assert len(on_gpus(PAPER)) <= 32
    for bundle in on_gpus(PAPER):
        model = bundle[0].wildcards.model
        asked = PAPER.config, model, model_size(PAPER.config, model)
        places = [job.rule.with_model for job in bundle if job.rule.with_model]
        work = [work_minutes(place, *asked) for place in places]
        assert max(work) < 65
        assert sum(work) <= 8 * 60
        assert sum(work) < model_minutes(places, *asked, 1) < model_minutes(places, *asked, 3) < 840


def test_the_pilot_is_one_gpu_job_for_each_chess_model_besides_the_gate():
    for model in ("qwen", "mistral"):
        own = [b for b in on_gpus(PILOT) if b[0].wildcards.model == model]
        assert sorted(bundle[0].stage.is_gate for bundle in own) == [False, True]


def test_with_no_limit_every_job_is_alone():
    graph = tiny_graph()
    assert form_bundles(graph, set(graph), model_size) == []


@given(st.randoms(use_true_random=False), st.sampled_from([PAPER, PILOT]))
def test_whatever_is_left_to_do_no_bundle_waits_for_itself(rng, graph):
    share = rng.choice([0.5, 0.9, 1])
    bundle_of = processes(graph, {job for job in graph if rng.random() <= share})
    waits = {bundle: set() for bundle in bundle_of.values()}
    for job, bundle in bundle_of.items():
        assert bundle[0].rule.loads_model or len(bundle) == 1
        assert job.wildcards.model == bundle[0].wildcards.model
        for maker in graph.makers([*graph.inputs(job), *graph.gates(job)]):
            if maker in bundle:
                assert bundle.index(maker) < bundle.index(job)
            else:
                waits[bundle].add(bundle_of[maker])
    TopologicalSorter(waits).prepare()  # raises on a cycle


def test_the_slot_holds_one_model_at_a_time():
    slot, events = ModelSlot(), []

    def use(name):
        @contextmanager
        def load():
            events.append(f"load {name}")
            yield name
            events.append(f"close {name}")

        with slot.using(name, load) as model:
            assert model == name

    with slot.keeping():
        for name in "aab":
            use(name)
    use("b")
    assert events == ["load a", "close a", "load b", "close b", "load b", "close b"]


def test_vllm_gets_one_length_for_all_usual_shards_and_never_too_little():
    assert len({engine_length(prompt + 1024, 1024, 32768) for prompt in range(1, 2049)}) == 1
    for needed in (10, 3072, 3073, 9000, 32768):
        assert needed <= engine_length(needed, 1024, 32768) <= 32768
    assert engine_length(100, 50, 1024) == 1024
    assert engine_length(100, 50, None) >= 100


def forget(workspace, stages):
    """Leave no trace of neox's results of these stages."""
    for job, receipt in all_receipts(workspace.results).items():
        if job.partition("/")[0] in stages and "/neox" in job:
            remove(workspace.results / "store" / receipt.fingerprint)
            remove(receipt_path(workspace.results, job))
            for output in receipt.outputs:
                remove(workspace.results / output.path)


def test_a_bundle_that_fails_resumes_and_gives_what_its_jobs_give_alone(
    finished, tmp_path, monkeypatch
):
    workspace = finished.clone(tmp_path)
    stages = ["shard_completions", "branch_activations", "steer", "untrained_activations"]
    forget(workspace, stages)

    def fail(*arguments):
        raise UserError("killed")

    with monkeypatch.context() as patch:
        patch.setattr("tokengeo.forks.stages.steer._trials", fail)
        with pytest.raises(UserError, match="killed"):
            workspace.run(targets=["chess"], changes=BUNDLED)
    computed = workspace.run(targets=["chess"], changes=BUNDLED)
    assert computed == ["steer/neox/0000", "untrained_activations/neox/0000"]

    receipts = all_receipts(workspace.results)
    loaded = {job for job, each in receipts.items() if "/neox" in job and each.seconds.loading}
    again = {job.partition("/")[0] for job in loaded} & set(stages)
    assert again == {"shard_completions", "steer", "untrained_activations"}
    assert "shard_completions/neox/0001" not in loaded
    assert_same_results(workspace.results, finished.results)


@pytest.mark.slow
def test_only_a_bundles_first_job_asks_for_a_model(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    forget(workspace, ("shard_completions", "branch_activations"))

    def shards(*arguments):
        jobs = loading_jobs(workspace.snakemake(*arguments, changes=BUNDLED))
        return sorted(job for job in jobs if not job.startswith("check_hardware"))

    both = ["shard_completions/neox/0000", "shard_completions/neox/0001"]
    assert shards("-n", "--until", "shard_completions") == both
    assert shards("-n", "results/tiny/models/neox/completions/0001.greedy.parquet") == both[1:]
    assert shards("activations") == both[:1]
    assert_same_results(workspace.results, finished.results)
    assert workspace.pending("activations") == set()

    assert len(shards("completions", "-R", "shard_completions")) == 2  # one for each model
    logs = workspace.results / "logs/shard_completions/neox"
    assert "Reused" not in (logs / "0000.log").read_text()
    assert "Reused" in (logs / "0001.log").read_text()
    assert_same_results(workspace.results, finished.results)
