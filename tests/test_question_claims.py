"""Q4, Q11, Q12, the states and the fork predictors, as stages of a run."""

import json
import shutil
import zlib
from dataclasses import dataclass, replace

import in_process
import numpy as np
import pandas as pd
import pytest
from in_process import check_jobs, graph_for

from tokengeo.config.loading import merged, parse_config
from tokengeo.errors import UserError
from tokengeo.forks.claims.candidates import candidates
from tokengeo.forks.claims.evidence import ForkEvidence
from tokengeo.forks.task import Reading
from tokengeo.notebook.datasets import open_shards
from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import Arrays, write_arrays
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table, read_tables, write_table
from tokengeo.studies.questions.claims.flags import flags_of
from tokengeo.studies.questions.claims.outputs import ABLATIONS, VERDICTS
from tokengeo.studies.questions.outputs import CURVES, FORKS, STATE
from tokengeo.studies.questions.search import SEARCH
from tokengeo.studies.questions.study import STUDY
from tokengeo.studies.registry import Config
from tokengeo.verdicts.statistics import holm

CONFIG = {
    "run": "asked",
    "models": {"m": {"source": "tiny:llama", "studies": ["questions"]}},
    "questions": {
        "file": "generated:arithmetic",
        "count": 24,
        "per_shard": 12,
        "max_new_tokens": 5,
        "cue_tokens": 2,
        "min_p2": 0,
        "max_steps": 4,
        "top_k": 3,
        "steering_shards": 1,
        "steering_sizes": [0.5],
    },
    "holonomy": {"keep_disagreements": True, "charge": "frozen"},
    "plots": {"dpi": 20},
}
PREDICTORS = STATE.predictors
DRAWING = "questions_geometry_figures"


def graph_of(**changes):
    return graph_for(parse_config(merged(CONFIG, {"questions": changes}), Config))


@dataclass(frozen=True)
class ParityTask:
    """Random weights write no answers, so a text's checksum stands for one."""

    answers: int = 2

    def problems(self, table):
        return dict.fromkeys(table["question"].tolist())

    def read(self, problem, text):
        return Reading("missing")

    def read_forced(self, problem, stored):
        return str(zlib.crc32(stored.encode()) % self.answers)

    def same(self, problem, first, second):
        return first == second


def run_stage(graph, folder, name, **settings):
    """Run one job with other settings, and with no regard for receipts. Returns the job."""
    planned, inputs = graph[name], {}
    for declared in planned.rule.reads:
        inputs[declared] = [file for file in graph.inputs(planned) if file.declared == declared]
    outputs = dict(zip(planned.rule.outputs, map(folder.joinpath, planned.outputs), strict=True))
    job = Job(folder, inputs, outputs, 1, None)
    params = planned.stage.params(graph.config, planned.wildcards)
    planned.stage.run(job, replace(params, **settings))
    return job


def analyse(graph, folder, task):
    """Read the answers with that task. Returns the verdicts by id, and a job with their inputs."""
    parsing = run_stage(graph, folder, "questions_parse_answers/m", task=task)
    run_stage(graph, folder, "questions_transport/m")
    run_stage(graph, folder, "questions_probe_curves/m")
    judging = run_stage(graph, folder, "judge_questions/m", task=task)
    run_stage(graph, folder, "questions_fork_predictors/m")
    run_stage(graph, folder, f"{DRAWING}/m")
    verdicts = {c["id"]: c for c in read_record(judging.outputs[VERDICTS])["claims"]}
    return verdicts, replace(judging, inputs=judging.inputs | parsing.inputs)


def stored(folder, declared):
    return read_table(folder / declared.path.format(model="m", shard="0000"))


def bases_in(folder):
    return read_tables(sorted(folder.glob("models/m/questions/completions/*.greedy.parquet")))


