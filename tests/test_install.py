"""The pinned environment, and the wheel outside the checkout."""

import hashlib
import os
import site
import subprocess
import sys
import zipfile

import pytest
from workspace import ROOT, assert_same_results

from tokengeo.environment import STAMP, ensure_environment
from tokengeo.errors import UserError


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


def test_the_wheel_runs_elsewhere_and_repeats_the_results(finished, tmp_path):
    environment = {k: v for k, v in finished.environment.items() if k != "PYTHONPATH"}
    work = tmp_path / "my study"
    work.mkdir()

    def call(*command):
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    call(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        tmp_path,
        ROOT,
    )
    call(sys.executable, "-m", "venv", tmp_path / "env")
    python, tokengeo = tmp_path / "env/bin/python", tmp_path / "env/bin/tokengeo"
    call(python, "-m", "pip", "install", "--no-deps", *tmp_path.glob("*.whl"))
    # Borrow the dependencies. A folder added this way does not bring its editable tokengeo along.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(os.linesep.join(site.getsitepackages()))
    assert str(tmp_path) in call(python, "-c", "import tokengeo; print(tokengeo.__file__)")

    assert "results/demo/report.html" in call(tokengeo, "run", "--dry-run")
    call(tokengeo, "init")
    (work / "slurm/config.yaml").write_text("mine")
    assert "kept   slurm/config.yaml" in call(tokengeo, "init")
    assert (work / "slurm/config.yaml").read_text() == "mine"
    call(tokengeo, "run", "--configfile", "config/tiny.yaml")
    assert_same_results(work / "results/tiny", finished.results)
