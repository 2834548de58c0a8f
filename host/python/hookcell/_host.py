"""A loaded policy."""

import json
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Self, TypeAlias, TypedDict, Unpack, overload

from . import _native
from ._approval import ApprovalRequest, Resolution
from ._encoding import encode
from ._jobs import Caller, log, run, run_async, threaded
from ._outcome import Outcome, Record
from ._session import Session, current
from ._tools import Tool, guarded

Path: TypeAlias = str | PathLike[str]
Context: TypeAlias = Mapping[str, Any] | bytes
Resolver: TypeAlias = Callable[[ApprovalRequest], Resolution | Awaitable[Resolution]]
Sink: TypeAlias = Callable[[Record], object]


class Options(TypedDict, total=False):
    resolver: Resolver | None
    """Is asked about liftable denies, in place of the configuration's resolver."""
    sink: Sink | None
    """Gets each record before its verdict is released. An exception denies the action."""
    watch: bool
    """Reloads the policy when its files change."""


def _bytes(context: Context) -> bytes:
    return context if isinstance(context, bytes) else (encode(context) or "").encode()


class Interceptor:
    """One sandboxed interceptor, for a host that uses the reference SDK, `agent_hooks`."""

    def __init__(self, native: _native.Standalone) -> None:
        self._native = native

    async def intercept(self, context: Context, /) -> dict[str, Any]:
        """Its verdict. A failure is a deny, with a reason such as `hookcell:interceptor_failed`."""
        verdict: dict[str, Any] = await run_async(self._native.intercept(_bytes(context)))
        return verdict


class Host:
    """A loaded policy, which threads and tasks may share. Loading can raise `LoadError`."""

    def __init__(self, native: _native.Host) -> None:
        self._native = native

    @classmethod
    def from_config(cls, file: Path, **options: Unpack[Options]) -> Self:
        """Loads a `hookcell.toml`, or a host declaration if the name ends in `.json`."""
        return cls(_load(file, None, **options))

    @classmethod
    def from_dir(cls, directory: Path, **options: Unpack[Options]) -> Self:
        """Loads the components in a directory."""
        return cls(_load(None, directory, **options))

    @classmethod
    def default(cls, **options: Unpack[Options]) -> Self:
        """Loads the built-in policy."""
        return cls(_load(None, None, **options))

    def session(
        self,
        id: str | None = None,
        *,
        tools: Iterable[str] = (),
        agent: str = "agent",
        framework: str = "hookcell",
    ) -> Session:
        """Opens a session. Sessions with one id share state and labels; the default is random."""
        id = uuid.uuid4().hex if id is None else id
        return Session(self._native, id, agent, framework, tools)

    def stored_session(
        self,
        id: str,
        *,
        tools: Iterable[str] = (),
        agent: str = "agent",
        framework: str = "hookcell",
    ) -> Session:
        """Opens a session that spans requests, processes or machines, which share a state store.

        Its numbering is kept in that store, and leaving its `with` block does not end it.
        `Step.agent_shutdown()` does.
        """
        return Session(self._native, id, agent, framework, tools, stored=True)

    @overload
    def guard(
        self, tool: Tool, *, name: str | None = None, exclude: Iterable[str] = ()
    ) -> Tool: ...

    @overload
    def guard(
        self, *, name: str | None = None, exclude: Iterable[str] = ()
    ) -> Callable[[Tool], Tool]: ...

    def guard(
        self, tool: Any = None, *, name: str | None = None, exclude: Iterable[str] = ()
    ) -> Any:
        """As `Session.guard`, in the session whose `with` block the function is called in."""
        return guarded(tool, lambda: current(self._native), name, exclude)

    def judge(self, context: Context) -> Outcome:
        """Judges a whole context that you built."""
        return Outcome(run(self._native.emit(_bytes(context))))

    async def judge_async(self, context: Context) -> Outcome:
        """As `judge`."""
        return Outcome(await run_async(self._native.emit(_bytes(context))))

    def interceptors(self) -> dict[str, Interceptor]:
        """Each interceptor by itself, in running order, for another host to compose and record."""
        return {one.name(): Interceptor(one) for one in self._native.standalone()}

    def reload(self) -> None:
        """Loads the policy again. After a `LoadError` the old one stays in force."""
        self._native.reload()


def _load(
    config: Path | None,
    plugins: Path | None,
    *,
    resolver: Resolver | None = None,
    sink: Sink | None = None,
    watch: bool = False,
) -> _native.Host:
    def resolve(text: str, caller: Caller) -> str:
        assert resolver is not None
        answer = caller.call(resolver, ApprovalRequest(json.loads(text)))
        if not isinstance(answer, Resolution):
            raise TypeError("a resolver returns request.approve() or request.reject()")
        return encode(answer._wire) or ""

    def record(text: str, caller: Caller) -> str:
        assert sink is not None
        caller.call(sink, json.loads(text))
        return ""

    host = _native.load(
        config=config,
        plugins=plugins,
        resolver=None if resolver is None else threaded(resolve),
        sink=None if sink is None else threaded(record),
        listener=lambda level, line: log.log(level, "%s", line),
        watch=watch,
    )
    for warning in host.warnings():
        log.warning("%s", warning)
    return host