def plant_curves(folder, fork_share):
    """Random weights give no forks to confirm, so these tables stand for the estimator's."""
    rng, curve, alternatives = np.random.default_rng(0), [], []
    interval = {"low": 0.0, "high": 1.0}
    for base in bases_in(folder).itertuples():
        for step in range(len(base.tokens) + 1):
            place = {"question": base.question, "step": step, **interval}
            own = rng.random() if step < len(base.tokens) else 1
            curve += [
                place | {"answer": a, "probability": p} for a, p in (("a", own), ("b", 1 - own))
            ]
            if step < len(base.tokens):
                drawn = {"samples": step % 4, "mean_tokens": 3.0, "size": 0.5}
                is_fork = bool(drawn["samples"] and rng.random() < fork_share)
                found = {"fork": is_fork, "differs_in_answering": False}
                other = {"token": base.runner_up[step], "probability": base.p2[step]}
                alternatives.append(place | other | drawn | found)
    for declared, rows in ((CURVES.curve, curve), (CURVES.alternatives, alternatives)):
        write_table(folder / declared.path.format(model="m"), declared, rows)
    return pd.DataFrame(alternatives).query("samples > 0")


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions") / "results/asked"
    rules = "questions_steer", "questions_transport", "questions_step_geometry"
    in_process.run(graph_of(), folder, *rules)
    return folder


@pytest.fixture
def folder(searched, tmp_path):
    return shutil.copytree(searched, tmp_path / "results/asked")


@pytest.mark.slow
def test_flips_of_the_runners_up_and_confirmed_forks_are_judged_apart(folder, tmp_path):
    sampled = plant_curves(folder, fork_share=0.5)
    own, copy = tmp_path / "own.py", str(tmp_path / "seen")
    own.write_text(f"def score(swaps):\n    swaps.to_parquet({copy!r})\n    return -swaps.p2\n")
    verdicts, job = analyse(graph_of(predictor=f"{own}:score"), folder, ParityTask())
    assert list(verdicts) == ["Q4", "Q5", "Q11", "Q12"]
    assert list(verdicts["Q11"]["charge_modes"]) == ["frozen", "varying"]
    assert all(verdicts[claim]["value"] is not None for claim in ("Q4", "Q11", "Q12"))
    assert [claim for claim, verdict in verdicts.items() if not verdict["flags"]] == ["Q11"]
    assert verdicts["Q11"]["details"]["forks"] == sampled["fork"].sum()
    p_values = [
        max(v["pattern_p"], *(null["p"] or 0 for null in v["nulls"]))
        if v["pattern_appears"] is not None
        else 1
        for v in verdicts.values()
    ]
    assert [verdict["adjusted_p"] for verdict in verdicts.values()] == holm(p_values)
    shares = stored(folder, ABLATIONS).groupby(["charge_mode", "rotation"])["share"].first()
    for mode, verdict in verdicts["Q4"]["charge_modes"].items():
        assert shares[mode, "the holonomy"] == verdict["value"]

    holonomy = stored(folder, FORKS.holonomy)
    assert holonomy.query("rank == 3")["significant"].any()
    assert set(holonomy.query("used")["rank"]) == {2}
    table = stored(folder, PREDICTORS).set_index("predictor")
    assert set(table["steps"]) == {len(sampled)}
    assert set(table["forks"]) == {sampled["fork"].sum()}
    overall = 1000 * sampled["fork"].sum() / (3 * sampled["samples"].sum())
    assert table.loc["random order", "forks_per_1000_tokens"] == pytest.approx(overall)
    assert table.filter(like="layer", axis=0)["matched_auroc"].count() == 2 * 4
    assert stored(folder, STATE.curve_probe)["layer"].dropna().tolist() == [1, 2, 3, 4]
    assert table.loc[f"{own}:score", "auroc"] == pytest.approx(table.loc["p2", "auroc"])

    forks = ForkEvidence(job=job, study=SEARCH, task=None, use_forced=True, max_points=99, seed=0)
    assert set(forks.comparable_swaps("frozen")["rank"]) == set(forks.sample["rank"]) == {2}
    branches = job.table(FORKS.swaps).query("rank == 2")
    spent = branches["tokens"].map(len) - branches["step"]
    assert candidates(forks)["branch_tokens"].tolist() == spent.tolist()
    answers = stored(folder, FORKS.answers).astype({"significant": "boolean"})
    not_compared = holonomy.assign(significant=answers["significant"].where(holonomy["step"] > 0))
    write_table(job.path(FORKS.holonomy), FORKS.holonomy, not_compared)
    assert len(candidates(replace(forks))) == (branches["step"] > 0).sum() < len(branches)

    seen = pd.read_parquet(copy)
    assert seen["token2"].tolist() == sampled["token"].tolist()
    bases = bases_in(folder).set_index("question").loc[seen["problem"]]
    pieces = [own[step] for own, step in zip(bases["runner_up_pieces"], seen["step"], strict=True)]
    assert seen["branch_token"].tolist() == pieces
    assert set(seen) == {
        *("problem", "step", "token1", "token2", "p1", "p2", "entropy", "blurriness"),
        *("q_norm_varying", "q_norm_frozen"),
        *("greedy_token", "branch_token", "greedy_text", "greedy_length"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("rows", ["embedding", "unembedding"])
def test_a_steps_geometry_is_that_of_its_swap(folder, rows):
    run_stage(graph_of(), folder, "questions_transport/m", rows=rows)
    run_stage(graph_of(), folder, "questions_step_geometry/m", rows=rows)
    swaps = stored(folder, FORKS.holonomy).query("rank == 2")
    steps = swaps[["question", "step"]].merge(stored(folder, STATE.geometry))
    assert len(steps) == len(swaps) > 50
    for name in ("token1", "token2", "p1", "p2", "charge", "blurriness"):
        np.testing.assert_allclose(steps[name], swaps[name], rtol=1e-3)
    for name in ("q_norm_varying", "q_norm_frozen"):
        np.testing.assert_allclose(steps[name], swaps[f"{name}_greedy"], rtol=1e-3)


@pytest.mark.slow
def test_the_state_after_a_token_is_its_swaps_residual_and_outlasts_the_budget(folder):
    states, swaps = (
        open_shards(sorted(folder.glob(f"models/m/questions/activations/{kind}/*.zarr")))
        for kind in ("steps", "branch")
    )
    places = pd.MultiIndex.from_arrays([states["question"].values, states["step"].values])
    rows = places.get_indexer(
        list(zip(swaps["question"].values, swaps["step"].values + 1, strict=True))
    )
    restored = (states["layer_2"] * states["rms"].sel(layer=2)).values
    np.testing.assert_allclose(restored[rows], swaps["y_greedy"], rtol=1e-3, atol=1e-3)

    other = graph_of(sampling={"budget": 7, "temperature": 0.5})
    assert not in_process.pending(other, folder, "questions_step_geometry")


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{"base": "sampled", "state_layers": []}, {"steps": "sentences", "state_layers": [3]}],
    ids=str,
)
def test_any_base_and_steps_reach_the_predictors(tmp_path, changes):
    small = {"count": 3, "answer": "(.)", "steering_shards": 0, "sampling": {"budget": 10}}
    folder = tmp_path / "results/asked"
    in_process.run(graph_of(**small, **changes), folder, "gather_claims", DRAWING)
    sampled = stored(folder, CURVES.alternatives).query("samples > 0")
    table = stored(folder, PREDICTORS)
    assert set(table["steps"]) == {sampled.groupby(["question", "step"]).ngroups} != {0}
    probes = [name for name in table["predictor"] if name.startswith("fork probe")]
    assert probes == [f"fork probe, layer {layer}" for layer in changes["state_layers"]]


