"""Builds the native part and the `hookcell` command, and puts both in the wheel.

`HOOKCELL_PREBUILT` may name a directory that already holds them, such as `target/debug`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

# The same packages as for every release build, so that all share one build of wasmtime.
PACKAGES = ["hookcell-cli", "hookcell-python", "hookcell-node"]
LIBRARY = "lib_native.dylib" if sys.platform == "darwin" else "lib_native.so"
MODULE = "hookcell/_native.abi3.so"
# `just release` puts this file beside what it has built.
NOTICES = "THIRD-PARTY-NOTICES"
# Where an sdist keeps the Cargo workspace.
WORKSPACE = "workspace"


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        workspace = root / WORKSPACE if (root / WORKSPACE).is_dir() else root.parents[1]
        if self.target_name == "sdist":
            for name in _sources(workspace):
                build_data["force_include"][str(workspace / name)] = f"{WORKSPACE}/{name}"
            return

        prebuilt = os.environ.get("HOOKCELL_PREBUILT")
        products = Path(prebuilt).resolve() if prebuilt else _compile(workspace)
        if version == "editable":
            (root / MODULE).unlink(missing_ok=True)  # A running program may have it mapped.
            shutil.copy(products / LIBRARY, root / MODULE)
        else:
            build_data["force_include"][str(products / LIBRARY)] = MODULE
        build_data["shared_scripts"][str(products / "hookcell")] = "hookcell"
        if (products / NOTICES).exists():
            build_data["extra_metadata"][str(products / NOTICES)] = NOTICES
        build_data["pure_python"] = False
        build_data["tag"] = f"cp311-abi3-{_platform()}"


def _sources(workspace: Path) -> list[str]:
    """The checkout's files that an sdist needs to build the workspace."""
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=workspace, text=True)
    return [name for name in listing.rstrip("\0").split("\0") if _is_source(name)]


def _is_source(name: str) -> bool:
    if name.startswith("host/python/"):  # The rest of it is at the top of an sdist.
        return name.endswith((".rs", "Cargo.toml"))
    return not name.endswith("/sdk")  # An example's link, whose copy would hold broken links.


def _compile(workspace: Path) -> Path:
    """Returns the directory of the products, wherever Cargo's settings put it."""
    if shutil.which("cargo") is None:
        sys.exit("Building hookcell from source needs Rust 1.95 or later: see https://rustup.rs")
    command = ["cargo", "build", "--release", "--locked", "--lib", "--bin", "hookcell"]
    command += [f"--package={package}" for package in PACKAGES]
    command += ["--message-format=json-render-diagnostics"]
    environment = {"PYO3_PYTHON": sys.executable, **os.environ}
    output = subprocess.check_output(command, cwd=workspace, env=environment, text=True)
    messages = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    programs = (Path(one["executable"]) for one in messages if one.get("executable"))
    return next(program.parent for program in programs if program.name == "hookcell")


def _platform() -> str:
    """This system's version of its C library, or of macOS. PyPI refuses a plain `linux_` tag."""
    tags = list(platform_tags())
    return next((tag for tag in tags if not tag.startswith("linux_")), tags[0])
