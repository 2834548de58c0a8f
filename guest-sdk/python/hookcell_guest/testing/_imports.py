"""The component's imports during one call, with the signatures of the generated bindings."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .. import _host
from .._description import Need
from . import _files, _json
from ._annotation import annotation
from ._errors import HostError, TrapError
from ._http import Script
from ._state import Store

__tracebackhide__ = True

_MAX_STATE_CALLS = 1000
_MAX_LOG = 1 << 20
_ANNOTATION = ["extensions", "hookcell", "tool"]


@dataclass
class Services:
    """What lasts from one call to the next."""

    files: Path | None
    tools: Sequence[Mapping[str, object]]
    origins: Collection[str] | None
    store: Store = field(default_factory=Store)


@dataclass
class Call:
    """One call of `configure`, which has no context, or of `intercept`."""

    services: Services
    needs: Collection[Need] | None
    """`None` until the interceptor has described itself."""
    context: dict[str, Any] | None = None
    script: Script | None = None
    log: list[str] = field(default_factory=list)
    used: set[Need] = field(default_factory=set)
    _annotated: bool = False
    _logged: int = 0
    _state_calls: int = 0
    _fatal: BaseException | None = None

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Answer the SDK's calls to the host. A trap ends in `HostError`, even if it is caught."""
        bindings = self._bindings()
        before = {name: getattr(_host, name) for name in bindings}
        vars(_host).update(bindings)
        try:
            yield
        except (SystemExit, TrapError) as error:
            self._fatal = self._fatal or error
        except Exception:
            if not self._fatal:
                raise
        finally:
            vars(_host).update(before)
        if isinstance(self._fatal, Exception):
            raise self._fatal
        if self._fatal:
            cause = "it exited" if isinstance(self._fatal, SystemExit) else str(self._fatal)
            failure = HostError("interceptor_failed", cause)
            # The trap's traceback leads through the author's own line.
            raise failure.with_traceback(self._fatal.__traceback__) from None

    def _bindings(self) -> dict[str, object]:
        def interface(*functions: Callable[..., object], **members: object) -> SimpleNamespace:
            named = {function.__name__: self._imported(function) for function in functions}
            return SimpleNamespace(**named, **members)

        return {
            "connected": True,
            "results": SimpleNamespace(Err=_files.ResultError),
            "context": interface(
                self.get, self.get_text, self.children, self.strings, self.replace_strings
            ),
            "state": interface(
                self.increment,
                self.compare_and_swap,
                get=self._imported(self.get_state),
                Scope=SimpleNamespace(SESSION="session", GLOBAL="global"),
            ),
            "files": interface(self.read),
            "service": interface(self.post),
            "_log": interface(self.write),
        }

    def _imported(self, function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            try:
                return function(*arguments)
            except (TrapError, RuntimeError) as error:
                # In the sandbox no guest outlives a trap. Nor may one hide the stand-in's error.
                self._fatal = self._fatal or error
                raise

        return call

    def _use(self, need: Need) -> None:
        self.used.add(need)
        if self.needs is not None and need not in self.needs:
            raise TrapError(undeclared(need))

    def _current(self) -> dict[str, Any]:
        if self.context is None:
            raise TrapError("it used the context or its state outside `intercept`")
        return self.context

    def _find(self, pointer: str) -> Any:
        context, steps = self._current(), _json.tokens(_text(pointer))
        reaches = steps[: len(_ANNOTATION)] == _ANNOTATION[: len(steps)]
        if reaches and "tool_call" in context and not self._annotated:
            found = annotation(context, self.services.tools)
            if found is not _json.ABSENT:
                context.setdefault("extensions", {}).setdefault("hookcell", {})["tool"] = found
            self._annotated = True
        return _json.find(context, steps)

    def get(self, pointer: str) -> str | None:
        value = self._find(pointer)
        return None if value is _json.ABSENT else _json.dumps(value)

    def get_text(self, pointer: str) -> str | None:
        value = self._find(pointer)
        return value if isinstance(value, str) else None

    def children(self, pointer: str) -> list[str]:
        return [below for below, _ in _json.children(self._find(pointer), pointer)]

    def strings(self, pointer: str) -> list[tuple[str, str]]:
        leaves = _json.leaves(self._find(pointer), pointer)
        return [(below, leaf) for below, leaf in leaves if isinstance(leaf, str)]

    def replace_strings(self, changes: list[tuple[str, str]]) -> SimpleNamespace:
        copy = _json.loads(_json.dumps({"target": self._current()["target"]}))
        for pointer, text in changes:
            *above, last = _json.tokens(pointer)
            holder = _json.find(copy, above)
            holder[int(last) if isinstance(holder, list) else last] = _text(text)
        return SimpleNamespace(path="$target", value=_json.dumps(copy["target"]))

    def _space(self, scope: str) -> str:
        session: str = self._current()["session"]["id"]
        self._use(Need.STATE)
        self._state_calls += 1
        if self._state_calls > _MAX_STATE_CALLS:
            raise TrapError(f"it went over its limit of {_MAX_STATE_CALLS} state calls")
        return session if scope == "session" else ""

    def get_state(self, scope: str, key: str) -> str | None:
        return self.services.store.get(self._space(scope), _text(key))

    def increment(self, scope: str, key: str, by: int, ttl_ms: int | None) -> int:
        return self.services.store.increment(self._space(scope), _text(key), by, ttl_ms)

    def compare_and_swap(
        self, scope: str, key: str, expected: str | None, value: str | None, ttl_ms: int | None
    ) -> bool:
        old, new = (None if text is None else _text(text) for text in (expected, value))
        space = self._space(scope)
        return self.services.store.compare_and_swap(space, _text(key), old, new, ttl_ms)

    def read(self, path: str) -> bytes:
        self._use(Need.FILES)
        if self.services.files is None:
            raise TrapError(NO_DIRECTORY)
        return _files.read(self.services.files, _text(path))

    def post(self, url: str, headers: dict[str, str], body: bytes) -> tuple[int, bytes] | None:
        if self.script is None:
            raise TrapError("it called a service outside `intercept`")
        return self.script.answer(url, headers, body)

    def write(self, message: str) -> None:
        self._logged += max(1, len(message.encode()))
        if self._logged > _MAX_LOG:
            raise TrapError(f"it went over its limit of {_MAX_LOG} bytes on logging")
        self.log.append(message)
        print(message, file=sys.stderr)


NO_DIRECTORY = "it needs to read files: give `load` a directory as `files`"


def undeclared(need: Need) -> str:
    return f"it did not declare what it used: add `Need.{need.name}` to the `needs` in `describe`"


def _text(value: object) -> str:
    """The bindings trap on what is no Unicode text."""
    if not isinstance(value, str):
        raise TrapError(f"the host takes str here, not {type(value).__name__}")
    if _json.shown(value) != value:
        raise TrapError("the host takes no half of a surrogate pair")
    return value
