import csv
import gzip
import io
import json
import os
import re
import zipfile
from xml.sax.saxutils import escape

import chess
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from in_process import check_jobs, graph_for, pending, run
from workspace import ROOT

from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.pipeline.stage import Wildcards
from tokengeo.studies.questions import generated
from tokengeo.studies.questions.files.records import MAX_BYTES
from tokengeo.studies.questions.stages.read_questions import (
    CHECKED_FORMULAS,
    check,
    preview_questions,
)
from tokengeo.studies.registry import Config

ASKED = [("Add 1, 2; and {x}.", "3"), ('Say "é"\nin 2 lines', "1.5")]
RECORDS = [{"question": question, "answer": answer} for question, answer in ASKED]
CSV = 'question,answer\n"Add 1, 2; and {x}.",3\n"Say ""é""\nin 2 lines",1.50\n'
BY_COLUMN = pd.DataFrame(RECORDS)
SHEET = [["Question", "Answer"], *([question, float(answer)] for question, answer in ASKED)]


def workbook(**sheets):
    """The least that makes an .xlsx file."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{0}}" Type="{kind}/{{1}}" Target="{{2}}"/>'
    names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(link.format(name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
    root = link.format("book", "officeDocument", "xl/workbook.xml")
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>'
        )
        for name, rows in sheets.items():
            cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            sheet = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", sheet)
    return data.getvalue()


def config_of(**questions):
    model = {"source": "tiny:llama", "studies": ["questions"], "layer": 2}
    return parse_config({"run": "q", "models": {"m": model}, "questions": questions}, Config)


@pytest.fixture
def read(tmp_path):
    def table(name, contents, **keys):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return preview_questions(config_of(file=str(path), **keys))

    return table


FILES = {
    "plain.csv": CSV,
    "Windows.CSV": ("\ufeff" + CSV).replace("\n", "\r\n"),
    "wide.csv": CSV.encode("utf-16"),
    "unmarked.csv": CSV.encode("utf-16-le"),
    "Excel.csv": CSV.encode("cp1252"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "title.csv": f'"My" questions, and more\n,\n\n{CSV}\n,\n',
    "semicolons.csv": 'sep=;\nSums;;\n;answer;question\n;3;"Add 1, 2; and {x}."\n;;\n'
    ';1,50;"Say ""é""\nin 2 lines"',
    "joined.csv": CSV.replace(",3\n", ",3\nquestion,answer\n"),
    "tabs.tsv": BY_COLUMN.to_csv(sep="\t"),
    "tabs.txt": BY_COLUMN.to_csv(sep="\t", index=False),
    "commas.txt": f"Sums\n{CSV}".encode("utf-16-be"),
    "capitals.csv": CSV.replace("question,answer", "Question, ANSWER"),
    "book.xlsx": workbook(Notes=[["Made up"]], Empty=[], Sums=[["Sums"], [], *SHEET]),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"name": "sums", "tags": ["a"], "data": RECORDS}),
    "by id.json": BY_COLUMN.to_json(orient="index"),
    "by column.json": BY_COLUMN.to_json(),
    "lists.json": json.dumps(BY_COLUMN.to_dict("list")),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": BY_COLUMN.to_json(orient="records", lines=True),
    "table.parquet": BY_COLUMN.astype({"answer": float}).to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_questions(read, name):
    table = read(name, FILES[name], truth="answer")
    assert list(zip(table["prompt"], table["truth"], strict=True)) == ASKED
    assert table["question"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "contents", "prompt", "expected"),
    [
        ("a.txt", "\ufeffa, b\r\n\r\n c\u2028d \r\n", "{question}", ["a, b", "c\u2028d"]),
        ("a.json", '["a", null, "b"]', "{question}", ["a", "b"]),
        ("a.csv", "question\na, b; c\n", "{question}", ["a, b; c"]),
        ("a.tsv", 'question\tn\n"A" or B\t1\n', "{question}", ['"A" or B']),
        ("a.csv", "a b,c.d,0\n007,NA,1.50\n", "{a b} {c.d} {0}", ["007 NA 1.50"]),
        ("a.jsonl", '{"a": 1.50, "b": {"c": true}}', "{a} {b.c}", ["1.50 true"]),
        ("a.jsonl", '{"q": "{o}", "o": ["A)1", "B)2"]}', "{q}\n{o}", ["{o}\nA)1\nB)2"]),
        ("a.jsonl", '{"q": "?", "o": ["x", "y"]}', "{o:lettered}", ["A) x\nB) y"]),
        ("a.jsonl", '{"q": "?", "o": {"A": "x", "B": "y"}}', "{o}", ["A: x\nB: y"]),
        ("a.csv", "q,a\nx,7", r"{q} {{a}} {} \boxed{a}", [r"x {a} {} \boxed{a}"]),
        ("a.parquet", pd.DataFrame({"x": [0.1]}, dtype="float32").to_parquet(), "{x}", ["0.1"]),
    ],
    ids=lambda value: "",
)
def test_text_stays_as_written(read, name, contents, prompt, expected):
    assert read(name, contents, prompt=prompt)["prompt"].tolist() == expected


@given(
    st.lists(st.text('a1 ,;\t|"\n{}é').map(lambda text: f"<{text}>"), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, questions, separator, numbered):
    text = io.StringIO()
    rows = [[question, n] if numbered else [question] for n, question in enumerate(questions)]
    csv.writer(text, delimiter=separator).writerows([["question", "n"][: 1 + numbered], *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert preview_questions(config_of(file=str(path), quoted=True))["prompt"].tolist() == questions


def test_truths_as_a_spreadsheet_with_semicolons_saves_them(read):
    text = "question;a\nx;1\u00a0200,5\nx;1.200,50 €\nx;-7\nx;60 km/h\n"
    assert read("a.csv", text, truth="a")["truth"].tolist() == ["1200.5", "1200.5", "-7", "60"]


@pytest.mark.parametrize(
    ("name", "contents", "keys", "expected"),
    [
        ("a.csv", "Is it 1,5?;2", {"separator": ";"}, ["Is it 1,5?", "2"]),
        ("a.csv", "x;1.200", {"decimal_comma": True}, ["x", "1200"]),
        ("a.csv", "x;1.200", {"decimal_comma": False}, ["x", "1.2"]),
        ("a.csv", "Question,Answer\nx,1", {}, ["x", "1"]),
        ("a.tsv", '"x"\t1', {"quoted": False}, ['"x"', "1"]),
        ("a.tsv", '"Open, and; never closed\t1,200', {}, ['"Open, and; never closed', "1200"]),
        ("a.csv", "```csv\nx,1,\n```", {}, ["x", "1"]),
        ("a.txt", "x\t1", {}, ["x", "1"]),
        ("a.xlsx", workbook(A=[["x", 1]], B=[[7, 0.1 + 0.2]]), {"sheet": "B"}, ["7", "0.3"]),
    ],
    ids=lambda value: "",
)
def test_a_key_settles_a_table(read, name, contents, keys, expected):
    table = read(name, contents, columns=["question", "answer"], truth="answer", **keys)
    assert table[["prompt", "truth"]].to_numpy().tolist() == [expected]


def test_lines_of_prose_are_no_table(read):
    lines = ["If x is 2, what is 2x?", "Question, once more: why?"]
    assert read("a.txt", "\n".join(lines))["prompt"].tolist() == lines
    assert read("a.txt", "a\t1\nb\t2", columns=["question"])["prompt"][0] == "a\t1"


def test_a_few_truths_may_be_unreadable_but_not_most(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("question,a\nw,1\nx,many\ny,2\nz,\n")
    config = config_of(file=str(tmp_path / "a.csv"), truth="a")
    assert preview_questions(config)["truth"].fillna("none").tolist() == ["1", "none", "2", "none"]
    check(config, Wildcards())
    assert re.search("2 of 4 questions .* line 3, line 5. .* 'many'", capsys.readouterr().out)
    (tmp_path / "a.csv").write_text("question,a\nw,1\nx,many\ny,few\nz,\n")
    with pytest.raises(UserError, match="3 of 4 truths cannot be read"):
        check(config, Wildcards())


def test_every_prompt_is_checked_but_only_the_first_formulas(tmp_path, capsys):
    rows = "question,a\n" + "x,1\n" * CHECKED_FORMULAS
    keys = {"file": str(tmp_path / "a.csv"), "truth": "a", "answer": "math"}
    (tmp_path / "a.csv").write_text(rows + "x,2")
    check(config_of(**keys), Wildcards())
    assert "the first 500 truths were checked" in capsys.readouterr().out
    (tmp_path / "a.csv").write_text(rows + ",2")
    with pytest.raises(UserError, match="line 502: It has no value"):
        check(config_of(**keys), Wildcards())


PUZZLE = f"FEN,Moves\n{chess.STARTING_FEN},"
MOVE = {"prompt": "{FEN}", "fen": "FEN", "answer": "move", "truth": "Moves"}


@pytest.mark.parametrize(
    ("name", "contents", "keys", "message"),
    [
        ("a.csv", "Sums\nBody,Answer\nx,1", {}, "'question'. Its fields are 'Body', 'Answer'"),
        ("a.csv", "Body;Answer\nx, y, z;1", {}, "fields are 'Body', 'Answer'"),
        ("a.json", '[{"q": {"stem": "x"}}]', {}, "fields are 'q', 'q.stem'. For a brace"),
        ("a.csv", CSV, {"truth": "right"}, "no field 'right'.* 'question', 'answer'"),
        ("a.csv", CSV + "\n,7", {}, "line 6: It has no value for `question`"),
        ("a.jsonl", '{"question": "a"}\n\n{"n": 1}', {}, "line 3: It has no field"),
        ("a.json", '[{"question": "a"}, {"question": NaN, "n": 1}]', {}, "record 2: It has no"),
        ("a.jsonl", '{"question": "a"}\n{question}', {}, "line 2: it is not JSON"),
        ("a.json", "[[1]]", {}, "should be an object"),
        ("a.json", r'["\ud83d"]', {}, "half of a Unicode"),
        ("a.csv", "question,n\na, b,1", {}, "line 2: it has 3 cells"),
        ("a.csv", 'question,n\na,1\n"b,2\nc,3', {}, "line 3: a quotation mark"),
        ("a.csv", "question,question\na,b", {}, r"'question \(1\)', 'question \(2\)'"),
        ("a.csv", b"question\n\x81", {}, "not UTF-8, UTF-16 or Windows-1252"),
        ("a.csv", CSV, {"count": 3}, "more than the 2 questions"),
        ("a.csv", "", {}, "has no questions"),
        ("a.csv", "question,answer\n,\n", {"count": 1}, "has no questions"),
        ("a.json", "[]", {}, "has no questions"),
        ("a.txt", "\n \n", {}, "has no questions"),
        ("a.docx", "PK", {}, "should be .json"),
        ("a.xlsx", "PK", {}, "not a workbook"),
        ("a.csv.zip", "PK", {}, "Unpack it"),
        ("a.xlsx", workbook(A=SHEET, B=SHEET), {}, "'A', 'B' may be meant: set questions.sheet"),
        ("a.xlsx", workbook(A=SHEET), {"sheet": "B"}, "should be one of 'A'"),
        ("a.csv", "Why?,1\nHow?,2", {}, "name its columns in questions.columns"),
        ("a.csv", "Why?,1\nHow?,2", {"columns": ["question", "a", "b"]}, "has 3 names"),
        ("a.csv", "Is it 1,5?;2", {"columns": ["question", "a"]}, "set questions.separator"),
        ("a.tsv", 'question\ta\n"Two\t4\nIs 36"\t3', {}, "line 2 .* questions.quoted"),
        ("a.tsv", 'question\ta\n"A" or B\t4\n"C"\t3', {}, "line 2 .* questions.quoted"),
        ("a.txt", "Why?\t1\nHow?\t2", {}, "looks like a table"),
        ("a.txt", "problem,answer\nHow?,2", {}, "looks like a table"),
        ("a.txt", '{"question": "a"}', {}, "looks like JSON"),
        ("a.parquet", CSV, {}, "not Parquet"),
        ("a.csv", "question,a\nx,many", {"truth": "a"}, "line 2: The rule `number` finds no"),
        ("a.csv", "question,a\nx,#DIV/0!", {"truth": "a"}, "finds no answer"),
        ("a.csv", "question,a\nx,(7)", {"truth": "a"}, "finds no answer"),
        ("a.csv", "question,a\nx,3 or 4", {"truth": "a"}, "finds no answer"),
        ("a.csv", "question,a\nx,2", {"truth": "a", "answer": "choice"}, "finds no answer"),
        (
            "a.csv",
            "question;a\nx;1.200",
            {"truth": "a"},
            "or thousands. Set questions.decimal_comma",
        ),
        ("a.tsv", "question\ta\nx\t1,5", {"truth": "a"}, "set questions.decimal_comma"),
        ("a.csv", CSV, {"prompt": "Why?"}, "questions.prompt: should name a field"),
        ("a.csv", CSV, {"answer": "numbr"}, "questions.answer: .* did you mean number"),
        ("a.csv", CSV, {"answer": "move"}, "need questions.fen"),
        ("a.csv", PUZZLE + "e2e4 e7e5", MOVE, "set questions.play_first: Moves"),
        ("a.csv", PUZZLE + "e2e5 e7e5", MOVE | {"play_first": "Moves"}, "'e2e5', is not legal"),
        ("a.csv", PUZZLE + "e2e4", MOVE | {"play_first": "Moves"}, "no second move"),
        ("a.csv", PUZZLE + "Ke2", MOVE, "finds no answer"),
        ("a.csv", "FEN,Moves\nstart,e4", MOVE, "line 2: 'start' is not a FEN"),
    ],
    ids=lambda value: "",
)
def test_a_fault_is_named(read, name, contents, keys, message):
    with pytest.raises(UserError, match=message):
        read(name, contents, **keys)


def test_a_file_that_is_absent_or_too_large(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(UserError, match="does not exist"):
        config_of(file=str(path))
    path.touch()
    os.truncate(path, 2 * MAX_BYTES)
    with pytest.raises(UserError, match="over 100 MB"):
        config_of(file=str(path))


def test_a_function_that_cannot_load_stops_the_run_before_any_job(tmp_path):
    (tmp_path / "own.py").write_text("def other(text): ...")
    graph = graph_for(config_of(file=generated.NAME, answer=f"{tmp_path}/own.py:read"))
    with pytest.raises(UserError, match="has no function read"):
        check_jobs(graph, [job for job in graph if job.stage.name == "read_questions"])


def test_generated_questions():
    config = config_of(file=generated.NAME, truth="answer")
    made = [
        generated.word_problem(config.seed_of("games"), n) for n in range(generated.DEFAULT_COUNT)
    ]
    table = preview_questions(config)
    assert table["prompt"].tolist() == [record["question"] for record in made]
    assert table["truth"].tolist() == [record["answer"] for record in made]
    assert len(preview_questions(config_of(file=generated.NAME, count=70))) == 70


@pytest.fixture
def documented(shared_data, monkeypatch):
    """A set's questions, by its config in the manual."""
    monkeypatch.chdir(shared_data / "questions")
    pages = "".join(path.read_text() for path in ROOT.glob("docs/questions*.md"))
    blocks = [block.partition("```")[0] for block in pages.split("```yaml\n")[1:]]

    def table(file):
        block = [block for block in blocks if f"file: {file}" in block][-1]
        return preview_questions(config_of(**yaml.safe_load(block)["questions"]))

    return table


