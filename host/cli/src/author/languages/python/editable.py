"""Print, as JSON, the folders in which this environment's editable installs can be imported.

It runs in the project, on the environment's own Python. Its argument is a folder that it may make.
"""

import json
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

SITE = Path(sysconfig.get_path("purelib"))
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__")


def listed_folders() -> Iterator[Path]:
    """List the folders that `.pth` files add to the path."""
    for file in sorted(SITE.glob("[!.]*.pth")):
        for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            is_path = line.strip() and not line.startswith(("#", "import ", "import\t"))
            if is_path and (SITE / line.rstrip()).is_dir():
                yield (SITE / line.rstrip()).resolve()


def editable_modules() -> Iterator[str]:
    """List the top-level names of the distributions that were installed as editable."""
    for package in distributions(path=[str(SITE)]):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            named = (package.read_text("top_level.txt") or "").split()
            yield from named or [re.sub(r"[-.]+", "_", package.metadata["Name"]).lower()]


def copy_hooked(name: str, visible: list[Path], copies: Path) -> None:
    """Copy a module that only an import hook finds. Its folder may even have another name."""
    spec = find_spec(name)
    if spec is None:
        return
    for place in map(Path, spec.submodule_search_locations or filter(None, [spec.origin])):
        if not place.exists() or (place.stem == name and place.resolve().parent in visible):
            continue
        copies.mkdir(exist_ok=True)
        if place.is_dir():
            shutil.copytree(place, copies / name, ignore=NOT_SOURCE, dirs_exist_ok=True)
        else:
            shutil.copy(place, copies / f"{name}{place.suffix}")


def main(copies: Path) -> None:
    """Print the folders that the build does not have already."""
    given = [Path.cwd(), Path("sdk").resolve(), SITE.resolve()]
    folders = [folder for folder in dict.fromkeys(listed_folders()) if folder not in given]
    for name in editable_modules():
        copy_hooked(name, given + folders, copies)
    print(json.dumps([str(folder) for folder in [*folders, copies] if folder.exists()]))


main(Path(sys.argv[1]))