def test_a_layer_that_the_model_lacks_is_found_before_any_job():
    graph = graph_of(state_layers=[5, 1])
    with pytest.raises(UserError, match="state_layers is 5, and the model has layers 1 to 4"):
        check_jobs(graph, [graph["questions_step_states/m/0000"]])


@pytest.mark.slow
def test_a_third_token_that_ties_with_the_runner_up_is_not_steered(folder):
    path = folder / FORKS.activations.path.format(model="m", shard="0000")
    shard = Arrays(path)
    names = [array.name for array in path.iterdir() if array.is_dir()]
    values = {name: shard[name] for name in names}
    values["top_pair_agrees"] = np.ones_like(values["top_pair_agrees"])
    with write_arrays(path, {"layer": shard.attrs["layer"]}) as tied:
        for name, array in values.items():
            tied.put(name, [name, "dim"][: array.ndim], array)
    job = run_stage(graph_of(), folder, "questions_plan_steering/m/0000", per_problem=99)
    plan = Arrays(job.outputs[FORKS.steering_plan])
    assert plan["step"].tolist() == values["step"][values["rank"] == 2].tolist()


@pytest.mark.slow
def test_no_forks_and_no_steering_give_honest_outcomes(folder):
    plant_curves(folder, fork_share=0)
    verdicts, _ = analyse(graph_of(steering_shards=0), folder, ParityTask(answers=1))
    assert [v["outcome"] for v in verdicts.values()] == [*["inconclusive"] * 3, "not applicable"]
    assert "questions.steering_shards" in verdicts["Q12"]["reason"]
    assert verdicts["Q11"]["reason"].startswith("Too few forks are confirmed")
    assert stored(folder, ABLATIONS).empty
    assert stored(folder, PREDICTORS)["auroc"].isna().all()