def test_svamp(documented):
    table, rows = documented("svamp.json"), pd.read_json("svamp.json")
    assert table["truth"].astype(float).tolist() == rows["Answer"].tolist()
    assert table["truth"][0] == "51"
    assert table["prompt"][0].startswith(f"{rows['Body'][0]} {rows['Question'][0]}")


def test_gsm8k(documented):
    table, rows = documented("gsm8k_200.jsonl"), pd.read_json("gsm8k_200.jsonl", lines=True)
    expected = [answer.split("#### ")[1].replace(",", "") for answer in rows["answer"]]
    assert table["truth"].tolist() == expected


def test_aqua(documented):
    table, rows = documented("aqua_50.jsonl"), pd.read_json("aqua_50.jsonl", lines=True)
    assert table["truth"].tolist() == rows["correct"].tolist()
    assert "\n".join([rows["question"][0], *rows["options"][0]]) in table["prompt"][0]


def test_lichess_puzzles_are_asked_after_the_opponents_move(documented):
    table, rows = documented("lichess_puzzles_200.csv"), pd.read_csv("lichess_puzzles_200.csv")
    assert len(table) == 200
    for asked, row in zip(table.itertuples(), rows.itertuples(), strict=True):
        board, (blunder, solution, *_) = chess.Board(row.FEN), row.Moves.split()
        board.push_uci(blunder)
        assert (asked.fen, asked.truth) == (board.fen(), solution)
        assert board.fen() in asked.prompt
        assert ("Black" if " w " in row.FEN else "White") in asked.prompt


