"""Answer curves of a tiny model: against exact enumeration, and as a run stores them."""

import json
import shutil
import zlib
from collections import Counter
from functools import cache

import in_process
import numpy as np
import pandas as pd
import pytest
import torch
from branching_study import config_of, graph_of
from in_process import graph_for

from tokengeo.errors import UserError
from tokengeo.forks.task import Cue
from tokengeo.models.description import stop_tokens
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation
from tokengeo.notebook import curve, open_run, unload_model
from tokengeo.studies.questions.task import Question, QuestionTask

SAMPLE, ESTIMATE = "questions_sample_continuations", "questions_estimate_curves"
PROMPT, LENGTH, TOP_K, TEMPERATURE = "Name a colour.", 4, 3, 1.3


@pytest.fixture(autouse=True, scope="module")
def _no_worker_is_left():
    yield
    unload_model()


def hashed(text):
    return "abc"[zlib.crc32(text.encode()) % 3]


def exact_curve(folder):
    """Of the greedy completion, from every path that plain transformers can sample."""
    model, tokenizer = load_pretrained(folder, "float32", "cpu"), Tokenizer(folder)
    prompt, cue, stops = tokenizer.prompt(PROMPT), continuation(tokenizer, ":"), stop_tokens(folder)
    task = QuestionTask.of(Cue(":", 1), hashed)

    def logits(tokens):
        return model(torch.tensor([[*prompt, *tokens]])).logits[0, -1].detach().double()

    @cache
    def answers(tokens):
        assert stops.isdisjoint(tokens)
        if len(tokens) == LENGTH:
            forced = tokenizer.decode([int(logits([*tokens, *cue]).argmax())])
            return Counter({task.read_forced(Question(PROMPT), forced): 1})
        top, total = logits(tokens).topk(TOP_K), Counter()
        for token, p in zip(
            top.indices.tolist(), (top.values / TEMPERATURE).softmax(0), strict=True
        ):
            total.update({name: float(p) * q for name, q in answers((*tokens, token)).items()})
        return total

    greedy = ()
    for _ in range(LENGTH):
        greedy += (int(logits(greedy).argmax()),)
    return [answers(greedy[:step]) for step in range(LENGTH + 1)]


@pytest.mark.slow
@pytest.mark.parametrize("min_p2", [0, 0.9], ids=["all tokens listed", "none listed"])
def test_the_estimate_converges_to_the_enumerated_curve(tiny, min_p2):
    exact, errors = exact_curve(tiny("llama")), []
    assert max(exact[0].values()) < 0.9
    for budget in (30, 3000):
        found = curve(
            "tiny:llama",
            PROMPT,
            answer=hashed,
            budget=budget,
            temperature=TEMPERATURE,
            top_k=TOP_K,
            max_new_tokens=LENGTH,
            min_p2=min_p2,
            cue=":",
            cue_tokens=1,
        )
        table = found.table
        true = [
            exact[row.step][row.answer if pd.notna(row.answer) else None]
            for row in table.itertuples()
        ]
        errors.append((table["probability"] - true).abs().groupby(table["step"]).sum().mean() / 2)
    assert errors[1] < min(0.025, errors[0] / 2)
    assert (
        table["low"].le(np.add(true, 1e-6)) & table["high"].ge(np.subtract(true, 1e-6))
    ).mean() >= 0.85
    assert (table["high"] - table["low"]).max() < 0.15
    assert found.settled["tokens"].item() == pytest.approx(3000 * LENGTH, rel=0.1)


@pytest.mark.slow
def test_a_transcript_is_followed_as_it_is_and_by_sentence():
    text = "First we add é € 7. Then <b>more</b>!\nSo the answer is 12."
    found = curve("tiny:llama", PROMPT, completion=f"{text}\n", steps="sentences", budget=6)
    assert found.completion == "".join(found.sentences["text"]) == text
    assert [each.strip() for each in found.sentences["text"]] == text.replace(". T", ".\nT").split(
        "\n"
    )
    (length,) = found.settled["length"]
    assert set(found.table["step"]) == {*found.sentences["step"], length}
    assert found.table.query("step == @length and answer == '12'")["probability"].item() == 1
    assert "<b>more" not in found._repr_html_()
    assert "So the answer is 12." in repr(found)


