"""`scripts/setup` says in one line what a machine lacks, before it installs anything.

Each test has its own copy of the scripts, an empty .tools, and a PATH with no package manager.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHELL_TOOLS = "bash sh env dirname mkdir sed awk sort uname cat ln rm readlink basename"
NEEDED = "cargo rustc node npm cc git curl openssl kill unshare mount"
FETCHED = "go oras cosign2 cosign3 docker-registry shellcheck valkey-server"


class Machine:
    def __init__(self, directory):
        self.checkout, self.bin = directory / "a checkout", directory / "bin"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        shutil.copy(ROOT / "Cargo.toml", self.checkout)
        self.bin.mkdir()
        (self.bin / "python3").symlink_to(Path(sys.executable).resolve())
        for name in f"{SHELL_TOOLS} {NEEDED}".split():
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        for name in FETCHED.split():
            (self.bin / name).symlink_to((ROOT / ".tools/bin" / name).resolve(strict=True))
        self.replace("rustup", "exit 1")

    def remove(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def replace(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def run(self, script, *args):
        environment = {**os.environ, "PATH": str(self.bin), "CC": "cc"}
        command = [self.checkout / "scripts" / script, *args]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def complaint(self):
        """The one line with which `scripts/test` stops."""
        ended = self.run("test")
        assert (ended.returncode, ended.stdout) == (1, "")
        assert [path.name for path in (self.checkout / ".tools").rglob("*")] == ["bin"]
        (line,) = ended.stderr.splitlines()
        return line


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_machine_with_the_programs_on_its_path_needs_no_micromamba(machine):
    ended = machine.run("setup", "--check")
    assert (ended.returncode, ended.stderr) == (0, "")
    for toolchain in ["go", "registry", "shellcheck", "valkey"]:
        assert machine.run(f"toolchains/{toolchain}").returncode == 0
    for name in [*FETCHED.split(), "gofmt"]:
        assert os.access(machine.checkout / ".tools/bin" / name, os.X_OK), name


def test_one_line_names_all_that_is_missing(machine):
    machine.remove("cargo", "python3", "npm", "cc", "git", "openssl", "kill", *FETCHED.split())
    line = machine.complaint()
    names = "Rust,Python,Node,C compiler,git,OpenSSL,kill,Go,oras,cosign 2,cosign 3,docker-registry"
    for name in [*names.split(","), "shellcheck", "valkey-server", "micromamba"]:
        assert name in line


def test_an_old_version_counts_as_missing(machine):
    machine.replace("cargo", "echo cargo 1.100.0")
    machine.replace("node", "echo v20.9.0")
    machine.replace("go", "echo go version go1.19.8 linux/amd64")
    machine.replace("cosign2", "echo GitVersion: v2.2.0")
    line = machine.complaint()
    assert all(name in line for name in ["Node.js 20.19", "Go 1.24", "cosign 2.6"]), line
    assert "Rust 1." not in line and "cosign 3" not in line


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has namespaces")
def test_namespaces_must_be_allowed(machine):
    machine.replace("unshare", "echo Operation not permitted >&2; exit 1")
    assert "unshare --map-root-user" in machine.complaint()
