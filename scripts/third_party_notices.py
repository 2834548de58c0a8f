"""Prints the licences of all the code of others that is compiled into a release.

That is the crates of the host and of the standard pack, and the libraries of the console's page.
Each text is printed once, below the packages that carry it.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
HOST_PACKAGES = [f"--package=hookcell-{name}" for name in ("cli", "python", "node")]
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Directories of a crate whose code is not compiled into ours.
UNUSED = {"tests", "testdata", "examples", "benches", "sqlcipher"}
INTRODUCTION = """\
Hookcell is under the MIT licence. It includes the software listed here, under these licences.
It also includes Rust's standard library (MIT OR Apache-2.0, The Rust Project Developers), and
SQLite, which is in the public domain."""


@dataclass(frozen=True, order=True)
class Crate:
    title: str
    texts: tuple[str, ...]


def cargo(workspace: str, *arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.check_output(command, cwd=ROOT / workspace, encoding="utf-8")


def linked_crates(workspace: str, target: str, selection: list[str]) -> Iterator[Crate]:
    """The crates from a registry that the selected packages link. Build tools are left out."""
    options = ["--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}"]
    tree = cargo(workspace, "tree", *options, *selection)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo(workspace, "metadata", "--format-version=1", f"--filter-platform={target}")
    for package in json.loads(metadata)["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            yield describe(package)


def describe(package: dict[str, Any]) -> Crate:
    directory = Path(package["manifest_path"]).parent
    files = [file for file in directory.rglob("*") if is_licence(file.relative_to(directory))]
    texts = sorted({file.read_text("utf-8", "replace").strip() for file in files if file.is_file()})
    title = f"{package['name']} {package['version']} ({package['license'] or 'see below'})"
    if not texts:
        if not package["license"]:
            sys.exit(f"{title} states no licence")
        authors = ", ".join(package["authors"]) or "its authors"
        title += f", by {authors}: {package['repository'] or 'on crates.io'}"
    return Crate(title, tuple(texts))


def is_licence(path: Path) -> bool:
    is_named_so = any(LICENCE_FILE.match(part) for part in path.parts)
    return is_named_so and path.suffix != ".rs" and UNUSED.isdisjoint(path.parts)


def console_licences() -> str:
    """The page's build puts them in a comment at the end of its script."""
    script = (ROOT / "host/adapters/console/dist/console.js").read_text("utf-8")
    return script[script.rindex("\n/*\n") :].strip().removeprefix("/*").removesuffix("*/").strip()


def section(heading: str, text: str) -> str:
    return f"{'=' * 80}\n{heading}\n{'-' * 80}\n{text}"


def main() -> None:
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    crates = {
        *linked_crates(".", host, HOST_PACKAGES),
        *linked_crates("example-interceptors/standard", "wasm32-unknown-unknown", ["--workspace"]),
    }
    titles_by_text = defaultdict(list)
    for crate in sorted(crates):
        for text in crate.texts:
            titles_by_text[text].append(crate.title)
    without_text = sorted(crate.title for crate in crates if not crate.texts)

    sections = [INTRODUCTION]
    sections += [section("\n".join(titles), text) for text, titles in titles_by_text.items()]
    heading = "These ship no licence file. The standard text of the licence that they name applies."
    sections.append(section(heading, "\n".join(without_text)))
    sections.append(section("The console's page", console_licences()))
    sys.stdout.buffer.write("\n\n".join(sections).encode() + b"\n")


if __name__ == "__main__":
    main()