@pytest.mark.slow
def test_a_sampled_base_follows_its_seed():
    def base(seed):
        settings = {"base": "sampled", "max_new_tokens": 8, "budget": 3, "cue_tokens": 1}
        return curve("tiny:llama", PROMPT, seed=seed, **settings).completion

    assert base(1) == base(1) != base(2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "^budget: should be greater than 0"),
        ({"top_p": 0}, "^top_p: should be greater than 0"),
        ({"temperature": 3}, "^temperature: should be less than or equal to 2"),
        ({"completion": " \n"}, "The completion is empty"),
        ({"completion": ["a"]}, "The completion should be text"),
        ({"completion": "a", "base": "sampled"}, "none can be sampled"),
        ({"prompt": ["a", "b"]}, "The prompt should be text"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        curve("tiny:llama", **{"prompt": PROMPT} | arguments)


def test_curves_are_on_by_default_and_a_budget_of_0_makes_no_job():
    def jobs(**sampling):
        names = Counter(job.stage.name for job in graph_for(config_of(sampling=sampling)))
        return [names[SAMPLE], names[ESTIMATE]]

    assert jobs() == jobs(shards=9) == [2, 1]
    assert jobs(shards=1) == [1, 1]
    assert jobs(budget=0) == [0, 0]


def test_a_key_of_the_fixed_sampler_names_its_replacement():
    with pytest.raises(UserError, match=r"questions\.sampling: .*`continuations`.*`budget`"):
        config_of(sampling={"continuations": 32})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "run"
    in_process.run(
        graph_of(top_k=3, min_p2=0.03, sampling={"budget": 200}), folder, ESTIMATE, "grade_answers"
    )
    return open_run(folder)


def table(run, name):
    return run.table(f"questions/{name}", "m")


def test_a_run_stores_whole_curves_within_their_budgets(run):
    curves, bases = table(run, "curve"), table(run, "completions/greedy").set_index("question")
    totals = curves.groupby(["question", "step"])["probability"].sum()
    assert totals.to_numpy() == pytest.approx(1)
    assert totals.groupby("question").size().tolist() == (bases["tokens"].map(len) + 1).tolist()
    assert (
        curves["low"].le(curves["probability"]) & curves["probability"].le(curves["high"])
    ).all()
    # Lengths with one remainder are one answer.
    assert set(curves.groupby("question")["answer"].nunique()) <= {1, 2}

    settled, samples = table(run, "settled").set_index("question"), table(run, "sampling/samples")
    assert settled["tokens"].equals(samples.groupby("question")["cost"].sum())
    assert (settled["tokens"] / settled["length"]).between(170, 220).all()
    sentences = table(run, "sentences").groupby("question")["text"].agg("".join)
    assert sentences.tolist() == bases["text"].tolist()
    for question, own in settled.iterrows():
        chances = curves[(curves["question"] == question) & (curves["answer"] == own["answer"])]
        unsettled = chances.loc[chances["probability"] < 0.9, "step"]
        assert own["step"] == max(unsettled, default=-1) + 1


def test_each_stored_sample_is_its_base_up_to_its_step(run, tiny):
    tokenizer, bases = Tokenizer(tiny("llama")), table(run, "completions/greedy")
    for sample in table(run, "sampling/samples").itertuples():
        base = bases.iloc[sample.question]
        whole = tokenizer.decode([*base["tokens"][: sample.step], *sample.tokens])
        assert whole.startswith(base["text"][: sample.character] + sample.text)
        assert pd.isna(sample.token) or sample.tokens[0] == sample.token


def test_a_swap_has_the_size_of_its_alternative(run):
    swaps = run.swaps("m").assign(token=table(run, "completions/swaps")["token2"])
    sizes = table(run, "alternatives").set_index(["question", "step", "token"])["size"]
    assert len(swaps) > 4
    assert swaps["distance"].tolist() == [
        sizes[key] for key in swaps[["problem", "step", "token"]].itertuples(index=False)
    ]
    assert "Sampling confirms" in run.swaps("m")._repr_html_()


def test_a_run_gives_each_curve_to_a_notebook(run):
    found = run.curve("m", 3)
    assert found.completion == table(run, "completions/greedy")["text"][3]
    assert len(found.table) == (table(run, "curve")["question"] == 3).sum()
    assert "questions/curve" in run._repr_html_()
    with pytest.raises(UserError, match="no curve of question 9"):
        run.curve("m", 9)


@pytest.mark.slow
def test_other_shards_give_the_same_samples(run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run", symlinks=True)
    graph = graph_of(top_k=3, min_p2=0.03, per_shard=3, sampling={"budget": 200, "shards": 1})
    in_process.run(graph, folder, ESTIMATE, "grade_answers")
    names = ["question", "step", "token", "text", "forced_answer"]
    fewer, all_of_them = (
        table(each, "sampling/samples")[names] for each in (open_run(folder), run)
    )
    assert fewer.equals(all_of_them[all_of_them["question"] < 3])
    assert open_run(folder).swaps("m").query("problem == 3")["confirmed"].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("base", ["sampled", "field", "messages"])
def test_a_run_on_another_base_reaches_its_report(tmp_path, base):
    replies = ["It is 4. Or so.", "The answer is 7."]
    rows = [
        {
            "question": f"Number {n}?",
            "reply": reply,
            "chat": [
                {"role": "user", "content": f"Number {n}?"},
                {"role": "assistant", "content": reply},
            ],
        }
        for n, reply in enumerate(replies)
    ]
    (file := tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    keys = {
        "sampled": {"base": "sampled"},
        "field": {"completion": "reply"},
        "messages": {"messages": "chat", "completion": "chat"},
    }[base]
    settings = {"file": str(file), "count": 2, "max_new_tokens": 16, "sampling": {"budget": 5}}
    last = "report_page" if base == "field" else ESTIMATE
    in_process.run(graph_for(config_of(**settings | keys)), tmp_path / "run", last)
    found = open_run(tmp_path / "run")
    assert table(found, "completions/swaps").empty
    texts = table(found, "completions/greedy")["text"].tolist()
    assert (texts == replies) == (base != "sampled")
    assert len(table(found, "settled")) == 2
    if base == "field":
        assert table(found, "settled")["answer"][1] == "7"
        assert set(found.claims["outcome"]) == {"inconclusive", "not applicable"}


def test_a_transcript_that_is_too_long_is_refused_before_any_job(tmp_path):
    (file := tmp_path / "own.jsonl").write_text(json.dumps({"question": "a", "reply": "b " * 20}))
    graph = graph_for(config_of(file=str(file), count=1, completion="reply"))
    with pytest.raises(UserError, match=r"Completion 0 has \d+ tokens, and max_new_tokens is 6"):
        in_process.check_jobs(graph, in_process.needed_for(graph, "questions_shard_completions"))
