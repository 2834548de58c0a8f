"""The host's imports. Their bindings exist only inside a component."""

import sys
from importlib import import_module
from typing import Any, NoReturn

_IN_COMPONENT = sys.platform == "wasi"


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise RuntimeError("this needs the Hookcell host: use `hookcell_guest.testing.load`")


def _bind(module: str) -> Any:
    return import_module(module) if _IN_COMPONENT else _Absent()


results = _bind("componentize_py_types")
types = _bind("wit_world.imports.types")
context = _bind("wit_world.imports.context")
state = _bind("wit_world.imports.state")
files = _bind("wit_world.imports.files")
_log = _bind("wit_world.imports.log")
# Stands in for `wasi:http` in a test.
service: Any = _Absent()

# The top level of a module runs at build time, when calling an import would trap.
connected = False


def require() -> None:
    """Raise unless there is a host to call."""
    if not connected:
        raise RuntimeError(
            "there is no Hookcell host here: a module's top level runs at build time, "
            "so move this into `__post_init__` or `intercept`"
        )


def encodable(text: str) -> str:
    """Escape lone surrogates, which cannot cross to the host."""
    return text.encode(errors="backslashreplace").decode()


def log(message: object) -> None:
    """Write to the debug log, which an operator can ask for and which never enters a record."""
    if connected:
        _log.write(encodable(str(message)))
    else:
        print(message, file=sys.stderr)
