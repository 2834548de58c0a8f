"""A loaded policy."""

import json
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Self, TypeAlias, TypedDict, Unpack, overload

from . import _native
from ._approval import ApprovalRequest, Resolution
from ._encoding import encode, encode_options
from ._interceptors import Intercept, NativeInterceptor, caller_of, describe, guest_log
from ._jobs import Caller, log, run, run_async, threaded
from ._outcome import Outcome, Record
from ._session import Session, SessionOptions, current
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
    interceptors: Iterable[Intercept | NativeInterceptor]
    """Python functions that run beside the policy's interceptors, under its profile and log."""
    guest_logs: bool
    """Logs interceptors' output and tracebacks, which may hold payload, to `hookcell.guest`."""
    state: str | None
    """Where sessions are kept, in place of the policy's `state.url`."""


def _bytes(context: Context) -> bytes:
    return context if isinstance(context, bytes) else (encode(context) or "").encode()


class Interceptor:
    """One sandboxed interceptor, for a host that uses the reference SDK, `agent_hooks`."""

    def __init__(self, native: _native.Standalone) -> None:
        self._native = native

    async def intercept(self, context: Context, /) -> dict[str, Any]:
        """Its verdict. A failure is a deny, with a reason such as `hookcell:interceptor_failed`."""
        text = await run_async(self._native.intercept(_bytes(context)))
        verdict: dict[str, Any] = json.loads(text)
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

    def session(self, id: str | None = None, **options: Unpack[SessionOptions]) -> Session:
        """Opens a session. Sessions with one id share state and labels; the default is random."""
        return Session(self._native, uuid.uuid4().hex if id is None else id, options, stored=False)

    def stored_session(self, id: str, **options: Unpack[SessionOptions]) -> Session:
        """Opens one turn of a conversation, whose labels and numbering are in the state store.

        Processes and machines share it if the store is SQLite or Redis. Leaving its `with` block
        does not end it. `Step.agent_shutdown()` does.
        """
        return Session(self._native, id, options, stored=True)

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
        return Outcome(run(self._native.judge(_bytes(context))))

    async def judge_async(self, context: Context) -> Outcome:
        """As `judge`."""
        return Outcome(await run_async(self._native.judge(_bytes(context))))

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
    interceptors: Iterable[Intercept | NativeInterceptor] = (),
    guest_logs: bool = False,
    state: str | None = None,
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

    natives = [
        one if isinstance(one, NativeInterceptor) else NativeInterceptor(one)
        for one in interceptors
    ]
    options = {
        "watch": bool(watch),
        "guest_logs": bool(guest_logs),
        "state": state,
        "interceptors": [describe(one) for one in natives],
    }
    return _native.load(
        config=config,
        plugins=plugins,
        options=encode_options(options),
        resolver=None if resolver is None else threaded(resolve),
        sink=None if sink is None else threaded(record),
        interceptors=[threaded(caller_of(one, guest_logs)) for one in natives],
        log=_log,
    )


def _log(level: int, guest: str | None, text: str) -> None:
    if guest is None:
        log.log(level, "%s", text)
    else:
        guest_log(guest).log(level, "%s: %s", guest, text)
