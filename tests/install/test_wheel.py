"""The Python package, from the wheel and from git, and the Python guest SDK's wheel."""

import sys
import zipfile

import pytest
from support import LICENCE, ROOT, VERSION, check_command, check_notices, examples, released, run


@pytest.fixture
def environment(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    return tmp_path / "venv"


def pip(environment, *arguments, **options):
    python = environment / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, *arguments, **options)


def check_package(environment):
    """With no Rust on the path, it runs its README's examples and its command."""
    home = environment.parent
    for number, (code, output) in enumerate(examples("host/python/README.md", "python")):
        directory = home / str(number)
        directory.mkdir()
        (directory / "example.py").write_text(code)
        user = {"cwd": directory, "env": {"HOME": home, "PATH": f"{environment}/bin"}}
        assert run("python", "example.py", **user) == output
    program = environment / "bin/hookcell"
    assert not program.read_bytes().startswith(b"#!"), "a script would slow every hook"
    check_command(program, home)


def check_for_pypi(wheel, packages):
    run(sys.executable, "-m", "twine", "check", "--strict", wheel)
    assert wheel.stat().st_size < 100 * 1000**2, "PyPI's limit"
    files = zipfile.Path(wheel)
    (metadata,) = [one for one in files.iterdir() if one.name.endswith(".dist-info")]
    assert (metadata / "licenses/LICENSE").read_text() == LICENCE
    for package in packages:
        assert (files / package / "py.typed").exists()
    return metadata


def test_the_wheel_has_what_pypi_expects():
    wheel = released(f"hookcell-{VERSION}-cp311-abi3-*.whl")
    assert "-linux_" not in wheel.name, "PyPI refuses this tag"
    metadata = check_for_pypi(wheel, ["hookcell"])
    check_notices((metadata / "extra_metadata/THIRD-PARTY-NOTICES").read_text())


def test_the_wheel_installs_and_uninstalls(environment):
    pip(environment, "install", "--no-index", released("*.whl"), env={})
    check_package(environment)
    pip(environment, "uninstall", "--yes", "hookcell")
    assert not list(environment.rglob("hookcell*"))


def test_pip_installs_from_git(environment, clone, builder):
    url = f"git+{clone.as_uri()}#subdirectory=host/python"
    pip(environment, "install", url, env=builder)
    check_package(environment)


def test_the_guest_sdk_makes_a_wheel(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "-w", tmp_path, ROOT / "guest-sdk/python")
    (wheel,) = tmp_path.glob("*.whl")
    check_for_pypi(wheel, ["hookcell_guest", "hookcell_http"])
