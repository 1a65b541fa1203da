"""A swap whose answers cannot be compared is neither a fork nor the lack of one."""

import zlib
from dataclasses import dataclass

import in_process
import pandas as pd
import pytest
from branching_study import LengthTask, graph_of

from tokengeo.cli.spreadsheet import write_csv
from tokengeo.forks.claims.premises import noise_premise
from tokengeo.forks.comparison import Answer, Comparison, Grader
from tokengeo.forks.swap_table import swap_table
from tokengeo.forks.task import Cue, Reading
from tokengeo.notebook import open_run
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table, write_table
from tokengeo.studies.questions.claims.flags import flags_of
from tokengeo.studies.questions.outputs import FORKS
from tokengeo.studies.questions.swap_columns import SWAP_COLUMNS
from tokengeo.studies.questions.task import Question, QuestionTask

TASK = QuestionTask.of(Cue("The answer is", 8), "number")


@pytest.mark.parametrize(("use_forced", "shown"), [(True, "6"), (False, None)])
def test_an_answer_is_shown_even_if_the_other_side_has_none(use_forced, shown):
    compare = Grader(TASK, Question(""), use_forced).compare
    none = Answer("missing", None, None)
    assert compare(Answer("parsed", "5", "6"), none) == Comparison("none", "5", None, None)
    assert compare(none, Answer("cut_off", None, "6")) == Comparison("none", None, shown, None)


@pytest.mark.parametrize(
    ("use_forced", "expected"),
    [(True, ("forced", "7", "7", False)), (False, ("parsed", "5", "6", True))],
)
def test_the_forced_answer_decides_where_a_text_marks_none(use_forced, expected):
    grader = Grader(TASK, Question(""), use_forced)
    answers = [grader.answer(text, "stop", " 7.") for text in ("Answer: 5", "So she has 6.")]
    assert grader.compare(*answers) == Comparison(*expected)


def test_rates_of_noise_and_of_forks_are_of_what_was_compared():
    compared = pd.DataFrame(
        {"significant": [True] * 5 + [False] * 5, "noise_changed": [True] * 3 + [False] * 7}
    )
    padded = compared.astype("boolean").reindex(range(40))
    compared, padded = (t.assign(noise_checked=True, basis="parsed") for t in (compared, padded))
    assert "30.0% of the steps checked with no swap, against 50.0%" in noise_premise(padded)
    assert flags_of(padded) == flags_of(compared) != ()
    assert noise_premise(padded[10:]) == ""


@dataclass(frozen=True)
class SometimesTask(LengthTask):
    """A quarter of the texts have no answer, even when forced."""

    def read(self, problem, text):
        return Reading("missing")

    def read_forced(self, problem, stored):
        return str(number) if (number := zlib.crc32(stored.encode()) % 4) else None


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sampling = {"budget": 10}
    settings = {"answer": "(.)", "top_k": 3, "noise_floor_share": 1, "sampling": sampling}
    folder = tmp_path_factory.mktemp("results") / "default"
    last = "questions_summary", "questions_explorer_data"
    in_process.run(graph_of(SometimesTask(2), steering_shards=0, **settings), folder, *last)
    return open_run(folder)


@pytest.mark.slow
def test_a_run_leaves_them_out_of_its_rates(run):
    swaps = run.swaps("m")
    compared = swaps[swaps["basis"] != "none"]
    assert swaps["significant"].notna().tolist() == (swaps["basis"] != "none").tolist()
    assert 0 < len(swaps[swaps["significant"]]) < len(compared) < len(swaps)
    assert swaps.drop(compared.index)[["greedy_answer", "branch_answer"]].notna().any(axis=None)

    summary = read_record(run.folder / "models/m/questions/summary.json")
    assert summary["swaps"]["compared"] == len(compared)


@pytest.mark.slow
def test_the_csv_has_an_empty_cell_for_them_and_the_further_columns(run, tmp_path):
    swaps = run.swaps("m")
    write_csv(tmp_path / "swaps.csv", swaps)
    exported = pd.read_csv(tmp_path / "swaps.csv", dtype={"significant": "boolean"})
    assert exported["significant"].equals(swaps["significant"])
    prompts = run.table("questions").set_index("question")["prompt"]
    assert exported["prompt"].tolist() == prompts[swaps["problem"]].tolist()
    stored = run.table("questions/completions/swaps", "m")
    assert exported["branch_finish"].tolist() == stored["finish"].tolist()
    assert exported["greedy_finish"].isin(["stop", "length"]).all()
    assert exported["distance"].tolist() == pytest.approx(swaps["distance"].tolist(), nan_ok=True)


@pytest.mark.slow
def test_an_earlier_releases_false_is_read_as_null(run, tmp_path):
    def files(declared):
        if declared not in (FORKS.greedy, FORKS.swaps, FORKS.answers):
            raise NotMadeError(declared.path)
        paths = sorted(run.folder.glob(declared.path.format(model="m", shard="*")))
        if declared != FORKS.answers:
            return paths
        earlier = read_table(paths[0]).fillna({"significant": False})
        write_table(tmp_path / "answers.parquet", declared, earlier)
        return [tmp_path / "answers.parquet"]

    assert swap_table(SWAP_COLUMNS, files)["significant"].equals(run.swaps("m")["significant"])
