"""The crates as crates.io would get them, and `cargo install` from them and from git."""

import re
import tarfile
import tomllib

import pytest
from support import BUILT, LICENCE, ROOT, check_command, run

LIBRARIES = {"core": "hookcell-core", "runtime": "hookcell", "adapters": "hookcell-adapters"}
# By their directories in host/.
HOST = {**LIBRARIES, "cli": "hookcell-cli"}
PACKAGES = [f"--package={name}" for name in HOST.values()]


@pytest.fixture(scope="module")
def crates(clone, tmp_path_factory):
    """A directory with each crate's package, unpacked under the crate's name."""
    directory = tmp_path_factory.mktemp("crates")
    package = ["cargo", "package", "--no-verify", "--target-dir", directory / "target"]
    run(*package, "--locked", *PACKAGES, cwd=clone)
    for sdk in ["guest-sdk/rust", "guest-sdk/rust/http"]:
        run(*package, cwd=clone / sdk)
    for file in directory.glob("target/package/*.crate"):
        assert file.stat().st_size < 10 * 1024**2, f"{file.name} is over crates.io's limit"
        with tarfile.open(file) as tar:
            tar.extractall(directory, filter="data")
        (directory / file.stem).rename(directory / file.stem.rsplit("-", 1)[0])

    # The libraries are on no registry, so their packages stand in for it. That changes their
    # entries in the packaged lock file, and `cargo metadata` rewrites just those.
    (directory / ".cargo").mkdir()
    patches = "".join(f'{name}.path = "{name}"\n' for name in LIBRARIES.values())
    (directory / ".cargo/config.toml").write_text(f"[patch.crates-io]\n{patches}")
    run("cargo", "metadata", "--format-version=1", cwd=directory / "hookcell-cli")
    return directory


@pytest.fixture
def install(request, builder, tmp_path):
    if request.config.getoption("--no-compile"):
        pytest.skip("`cargo install` compiles")

    def install(*source, cwd):
        # Packages have old modification times, so an earlier build of ours would look current.
        run("cargo", "clean", "--locked", "--release", *PACKAGES, cwd=ROOT, env=builder)
        run("cargo", "install", "--locked", "--root", tmp_path, *source, cwd=cwd, env=builder)
        check_command(tmp_path / "bin/hookcell", tmp_path)

    return install


@pytest.mark.parametrize("name", [*HOST.values(), "hookcell-guest", "hookcell-http"])
def test_each_crate_has_what_crates_io_expects(crates, name):
    package = tomllib.loads((crates / name / "Cargo.toml").read_text())["package"]
    for key in ["description", "license", "rust-version", "keywords", "categories"]:
        assert package.get(key), key
    assert len(package["keywords"]) <= 5
    assert (crates / name / package["readme"]).read_text()
    assert (crates / name / "LICENSE").read_text() == LICENCE


def test_the_packages_hold_every_file_that_the_release_build_read(crates):
    read = re.findall(r"/host/(\w+)/(\S+)", (BUILT / "hookcell.d").read_text())
    assert {directory for directory, _ in read} == set(HOST)
    for directory, path in read:
        file = (crates / HOST[directory] / path).resolve()
        assert file.exists() and file.is_relative_to(crates / HOST[directory]), file


def test_cargo_installs_from_git(install, clone, tmp_path):
    install("--git", clone.as_uri(), "hookcell-cli", cwd=tmp_path)


def test_cargo_installs_from_the_packages(install, crates):
    install("--path", "hookcell-cli", cwd=crates)