@pytest.mark.slow
def test_a_run_is_graded_and_only_new_prompts_cost_a_model_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, file = tmp_path / "results/q", tmp_path / "q.csv"
    file.write_text("question,a,b\nOne?,0,1\nTwo?,1,2\n")
    # Random weights write nonsense, in which this function finds one of three answers.
    (tmp_path / "own.py").write_text(
        "def read(text):\n    return text if text.isdigit() else sum(text.encode()) % 3\n"
    )
    search = {"per_shard": 2, "max_new_tokens": 8, "min_p2": 0, "steering_shards": 0}

    def graph(**keys):
        keys = {"file": "q.csv", "truth": "a", "answer": "own.py:read", **search, **keys}
        return graph_for(config_of(**keys))

    def due(**keys):
        return set(pending(graph(**keys), folder, "grade_answers"))

    run(graph(), folder, "grade_answers")
    swaps = open_run(folder).swaps("m")
    assert swaps["truth"].tolist() == swaps["problem"].astype(str).tolist()
    assert swaps["transition"].notna().tolist() == swaps["significant"].tolist()
    forks = swaps[swaps["significant"]]
    was, becomes = (
        (forks[f"{side}_answer"] == forks["truth"]).map({True: "right", False: "wrong"})
        for side in ("greedy", "branch")
    )
    assert forks["transition"].tolist() == (was + " to " + becomes).tolist()
    assert forks["transition"].nunique() > 1
    graded = open_run(folder).table("questions/graded_questions", "m")
    assert graded["forced_right"].tolist() == (graded["forced_answer"] == ["0", "1"]).tolist()
    assert graded["right"].isna().tolist() == (graded["status"] != "parsed").tolist()

    regrading = {"read_questions/0000", "questions_parse_answers/m", "grade_answers/m"}
    assert due() == set()
    assert due(truth="b") == due(answer=r"(\d+)") == due(truth=None) == regrading
    assert "questions_shard_completions/m/0000" in due(answer="number")
    file.write_text("question,a,b\nOne?,2,1\nTwo?,1,2\n")
    assert due() == regrading
    file.write_text("question,a,b\nOne?,0,1\nTwo?,1,2\nThree?,1,2\n")
    assert {job for job in due() if "completions" in job} == {"questions_shard_completions/m/0001"}
    file.write_text("question,a,b\nOne?,0,1\nTen?,1,2\n")
    assert "questions_shard_completions/m/0000" in run(graph(), folder, "grade_answers")

    assert set(run(graph(truth=None), folder, "grade_answers")) == regrading
    assert open_run(folder).swaps("m")[["truth", "transition"]].isna().all(axis=None)
    run(graph(min_p2=1), folder, "grade_answers")
    assert open_run(folder).swaps("m").empty
