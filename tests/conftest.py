import fcntl
import functools
import os
import shutil
import site
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from cluster import one_node_slurm, why_unavailable
from hypothesis import settings
from workspace import ROOT, Workspace

# Two workers run side by side, and threads that spin would slow each other down.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# So that a new upload cannot change what the tests run on.
REVISIONS = {SMOL: "12fd25f77366fa6b3b4b768ec3050bf629380bac"}


def unavailable(reason):
    """Skip on a developer's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def shared_folder(tmp_path_factory, name):
    """A folder that the workers enter one at a time, so that only the first need fill it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (shared / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield shared / name


@pytest.hookimpl(trylast=True)  # after `-m` has left tests out
def pytest_collection_modifyitems(items):
    """Start the longest waits first: the cluster, and one test that has the tiny config run.

    The other tests of that run come last, so that the second worker is not left waiting for it.
    """
    of_tiny_run = [item for item in items if "finished" in item.fixturenames]
    first = [item for item in items if "real_cluster" in item.name] + of_tiny_run[:1]
    items.sort(key=lambda item: (item not in first, item in of_tiny_run))


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tokengeo.models.tiny import build_tiny

    return functools.cache(lambda family: build_tiny(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def pretrained():
    from tokengeo.errors import UserError
    from tokengeo.models.hub import fetch

    def folder(source):
        try:
            return fetch(source, REVISIONS.get(source), weights=True)[0]
        except UserError as error:
            return unavailable(str(error))

    return functools.cache(folder)


@pytest.fixture(scope="session")
def stockfish():
    from tokengeo.errors import UserError
    from tokengeo.studies.chess.games.stockfish import ensure_stockfish

    try:
        return ensure_stockfish(None).absolute()
    except UserError as error:
        return unavailable(str(error))


@pytest.fixture(scope="session")
def finished(tmp_path_factory, stockfish):
    """The tiny config, run for real. Tests that change results work on `finished.clone`.

    TOKENGEO_TEST_FINISHED may name a folder in which this code has run it already.
    """
    with shared_folder(tmp_path_factory, "first run") as folder:
        workspace = Workspace(folder, stockfish)
        if not (workspace.results / "report.html").is_file():
            if ready := os.environ.get("TOKENGEO_TEST_FINISHED"):
                shutil.copytree(Path(ready, "results/tiny"), workspace.results, symlinks=True)
            else:
                workspace.finish()
        return workspace.clone(tmp_path_factory.mktemp("a project"))


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request, report):
    """After the module's `report`, since Snakemake cannot run while Playwright's loop does."""
    import browsing

    with getattr(browsing, request.param)() as started:
        yield started


@pytest.fixture
def page(browser, report):
    from browsing import opened

    with opened(browser, report) as shown:
        yield shown


@pytest.fixture
def fresh(tmp_path, stockfish):
    return Workspace(tmp_path, stockfish)


@pytest.fixture
def cluster():
    if reason := why_unavailable():
        unavailable(reason)
    with one_node_slurm() as started:
        yield started


@pytest.fixture
def installed(tmp_path, stockfish):
    """An empty folder, with the wheel's `tokengeo` on the PATH."""
    workspace = Workspace(tmp_path / "my study", stockfish, with_project=False)
    workspace.folder.mkdir()
    del workspace.environment["PYTHONPATH"]
    pip, python = [sys.executable, "-m", "pip"], tmp_path / "env/bin/python"
    workspace.call([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT])
    workspace.call([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"])
    workspace.call([*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")])
    # Borrow the dependencies. A folder added this way does not bring its editable tokengeo along.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(os.linesep.join(site.getsitepackages()))
    assert str(tmp_path) in workspace.call([python, "-c", "import tokengeo; print(tokengeo)"])
    workspace.environment["PATH"] = f"{python.parent}:{workspace.environment['PATH']}"
    return workspace
