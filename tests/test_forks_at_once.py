"""`tokengeo.notebook.forks`, `trace` and `tokengeo forks`, on a tiny model."""

import subprocess
import sys

import pandas as pd
import psutil
import pytest
import worker_tasks
from in_process import graph_for, run

from tokengeo.cli import main
from tokengeo.config.loading import parse_config
from tokengeo.config.schema import Model
from tokengeo.errors import UserError
from tokengeo.models.text import Tokenizer
from tokengeo.notebook import forks, open_run, trace, unload_model
from tokengeo.notebook.worker import with_model
from tokengeo.studies.registry import Config

TINY = "tiny:llama"
ANY_CHARACTER = r"(\d+|\w)"  # finds an answer in what random weights write
SEARCH = {"max_new_tokens": 10, "max_steps": 4, "top_k": 3, "min_p2": 0.04}


@pytest.fixture(autouse=True, scope="module")
def _no_worker_is_left():
    yield
    unload_model()


def workers():
    children = psutil.Process().children()
    return [child.pid for child in children if "notebook.worker" in " ".join(child.cmdline())]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prompts": []}, "There is no prompt"),
        ({"prompts": ["a", " "]}, "Prompt 1 is empty"),
        ({"prompts": ["a", None]}, "Prompt 1 should be text, not NoneType"),
        ({"prompts": "caf\udce9"}, "The prompt is not valid UTF-8"),
        ({"prompts": pd.DataFrame({"question": ["a"]})}, "prompts should be one value or a list"),
        ({"prompts": ["a", "b"], "truth": "12"}, "truth needs one value for each prompt: 2, not 1"),
        ({"truth": "many"}, "finds no answer in the truth"),
        ({"answer": "numbre"}, "did you mean number"),
        ({"answer": "move"}, "needs the position"),
        ({"answer": f"{worker_tasks.__file__}:absent"}, "has no function absent"),
        ({"min_p2": 2}, "^min_p2: should be less than or equal to 1"),
        ({"top_k": 1, "dtype": "half"}, "^dtype: should be .*\ntop_k: should be"),
    ],
)
def test_bad_arguments_fail_before_a_model_is_loaded(arguments, message):
    unload_model()
    with pytest.raises(UserError, match=message):
        forks(TINY, **{"prompts": "a"} | arguments)
    assert not workers()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-steps", "0"], "max_steps: should be"),
        (["--answer", "(a"], "not a regular"),
        (["--answer", "move", "--fen", "8/8"], "8/8"),
    ],
)
def test_bad_flags_fail_before_a_model_is_loaded(flags, message):
    with pytest.raises(SystemExit, match=f"^tokengeo: .*{message}"):
        main(["forks", TINY, "a", *flags])
    assert not workers()


@pytest.fixture(scope="module")
def questions_run(tmp_path_factory):
    settings = {**SEARCH, "answer": ANY_CHARACTER, "noise_floor_share": 0.5}
    source = {"file": "generated:arithmetic", "count": 3, "truth": "answer"}
    model = {"source": TINY, "studies": ["questions"], "system_prompt": "Be brief."}
    raw = {"seed": 3, "models": {"m": model}, "questions": source | settings}
    folder = tmp_path_factory.mktemp("results") / "default"
    last = "questions_transport", "grade_answers", "questions_estimate_curves"
    run(graph_for(parse_config(raw, Config)), folder, *last)
    return open_run(folder), {**settings, "seed": 3, "system_prompt": "Be brief."}


@pytest.mark.slow
def test_forks_gives_the_table_of_a_run(questions_run):
    stored, settings = questions_run
    questions, expected = stored.table("questions"), stored.swaps("m")
    found = forks(TINY, questions["prompt"], truth=questions["truth"], **settings)
    assert set(expected["significant"].dropna()) == {True, False}
    assert expected["transition"].notna().any()
    assert set(expected["rank"]) == {2, 3}
    assert expected[["entropy", "blurriness"]].gt(0).all(axis=None)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3)

    without_swaps = forks(TINY, "Name a colour.", max_new_tokens=3, min_p2=1)
    pd.testing.assert_frame_equal(without_swaps, expected.iloc[:0])


@pytest.mark.slow
def test_a_lambda_is_a_rule_and_the_model_is_loaded_once_for_both_functions(tiny):
    table = forks(TINY, "Name a colour.", answer=lambda text: f"<{text[-1]}>", **SEARCH)
    assert table["branch_answer"].str.fullmatch(r"(?s)<.>").all()
    (worker,) = workers()

    with pytest.raises(UserError, match=r"^layer is 9"):
        trace(TINY, "x", layer=9)
    with pytest.raises(UserError, match="the model's context is 1024"):
        forks(TINY, "x", max_new_tokens=2000)
    assert with_model(Model(source=TINY, studies=[]), worker_tasks.has_weights)
    steps = trace(TINY, "Name a colour.", max_new_tokens=SEARCH["max_new_tokens"])
    assert workers() == [worker]

    assert steps.attrs["layer"] == 2  # of 4
    tokenizer, runners_up = Tokenizer(tiny("llama")), table[table["rank"] == 2]
    assert tokenizer.decode(steps["token_id"].values.tolist()) == table["greedy_text"][0]
    swapped = steps.isel(step=runners_up["step"].tolist())
    pieces = [tokenizer.piece(token) for token in swapped["runner_up_id"].values.tolist()]
    assert pieces == runners_up["branch_token"].tolist()
    assert swapped["blurriness"].values == pytest.approx(runners_up["blurriness"], rel=1e-4)


@pytest.mark.slow
def test_the_command_shows_the_tables_forks_without_jax_or_a_run(tmp_path):
    program = (
        "import sys; from tokengeo.cli import main; main();"
        "assert not {'jax', 'torch'} & set(sys.modules)"
    )
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SEARCH.items()]
    words = ["forks", TINY, "Name a colour.", "--answer", ANY_CHARACTER, *flags]
    done = subprocess.run(
        [sys.executable, "-c", program, *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.iterdir())

    table = forks(TINY, "Name a colour.", answer=ANY_CHARACTER, **SEARCH)
    compared, flips = table["significant"].count(), table["significant"].sum()
    assert f"Of {compared} swaps finished greedily, {flips} flip the answer" in done.stdout
    assert "The chance of each answer" in done.stdout


@pytest.mark.slow
def test_the_command_follows_a_transcript_as_windows_saves_it(tmp_path, capsys):
    (file := tmp_path / "said.txt").write_bytes("Café.\r\nThe answer is 7.\r\n".encode("utf-16"))
    main(["forks", TINY, "How many?", "--completion", str(file), "--budget", "2", "--truth", "7"])
    shown = capsys.readouterr().out
    assert "  Café.\n  The answer is 7.\n\nAnswer: 7. That is right." in shown
    assert "No fork was confirmed" in shown
    with pytest.raises(SystemExit, match=r"Cannot read .*absent\.txt"):
        main(["forks", TINY, "How many?", "--completion", str(tmp_path / "absent.txt")])
