"""Fills a directory with public text for `just pack-figures`.

`source/` gets the sources of some packages, and `unseen/` those of others, on which no guard may
be tuned. `test-output.jsonl` gets what pytest prints, with local variables, when tests of the
first ones fail: each test is made to fail on its last line.
"""

import ast
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from xml.etree import ElementTree

PYPI = ["django==5.2.20", "flask-httpauth==4.8.1", "sqlalchemy==2.1.10", "werkzeug==3.1.9"]
NPM = ["mongoose@8.9.5", "next-auth@4.24.11", "passport@0.7.0", "sequelize@6.37.5"]
UNSEEN_PYPI = ["authlib==1.6.5", "celery==5.5.3", "paramiko==3.5.1"]
UNSEEN_NPM = ["firebase-admin@13.0.2", "mongodb@6.12.0", "openid-client@5.7.1", "pg@8.13.1"]

# Tests about logins, cookies and database URLs that open no connection.
TESTS = {
    "flask_httpauth-4.8.1": ["tests/test_*.py"],
    "sqlalchemy-2.1.10": ["test/engine/test_parseconnect.py"],
    "werkzeug-3.1.9": [
        f"tests/test_{name}.py" for name in ("http", "security", "test", "wrappers")
    ],
}
TEST_TOOLS = ["pytest==8.4.2", "flask==3.1.3", "asgiref", "ephemeral-port-reserve", "greenlet"]


def unpack(pypi: list[str], npm: list[str], source: Path, scratch: Path) -> None:
    scratch.mkdir(exist_ok=True)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    names = ",".join(package.split("==")[0] for package in pypi)
    subprocess.run([*pip, "--no-binary", names, *pypi], cwd=scratch, check=True)
    subprocess.run(
        ["npm", "pack", "--silent", *npm], cwd=scratch, check=True, stdout=subprocess.DEVNULL
    )
    for archive in scratch.glob("*gz"):
        # Every npm archive calls its folder `package`.
        into = source / archive.stem if archive.suffix == ".tgz" else source
        with tarfile.open(archive) as files:
            files.extractall(into, filter="data")


def make_fail(file: Path) -> None:
    lines = file.read_text().split("\n")
    for node in ast.walk(ast.parse("\n".join(lines))):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test") and node.end_lineno:
            lines[node.end_lineno - 1] += "\n" + " " * node.body[0].col_offset + "assert False"
    file.write_text("\n".join(lines))


def failures(package: Path, patterns: list[str], tools: Path) -> list[str]:
    files = [file for pattern in patterns for file in sorted(package.glob(pattern))]
    for file in files:
        make_fail(file)
    pytest = [sys.executable, "-m", "pytest", "--showlocals", "--junitxml=report.xml"]
    # A test that poses as Windows, and now fails, would crash the cache plugin.
    pytest += ["-p", "no:cacheprovider"]
    subprocess.run(
        [*pytest, *(file.relative_to(package) for file in files)],
        cwd=package,
        env={**os.environ, "PYTHONPATH": str(tools)},
        stdout=subprocess.DEVNULL,
        check=False,
    )
    reports = [
        node.text or "" for node in ElementTree.parse(package / "report.xml").iter("failure")
    ]
    if not reports:
        sys.exit(f"the tests of {package.name} did not run")
    return reports


def main(into: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, reports = Path(name), []
        unpack(PYPI, NPM, into / "source", scratch)
        unpack(UNSEEN_PYPI, UNSEEN_NPM, into / "unseen", scratch / "unseen")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", f"{scratch}/tools"]
        subprocess.run([*pip, *TEST_TOOLS, *PYPI[1:]], check=True)
        for package, patterns in TESTS.items():
            with tarfile.open(scratch / f"{package}.tar.gz") as files:
                files.extractall(scratch, filter="data")
            reports += failures(scratch / package, patterns, scratch / "tools")
    (into / "test-output.jsonl").write_text("".join(json.dumps(text) + "\n" for text in reports))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
