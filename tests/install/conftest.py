import os
import sys

import pytest
from support import BUILT, ROOT, TARGET, run


def pytest_addoption(parser):
    parser.addoption(
        "--no-compile",
        action="store_true",
        help="skip `cargo install`, and give pip's and npm's installs from git the release build",
    )


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The last commit and nothing else."""
    directory = tmp_path_factory.mktemp("source") / "hookcell"
    run("git", "clone", "--quiet", ROOT, directory)
    return directory


@pytest.fixture
def builder(request):
    """The environment of an install from source."""
    # With one interpreter, pip's build and npm's share PyO3.
    environment = {**os.environ, "CARGO_TARGET_DIR": TARGET, "PYO3_PYTHON": sys.executable}
    environment.pop("HOOKCELL_PREBUILT", None)
    if request.config.getoption("--no-compile"):
        environment["HOOKCELL_PREBUILT"] = BUILT
    return environment
