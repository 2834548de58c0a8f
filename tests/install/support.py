"""What the checks of each way to install share."""

import os
import re
import subprocess
import tomllib
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
TOOLS = ROOT / ".tools"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
LICENCE = (ROOT / "LICENSE").read_text()
# The release build. Sharing its directory spares the installs from source some compiling.
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
BUILT = Path(os.environ.get("HOOKCELL_PREBUILT") or TARGET / "release")


def run(*command, **options):
    """Runs a command that must succeed, and returns its output."""
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, f"{command}\n{ended.stdout}\n{ended.stderr}"
    return ended.stdout


def released(pattern):
    """The one file in dist/ with such a name."""
    (file,) = DIST.glob(pattern)
    return file


def blocks(page):
    """A page's code blocks, as (language, text)."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def examples(page, language):
    """A page's blocks in this language that are followed by their output, as (code, output)."""
    pairs = pairwise(blocks(page))
    shown = [(a[1], b[1]) for a, b in pairs if (a[0], b[0]) == (language, "text")]
    assert shown, page
    return shown


def commands(start):
    """The block of commands in the installation page that starts like this."""
    (block,) = [text for _, text in blocks("docs/install.md") if text.startswith(start)]
    return block


def check_command(program, home):
    """The installed `hookcell` runs with an empty environment, and with nothing beside it."""
    alone = {"cwd": home, "env": {"HOME": home}}
    assert run(program, "--version", **alone) == f"hookcell {VERSION}\n"
    assert "[REDACTED:email]" in run(program, "demo", **alone)
    run(program, "new", "--lang", "python", "guard", **alone)
    assert (home / "guard/sdk/LICENSE").read_text() == LICENCE


def check_notices(text):
    """The host's crates, the pack's crates and the console's libraries are all there."""
    for name in ["wasmtime", "ring", "cel", "preact"]:
        assert re.search(rf"^{name} \d", text, re.MULTILINE), name
