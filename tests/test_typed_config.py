"""A config value arrives as it was meant, by every way in, or one line says why not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from snakemake.cli import parse_config as snakemake_arguments
from snakemake.settings.types import ConfigSettings
from workspace import ROOT

from tokengeo import cli
from tokengeo.cli.configs import load
from tokengeo.config.command_line import check_arguments
from tokengeo.config.snakemake_config import workflow_config
from tokengeo.errors import UserError
from tokengeo.studies.registry import Config

MODEL = "models: {m: {source: tiny:llama, system_prompt: Be brief.}}\n"
LOOKALIKES = ["2031_04_09", "2.50", "0042", "0x1F", "1e3", "2031-04-09", "no", "On", "True"]
DEEP = MODEL + "seed: " + "[" * 5000 + "]" * 5000
BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{x: *a{n}, y: *a{n}}}\n" for n in range(40)
)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*texts):
    paths = [Path(f"{number}.yaml") for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return paths


def snakemake_reading(files, arguments=()):
    """Snakemake's own `config`, without the rest of a workflow."""
    settings = ConfigSettings(config=snakemake_arguments(list(arguments)), configfiles=files)
    return settings.overwrite_config


def through_snakemake(*texts, arguments=()):
    files = saved(*texts)
    config = snakemake_reading(files, arguments)
    return workflow_config(config, files, Config, over_default=not files)


def through_plan(*texts):
    return load(saved(*texts))


def imported(text, **changes):
    """The config of a workflow that passes on the section `ours` of its own file."""
    files = saved(text)
    section = snakemake_reading(files)["ours"] | changes
    return workflow_config(section, [*files, Path("absent.yaml")], Config, over_default=False)


both_readers = pytest.mark.parametrize("read", [through_plan, through_snakemake])


@both_readers
@pytest.mark.parametrize("word", [*LOOKALIKES, "null"])
def test_quoted_text_stays_as_typed(read, word):
    lines = [
        "run: WORD",
        "models: {WORD: {source: WORD, revision: WORD, system_prompt: WORD}}",
        "games: {pgn: WORD}",
        "spelling: {glitch_tokens: [WORD]}",
        "vllm: {engine: {name: WORD}}",
    ]
    config = read("\n".join(lines).replace("WORD", f"'{word}'"))
    ((name, model),) = config.models.items()
    assert {config.run, name, model.source, model.revision, model.system_prompt} == {word}
    assert config.games.pgn == config.spelling.glitch_tokens == [word]
    assert config.vllm.engine == {"name": word}


@both_readers
@pytest.mark.parametrize("word", ["1.10", "007", "2031", "2031_04_09", "0x1F", "2031-04-09", "no"])
def test_text_that_yaml_takes_for_another_type_needs_quotes(read, word):
    with pytest.raises(UserError, match=r"models\.m\.revision: .*put it in quotes"):
        read(f"models: {{m: {{source: x, revision: {word}}}}}")


@both_readers
def test_other_values_are_as_meant(read):
    lines = [
        "models: {m: {source: x, chat_template: no, system_prompt: null, revision: 1e3}}",
        "stockfish: {nodes: 1_000_000, path: ~}",
        "holonomy: {epsilon: 1e-2}",
        "vllm: {engine: {a: false, b: yes, c: null, d: 0.90, e: 4096, f: auto, g: '5'}}",
    ]
    config = read("\n".join(lines))
    model = config.models["m"]
    assert (model.chat_template, model.system_prompt, model.revision) == (False, None, "1e3")
    assert (config.stockfish.nodes, config.stockfish.path) == (10**6, None)
    assert config.holonomy.epsilon == 0.01
    expected = [False, True, None, 0.9, 4096, "auto", "5"]
    assert json.dumps(list(config.vllm.engine.values())) == json.dumps(expected)


