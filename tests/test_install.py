"""The pinned environment, and the wheel outside the checkout."""

import hashlib
import platform
import subprocess
import sys
import zipfile

import pytest
from in_process import check_jobs, graph_for
from packaging.requirements import Requirement
from workspace import ROOT

from tokengeo.config.loading import parse_config
from tokengeo.environment import STAMP, ensure_environment
from tokengeo.errors import UserError
from tokengeo.setup.build_vllm import PINS, check_wheels_fit
from tokengeo.studies.registry import Config


def write_wheel(folder, version):
    info = f"marker-{version}.dist-info"
    with zipfile.ZipFile(folder / f"marker-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("marker.py", f"print({version})")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: marker\nVersion: {version}"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.slow
def test_an_environment_follows_its_pins_and_survives_a_failed_install(tmp_path):
    folder, pins = tmp_path / "env", tmp_path / "pins.txt"

    def installed(version):
        pins.write_text(f"marker=={version}")
        python = ensure_environment(folder, pins, "--no-index", "--find-links", str(tmp_path))
        return int(subprocess.check_output([python, "-m", "marker"]))

    write_wheel(tmp_path, 1)
    assert installed(1) == 1
    (folder / "leftover").touch()
    assert installed(1) == 1
    assert (folder / "leftover").exists()
    with pytest.raises(UserError, match="Installing failed"):
        installed(2)
    assert not (folder / STAMP).exists()
    write_wheel(tmp_path, 2)
    assert installed(2) == 2
    assert not (folder / "leftover").exists()


def test_pins_are_exact_and_the_conda_file_follows_them():
    for file in (ROOT / "envs").glob("*.txt"):
        lines = [line for line in file.read_text().splitlines() if line[0] not in "#-"]
        assert all("==" in line and "://" not in line for line in lines)
    pins = b"".join(
        (ROOT / "envs" / name).read_bytes() for name in ("requirements.txt", "cuda.txt")
    )
    assert hashlib.sha256(pins).hexdigest()[:16] in (ROOT / "envs/conda.yaml").read_text()


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_vllms_pins_suit_each_python(python):
    system = {"python_version": python, "python_full_version": f"{python}.0"}
    system |= {"sys_platform": "linux", "platform_machine": "x86_64"}
    pins = [Requirement(line) for line in PINS.read_text().splitlines() if line[0] != "#"]
    chosen = [pin for pin in pins if not pin.marker or pin.marker.evaluate(system)]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in chosen}
    assert len(versions) == len(chosen)
    assert f"\nvllm={versions['vllm']}\n" in (ROOT / "envs/pin.sh").read_text()
    if python != "3.11":  # what vLLM itself asks for there
        assert int(versions["setuptools"].split(".")[0]) < 81
        assert "six" in versions


@pytest.mark.parametrize(
    ("fact", "value", "message"),
    [
        ("libc_ver", ("glibc", "2.28"), "need glibc 2.31 or newer, and this system has 2.28"),
        ("libc_ver", ("glibc", "2.9"), "need glibc 2.31"),
        ("libc_ver", ("", ""), "for Linux with glibc"),
        ("machine", "aarch64", "need glibc 2.34"),
        ("machine", "ppc64le", "on ppc64le"),
        ("python_version_tuple", ("3", "14", "0"), "Python 3.11 to 3.13, and this is 3.14"),
    ],
)
def test_a_system_without_vllms_wheels_is_told_first(monkeypatch, tmp_path, fact, value, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.31"))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", "12", "0"))
    check_wheels_fit()
    monkeypatch.setattr(platform, fact, lambda: value)
    raw = {"models": {"m": {"source": "./no such model", "backend": "vllm"}}}
    graph = graph_for(parse_config(raw, Config))
    with pytest.raises(UserError, match=f"{message}.* Set vllm.python"):
        check_jobs(graph, [graph["fetch_model/m"], graph["build_vllm"]])
    (tmp_path / "vllm.py").touch()  # the site's interpreter finds it in the working folder
    graph = graph_for(parse_config(raw | {"vllm": {"python": sys.executable}}, Config))
    check_jobs(graph, [graph["build_vllm"]])


@pytest.mark.slow
def test_the_wheel_runs_the_demo_elsewhere_and_init_keeps_edits(installed):
    assert "results/demo/report.html" in installed.call(["tokengeo", "run", "--dry-run"])
    installed.call(["tokengeo", "init"])
    (installed.folder / "slurm/config.yaml").write_text("mine")
    assert "kept   slurm/config.yaml" in installed.call(["tokengeo", "init"])
    assert (installed.folder / "slurm/config.yaml").read_text() == "mine"


@pytest.mark.parametrize(("program", "kilobytes"), [(["tokengeo", "run"], 0), (["snakemake"], 200)])
def test_a_full_disk_gets_one_line_before_any_job(fresh, program, kilobytes):
    limited = ["bash", "-c", f'ulimit -f {kilobytes} && exec "$@"', "bash", sys.executable, "-m"]
    fresh.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    output = fresh.call([*limited, *program, "games", "--configfile", "config/tiny.yaml"], False)
    assert output.count("out of disk space") == 1
    assert "Traceback" not in output
    assert not fresh.results.exists()
