"""The pinned environment, and the wheel outside the checkout."""

import hashlib
import subprocess
import zipfile

import pytest
from workspace import ROOT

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


def test_the_wheel_runs_the_demo_elsewhere_and_init_keeps_edits(installed):
    assert "results/demo/report.html" in installed.call(["tokengeo", "run", "--dry-run"])
    installed.call(["tokengeo", "init"])
    (installed.folder / "slurm/config.yaml").write_text("mine")
    assert "kept   slurm/config.yaml" in installed.call(["tokengeo", "init"])
    assert (installed.folder / "slurm/config.yaml").read_text() == "mine"
