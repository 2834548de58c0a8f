"""The npm package, from the tarball and from git."""

import shutil

import pytest
from support import LICENCE, TOOLS, VERSION, check_notices, examples, released, run

LOADS_FROM_COMMONJS = """
const assert = require("node:assert");
assert.equal(typeof require("hookcell/ai").guard, "function");
require("node:fs").accessSync(require.resolve("hookcell").replace(/js$/, "d.ts"));
import("hookcell").then(({ Host }) => assert.equal(Host, require("hookcell").Host));
"""
INSTALL = ["npm", "install", "--no-audit", "--no-fund"]


@pytest.fixture
def user(tmp_path):
    """An empty project, with only node and npm on the path."""
    (tmp_path / "package.json").write_text('{ "private": true }')
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/node").symlink_to(run("node", "--print", "process.execPath").strip())
    (tmp_path / "bin/npm").symlink_to(shutil.which("npm"))
    return {"cwd": tmp_path, "env": {"HOME": tmp_path, "PATH": f"{tmp_path}/bin"}}


def check_package(user):
    project = user["cwd"]
    code, output = examples("host/node/README.md", "js")[0]
    (project / "example.mjs").write_text(code)
    assert run("node", "example.mjs", **user) == output
    run("node", "--eval", LOADS_FROM_COMMONJS, **user)
    assert (project / "node_modules/hookcell/LICENSE").read_text() == LICENCE
    assert not (project / "node_modules/ai").exists(), "the AI SDK is optional"


def test_the_tarball_has_what_npm_expects():
    run(TOOLS / "install-check/node_modules/.bin/publint", "--strict", released("*.tgz"))


def test_the_tarball_installs(user):
    run(*INSTALL, "--offline", released(f"hookcell-{VERSION}.tgz"), **user)
    check_package(user)
    check_notices((user["cwd"] / "node_modules/hookcell/dist/THIRD-PARTY-NOTICES").read_text())


def test_npm_installs_from_git(user, clone, builder):
    run(*INSTALL, f"git+{clone.as_uri()}", cwd=user["cwd"], env=builder)
    check_package(user)
