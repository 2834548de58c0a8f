"""Names the author's own line where a traceback would not, or would bury it."""

import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from . import _host

# Under the test context a malformed pointer raises, with a traceback.
_IN_SANDBOX = sys.platform == "wasi"
# Where the build mounts the project.
_PROJECT = "/0/"

# `hookcell test` runs a case that timed out again in this session, and shows the last such line.
TRACE_SESSION = "hookcell-trace"
_TRACE_PREFIX = "hookcell-trace: "
# The host keeps 64 KiB of a call's log. Beyond this many, lines are logged at doubling intervals.
_TRACED_IN_FULL = 500


def _place(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Name the first of `frames` that is the author's, as in `plugin.py:12`."""
    for frame, line in frames:
        if frame.f_code.co_filename.startswith(_PROJECT):
            return f"{frame.f_code.co_filename.removeprefix(_PROJECT)}:{line}"
    return "plugin.py"


def own_line() -> str:
    """Name the innermost line of the author's that is running."""
    return _place(traceback.walk_stack(sys._getframe()))


def located(pointer: str) -> str:
    """Return `pointer`. If the host will end the call over it, first log who gave it."""
    if _IN_SANDBOX and isinstance(pointer, str) and pointer:
        rooted = pointer[0] == "/"
        if not rooted or pointer.count("~") != pointer.count("~0") + pointer.count("~1"):
            _host.log(f"{own_line()}: this line gave a malformed pointer")
    return pointer


def trace_lines() -> None:
    """Log the author's lines as they run, until the store ends."""
    count = 0
    seen: set[str] = set()

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal count
        if not frame.f_code.co_filename.startswith(_PROJECT):
            return None
        if event == "line":
            count += 1
            place = _place([(frame, frame.f_lineno)])
            if count <= _TRACED_IN_FULL or count.bit_count() == 1 or place not in seen:
                seen.add(place)
                _host.log(f"{_TRACE_PREFIX}at {place}, in {frame.f_code.co_name}")
        return trace

    sys.settrace(trace)


def _native_file(module: str) -> Path | None:
    """Find the compiled extension that would be `module` outside the sandbox."""
    *packages, name = module.split(".")
    for root in sys.path:
        for file in Path(root, *packages).glob(f"{name}.*"):
            if file.suffix in (".so", ".pyd"):
                return file.relative_to(root)
    return None


def explain_import(error: BaseException) -> str | None:
    """Say why importing plugin.py failed, if that was for lack of a module."""
    place = _place(reversed(list(traceback.walk_tb(error.__traceback__))))
    # A package may wrap the first error in one of its own, as numpy does.
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    for link in chain:
        if not isinstance(link, ImportError) or not link.name:
            continue
        # `from package import extension` names the two apart.
        for module in (link.name, f"{link.name}.{getattr(link, 'name_from', None)}"):
            if file := _native_file(module):
                return (
                    f"{place}: this needs `{module.partition('.')[0]}`, which has native code "
                    f"({file}). Only pure Python runs in the sandbox: use a package, or a "
                    "version of it, that has none"
                )
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return None
    if error.name in sys.stdlib_module_names:
        return (
            f"{place}: this needs `{error.name}`, a native module that the sandbox's Python lacks"
        )
    return (
        f"{place}: this needs `{error.name}`, which was not found. "
        "Install its package in the project's .venv"
    )