@both_readers
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("games: {count: 010}", "line 2: games.count: YAML may misread 010"),
        ("sweep: {layers: [4, 010]}", "sweep.layers: YAML may misread 010"),
        ("seed: 1:30", "seed: YAML may misread 1:30"),
        ("games: {count: 20.000}", "games.count: YAML may misread 20.000"),
        ("seed: yes", "seed: should be a number"),
        ("run: 1.10", "run: should be text; put it in quotes"),
        ("games: {count: 5, count: 6}", "games.count: appears a second time"),
        ("games: {count: 5}\ngames:", "line 3: games: appears a second time"),
        ("spelling: {examples: [null]}", "put it in quotes"),
        ("vllm: {engine: {limit: 2e3}}", "vllm.engine.limit: 2e3 would arrive as text"),
    ],
)
def test_what_is_in_doubt_is_refused(read, line, message):
    with pytest.raises(UserError, match=message):
        read(MODEL + line)


@both_readers
def test_names_that_yaml_takes_for_one_do_not_lose_a_model(read):
    with pytest.raises(UserError, match=r"models\.1\.1: should be text; put it in quotes"):
        read("models: {1.1: {source: a}, 1.10: {source: b}}")


@given(st.text("0123456789_.:-+exob", min_size=1, max_size=8))
def test_any_number_like_word_is_kept_or_refused(word):
    def source_by(read):
        try:
            return read(text).models["m"].source
        except UserError:
            return None

    text = f"models:\n  m:\n    source: {word}\n"
    try:
        check_arguments(["--configfile", str(*saved(text))])
    except UserError:
        assert source_by(through_plan) is None
    else:
        assert source_by(through_plan) == source_by(through_snakemake) in (word, None)


@both_readers
def test_anchors_and_json_work(read):
    anchors = "models:\n  a: &a {source: x, revision: '1.10', layer: 1}\n  b: {<<: *a, layer: 2}"
    copied = read(anchors).models["b"]
    assert (copied.revision, copied.layer) == ("1.10", 2)
    values = {"models": {"m": {"source": "🙂"}}, "vllm": {"engine": {"a": 1e-5, "b": "5"}}}
    config = read(json.dumps(values, indent="\t"))
    assert (config.models["m"].source, config.vllm.engine) == ("🙂", {"a": 1e-5, "b": "5"})


@pytest.mark.parametrize("file", sorted(ROOT.glob("config/*.yaml")), ids=lambda file: file.stem)
def test_a_config_reads_the_same_by_every_way_and_as_a_run_stores_it(file):
    config = load([file])
    assert through_snakemake(file.read_text()) == config
    assert through_snakemake(config.model_dump_json()) == config


def test_snakemakes_templates_work():
    assert through_snakemake(MODEL + "__use_yte__: true\nseed: ?2 + 3").seed == 5


def test_later_sources_override_earlier_ones():
    config = through_snakemake(
        "run: first\nmodels: {m: {source: a, layer: 1, revision: main}}",
        "run: second\nmodels: {m: {layer: 2}}",
        arguments=["models={m: {revision: dev}}"],
    )
    model = config.models["m"]
    assert (config.run, model.source, model.layer, model.revision) == ("second", "a", 2, "dev")


def test_the_demo_lies_under_arguments_alone():
    demo = load([ROOT / "config/config.yaml"])
    assert through_snakemake(arguments=["run=other"]) == demo.model_copy(update={"run": "other"})
    assert through_snakemake(MODEL).games != demo.games


def test_arguments_get_the_types_of_their_keys():
    arguments = [
        "seed=010",
        "models={m: {revision: 007, chat_template: false, layer: 2}}",
        "branching={max_swaps_per_position: null, min_p2: 0.5}",
        "vllm={engine: {dtype: auto}, environment: {DEBUG: 1}}",
    ]
    config = through_snakemake(MODEL, arguments=arguments)
    model = config.models["m"]
    assert (config.seed, model.revision, model.chat_template, model.layer) == (10, "007", False, 2)
    assert (config.branching.max_swaps_per_position, config.branching.min_p2) == (None, 0.5)
    assert (config.vllm.engine, config.vllm.environment) == ({"dtype": "auto"}, {"DEBUG": "1"})


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("run=007", "run: should be text; put it in quotes in a config file"),
        ("seed=1:30", "seed: should be a valid integer"),
        ("games={count: 20.000}", "games.count: should be written without the point"),
        ("games={pgn: null}", "games.pgn: null would arrive as text"),
        ("models={m: {system_prompt: null}}", "m.system_prompt: null would arrive as text"),
        ("models={m: {chat_template_kwargs: {think: false}}}", "think: false would arrive as"),
        ("vllm={engine: {limits: {image: 4096}}}", "image: 4096 would arrive as text"),
    ],
)
def test_an_argument_that_snakemake_alters_is_refused(argument, message):
    with pytest.raises(UserError, match=message):
        through_snakemake(MODEL, arguments=[argument])


