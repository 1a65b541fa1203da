"""What a run says on the console."""

import re
from importlib import metadata

import pytest

from tokengeo.cli import main
from tokengeo.notebook import open_run


def only(study):
    return {"models": {name: {"studies": [study]} for name in ("llama", "neox")}}


def tallies(output):
    """Each claim's outcome, as printed, by model and id."""
    found = {}
    for model, lines in re.findall(r"^\w+, (\w+):\n((?:  .*\n)+)", output, re.MULTILINE):
        for line in lines.splitlines():
            count, outcome, ids = re.fullmatch(r" +(\d+) (.+?)  +(.+)", line).groups()
            names = [name.rstrip("†") for name in ids.split(", ")]
            assert len(names) == int(count)
            found |= {(model, name): outcome for name in names}
    return found


def test_a_run_ends_with_the_tally_and_the_report_even_if_it_had_nothing_to_do(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    claims = open_run(workspace.results).claims
    (workspace.results / "report.html").unlink()
    busy, idle = workspace.snakemake(), workspace.snakemake()
    assert "Nothing to be done" in idle
    for output in (busy, idle):
        assert tallies(output) == claims.set_index(["model", "id"])["outcome"].to_dict()
        assert output.count("The report is results/tiny/report.html") == 1
    assert busy.index("steps (100%) done") < busy.index("The report is")


@pytest.mark.slow
def test_the_verdicts_and_report_of_another_config_are_not_announced(finished, tmp_path):
    output = finished.clone(tmp_path).snakemake("games", changes={"seeds": {"games": 1}})
    assert {name[0] for _, name in tallies(output)} == {"S"}  # that seed draws the questions too
    assert "This config has no report yet" in output


def test_a_job_on_the_cpu_asks_for_no_gpu(fresh):
    output = fresh.snakemake("-n", "spelling", changes=only("spelling"))
    assert "rule letter_prompts" in output
    assert set(re.findall(r"\bgpu=(\d+)", output)) == {"0"}


@pytest.mark.parametrize(
    ("target", "lacking"),
    [("probes", "chess"), ("forks", "questions"), ("holonomy", "chess or questions")],
)
def test_a_target_with_nothing_to_do_names_the_study_that_it_lacks(fresh, capsys, target, lacking):
    with pytest.raises(SystemExit):
        fresh.run(targets=[target], changes=only("spelling"))
    assert f"no model has {lacking} among its `studies`" in capsys.readouterr().err


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out.startswith(f"tokengeo {metadata.version('tokengeo')}")
