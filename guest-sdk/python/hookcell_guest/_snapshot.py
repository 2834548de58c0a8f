"""Keeps imports and tracebacks working once the build's file system is gone.

A component is a snapshot of the interpreter, taken after plugin.py was imported. Any later import
would fail, also one hidden in the standard library, as in `datetime.strptime` or `str.encode`. So
the sources go into the snapshot, compressed.
"""

import linecache
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from . import _host
from ._diagnose import own_line

# Desktop programs, installers and manuals, which no guest can use.
_LEFT_OUT = frozenset(
    {"_pyrepl", "curses", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtle"}
    | {"turtledemo", "venv"}
)
_TEST_CONTEXT = Path(__file__).with_name("testing")
# Higher levels add seconds to each build, since this runs in Wasm, and save little.
_COMPRESSION = 1

# Not `ast`: the memory that it takes for one large file would stay in the snapshot. A match in a
# docstring only keeps a module too many.
_IMPORT = re.compile(r"(?:^|[:;])[ \t]*(?:from[ \t]+(\w+)\S*[ \t]+import\b|import[ \t]+(.+))", re.M)
_FIRST_NAME = re.compile(r"(?:^|,|;[ \t]*(?:import|from)\b)[ \t]*(\w+)")
_CONTINUATION = re.compile(r"\\\r?\n")

_sources: dict[str, bytes] = {}
_directories: set[str] = set()


def _read(path: str) -> bytes:
    if path not in _sources:
        raise FileNotFoundError(path)
    return zlib.decompress(_sources[path])


def _text(path: str) -> str:
    return decode_source(_read(path))


class _Loader(SourceFileLoader):
    """Loads a module that the snapshot lacks, which every new store then pays for."""

    depth = 0

    def exec_module(self, module: ModuleType) -> None:
        if _Loader.depth == 0 and _host.connected:
            _host.log(f"{own_line()}: imports `{self.name}` in each new store")
        _Loader.depth += 1
        try:
            super().exec_module(module)
        finally:
            _Loader.depth -= 1

    def get_data(self, path: str) -> bytes:
        return _read(path)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        stems = [f"{directory}/{name.rpartition('.')[2]}" for directory in path or sys.path]
        for stem in stems:
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if file in _sources:
                    return spec_from_file_location(name, file, loader=_Loader(name, file))
        if portions := [stem for stem in stems if stem in _directories]:
            namespace = ModuleSpec(name, None)
            namespace.submodule_search_locations = portions
            return namespace
        return None


def _files(module: str) -> Iterator[Path]:
    """List the sources of a top-level module or package, without running it."""
    try:
        spec = find_spec(module)
    except ValueError:  # It was made in memory, as `__main__` is.
        return
    if spec and spec.submodule_search_locations:
        for directory in spec.submodule_search_locations:
            sources = Path(directory).rglob("*.py")
            yield from (file for file in sources if not file.is_relative_to(_TEST_CONTEXT))
    elif spec and spec.origin and spec.origin.endswith(".py"):
        yield Path(spec.origin)


def _imports(source: bytes) -> Iterator[str]:
    """List the top-level names that any `import` statement in the source asks for."""
    text = source.decode("utf-8-sig", errors="replace")
    for package, modules in _IMPORT.findall(_CONTINUATION.sub(" ", text)):
        yield from [package] if package else _FIRST_NAME.findall(modules)


def keep_sources() -> None:
    """Keep the standard library, each package that is loaded, and each that those name."""
    library = Path(linecache.__file__).parent
    standard = {path.stem for path in library.glob("*.py")}
    standard |= {path.parent.name for path in library.glob("*/__init__.py")}
    wanted = (standard - _LEFT_OUT) | {name.partition(".")[0] for name in sys.modules}
    seen: set[str] = set()
    while wanted:
        module = wanted.pop()
        seen.add(module)
        for file in _files(module):
            path, source = str(file), file.read_bytes()
            _sources[path] = zlib.compress(source, _COMPRESSION)
            _directories.update(map(str, file.parents))
            # A lone callable is linecache's form for lines that are fetched when first needed.
            linecache.cache[path] = (partial(_text, path),)
            if module not in standard:
                wanted.update(set(_imports(source)) - seen - _LEFT_OUT)
    sys.meta_path.append(_Finder())