def test_an_importers_own_keys_are_left_alone():
    theirs = "seed: 010\nstart: 12:30\nsamples: {a: 1}\nsamples: {b: 2}\n"
    config = imported(theirs + "ours: {seed: 3, models: {m: {source: x}}}", run="mine")
    assert (config.run, config.seed, list(config.models)) == ("mine", 3, ["m"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ours: {seed: 010, models: {m: {source: x}}}", "ours.seed: YAML may misread 010"),
        ("ours: {models: {a: {source: x}}, models: {b: {source: x}}}", "ours.models: appears a"),
        ("ours: {seed: 1}\nours: {models: {m: {source: x}}}", "ours: appears a second time"),
    ],
)
def test_a_fault_in_the_section_that_an_importer_passes_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        imported(text)


def test_a_real_module_import():
    Path("theirs.yaml").write_text("mode: 0755\nours: {run: '1.10', models: {m: {source: x}}}")
    Path("inner.smk").write_text(
        "from tokengeo.config.snakemake_config import workflow_config\n"
        "from tokengeo.studies.registry import Config\n"
        "files = [Path(file) for file in workflow.configfiles]\n"
        "print(workflow_config(config, files, Config, over_default=False).model_dump_json())\n"
        "rule nothing:\n    input: []\n"
    )
    Path("Snakefile").write_text(
        'configfile: "theirs.yaml"\n'
        'module inner:\n    snakefile: "inner.smk"\n    config: config["ours"]\n'
        "use rule * from inner\n"
    )
    command = [sys.executable, "-m", "snakemake", "--list-rules", "--config", "ours={seed: 010}"]
    output = subprocess.check_output(command, text=True)
    (config,) = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert (config["run"], config["seed"], list(config["models"])) == ("1.10", 10, ["m"])


@pytest.mark.parametrize("command", [["run", "--configfile"], ["plan"]])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DEEP.encode(), "nested too deeply"),
        (b'{"a":' * 5000 + b"1" + b"}" * 5000, "nested too deeply"),
        (b"models: &self {m: *self}", "nested too deeply"),
        (BOMB.encode(), "aliases repeat over"),
        (BOMB.replace("x: *", "<<: *").replace("y: *", "<<: *").encode(), "aliases repeat over"),
        (b"run: 2031-13-45", "line 1: run: YAML may misread 2031-13-45; put it in quotes"),
        (
            b"prompt:\n  cue: {{Side}}",
            "line 2: prompt.cue: text that opens with { or [ needs quotes",
        ),
        (b"run: !mine a", "tag '!mine' on line 1"),
        (b"# nothing yet", "should hold `key: value` lines"),
        (b"models:\n\tm: 1", "not valid YAML"),
        ("run:\xa0a\nseed: 1".encode(), "no-break spaces"),
        (MODEL.encode("utf-16"), "save it as UTF-8"),
    ],
    ids=range(12),
)
def test_what_would_crash_snakemake_gets_one_line(monkeypatch, command, data, message):
    Path("c.yaml").write_bytes(data)
    monkeypatch.setattr(sys, "argv", ["tokengeo", *command, "c.yaml"])
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("Snakemake was started"))
    with pytest.raises(SystemExit) as caught:
        cli.main()
    assert message in caught.value.code
    assert "\n" not in caught.value.code


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("games.count=5", "takes key=value"),
        ("games={count: 5", "not valid YAML"),
        ("games={count: 5, count: 6}", "games.count: appears a second time"),
        ("models={m: {system_prompt: }}", "no value for models.m.system_prompt"),
    ],
)
def test_a_mistyped_argument_is_named(argument, message):
    with pytest.raises(UserError, match=message):
        check_arguments(["probes", "--config", "seed=1", argument, "--cores", "1"])