@pytest.mark.slow
def test_a_run_with_no_swap_at_all_reaches_its_verdicts_and_figures(tmp_path):
    graph, folder = graph_of(count=2, min_p2=1), tmp_path / "results/asked"
    in_process.run(graph, folder, "gather_claims", DRAWING)
    claims = json.loads((folder / "claims.json").read_text())
    assert [(c["id"], c["model"], c["outcome"]) for c in claims] == [
        (name, "m", "inconclusive") for name in ("Q4", "Q5", "Q11", "Q12")
    ]
    assert set(stored(folder, PREDICTORS)["steps"]) == {0}


@pytest.mark.slow
def test_without_sampling_q11_says_so_and_a_predictor_reruns_only_its_own(folder, tmp_path):
    rules, own, off = ("gather_claims", DRAWING), tmp_path / "own.py", {"budget": 0}
    in_process.run(graph_of(sampling=off), folder, *rules)
    (q11,) = (c for c in json.loads((folder / "claims.json").read_text()) if c["id"] == "Q11")
    assert q11["outcome"] == "not applicable"
    notes = [stored(folder, table)["note"][0] for table in (PREDICTORS, STATE.curve_probe)]
    assert all("questions.sampling.budget" in text for text in (q11["reason"], *notes))
    for column in ("p1", "p2"):
        own.write_text(f"def score(swaps):\n    return swaps.{column}\n")
        graph = graph_of(predictor=f"{own}:score", sampling=off)
        pending = in_process.pending(graph, folder, *rules)
        assert pending.keys() == {"questions_fork_predictors/m", f"{DRAWING}/m"}
        in_process.run(graph, folder, *rules)


@pytest.mark.parametrize(
    ("reference", "complaint"),
    [
        ("absent.py:score", "does not exist"),
        ("own.py:absent", "has no function absent"),
        ("own.py", "should name a function"),
    ],
)
def test_a_missing_predictor_is_found_before_any_job(tmp_path, reference, complaint):
    (tmp_path / "own.py").write_text("score = len\n")
    predictor = {"predictor": f"{tmp_path}/{reference}"}
    for graph in (graph_of(**predictor), in_process.tiny_graph({"claims": predictor})):
        with pytest.raises(UserError, match=complaint):
            check_jobs(graph, [job for job in graph if "fork_predictors" in job.name])


def test_the_plan_names_the_keys_that_limit_each_claim():
    assert STUDY.shortfalls(graph_of(steering_shards=2).config) == []
    assert STUDY.shortfalls(graph_of(count=19, max_points=11).config) == [
        "Q4 needs 12 token pairs, and can expect 11 at best. Raise questions.max_points.",
        "Q11 needs 20 questions, and can expect 19 at best. Raise questions.count.",
        "Q12 needs 20 questions, and can expect 12 at best. "
        "Raise questions.count and questions.steering_shards.",
    ]
    for key, value, expected in (("shards", 1, 12), ("budget", 0, 0)):
        assert STUDY.shortfalls(graph_of(steering_shards=2, sampling={key: value}).config) == [
            f"Q11 needs 20 questions, and can expect {expected} at best. "
            f"Raise questions.sampling.{key}."
        ]


@pytest.mark.parametrize(
    ("flips", "checked", "noisy", "forced", "warning"),
    [
        (40, 20, 1, 20, None),
        (0, 0, 0, 100, None),
        (40, 20, 3, 0, "15.0% of the steps checked with no swap at all, against 40.0%"),
        (40, 0, 0, 0, "questions.noise_floor_share"),
        (40, 20, 0, 30, "At 75% of the flips"),
    ],
)
def test_flips_that_may_be_noise_or_forcing_are_flagged(flips, checked, noisy, forced, warning):
    swap = np.arange(100)
    answers = pd.DataFrame(
        {
            "significant": swap < flips,
            "noise_checked": swap < checked,
            "noise_changed": swap < noisy,
            "basis": np.where(swap < forced, "forced", "parsed"),
        }
    )
    assert [warning in flag for flag in flags_of(answers)] == ([True] if warning else [])
