import functools
import os

import pytest
from hypothesis import settings
from workspace import ROOT, Workspace

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def unavailable(reason):
    """Skip on a developer's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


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
            return fetch(source, None, weights=True)[0]
        except UserError as error:
            return unavailable(str(error))

    return functools.cache(folder)


@pytest.fixture(scope="session")
def stockfish():
    from tokengeo.errors import UserError
    from tokengeo.games.stockfish import ensure_stockfish

    try:
        return ensure_stockfish(None).absolute()
    except UserError as error:
        return unavailable(str(error))


@pytest.fixture(scope="session")
def finished(tmp_path_factory, stockfish):
    """The tiny config, run for real. Tests that change results work on `finished.clone`."""
    workspace = Workspace(tmp_path_factory.mktemp("a project"), stockfish)
    workspace.snakemake()
    return workspace


@pytest.fixture
def fresh(tmp_path, stockfish):
    return Workspace(tmp_path, stockfish)
