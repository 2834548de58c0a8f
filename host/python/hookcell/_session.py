"""One run of an agent."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, Self, TypeAlias, TypedDict, overload

from . import _native
from ._encoding import encode, encode_options
from ._jobs import run, run_async
from ._outcome import Outcome
from ._step import Step
from ._stream import StreamGate
from ._tools import Tool, guarded

User: TypeAlias = str | Mapping[str, Any]
"""An id, or `{"id", "roles", "kind"}` with any further members. Only the id is required."""


class SessionOptions(TypedDict, total=False):
    """What a session tells interceptors. None of it is stored, so each turn gives it again."""

    tools: Iterable[str]
    """The names of the tools on offer, for the start-up that `with` emits."""
    agent: str
    """The agent's id."""
    framework: str
    """What the agent runs on, in `a-z`, `0-9`, `_` and `-`."""
    user: User | None
    """Who is asking. It becomes each context's `actor`."""
    cwd: str | os.PathLike[str] | None
    """What guards count relative paths from."""
    extensions: Mapping[str, Any] | None
    """Facts of your own, by namespace. `hookcell` is the host's, and is refused."""


_entered: ContextVar[tuple[Session, ...]] = ContextVar("hookcell.sessions", default=())


def current(host: _native.Host) -> Session:
    """The innermost session of `host` whose `with` block this code runs in."""
    for session in reversed(_entered.get()):
        if session._host is host:
            return session
    raise RuntimeError("a tool guarded by a host must be called inside `with host.session():`")


class Session:
    """Builds and numbers the contexts of one run. Steps may overlap, from threads or tasks.

    `with` and `async with` emit `agent_startup` on the way in, and `agent_shutdown` on the way out.
    A stored session is left open, for the next request or process.
    """

    def __init__(self, host: _native.Host, id: str, options: SessionOptions, stored: bool) -> None:
        if unknown := options.keys() - SessionOptions.__annotations__.keys():
            raise TypeError(f"a session has no option {min(unknown)!r}")
        wire: dict[str, Any] = {**options, "id": id, "stored": stored}
        self._startup = Step.agent_startup(wire.pop("tools", ()))
        if wire.get("cwd") is not None:
            wire["cwd"] = os.fspath(wire["cwd"])
        self.id = id
        self._host = host
        self._stored = stored
        self._native = host.session(encode_options(wire))

    def emit(self, step: Step) -> Any:
        """Returns the target that the action must use, or raises `Blocked`."""
        return self.judge(step).target

    async def emit_async(self, step: Step) -> Any:
        """As `emit`. Cancelling it stops the interceptors, and leaves no record."""
        return (await self.judge_async(step)).target

    def judge(self, step: Step) -> Outcome:
        """As `emit`, but a deny is returned like any other outcome."""
        return Outcome(run(self._job(step)))

    async def judge_async(self, step: Step) -> Outcome:
        """As `judge`."""
        return Outcome(await run_async(self._job(step)))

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
        """A decorator that emits each call of a function in this session, before and after.

        `name` is the tool's name for interceptors. They do not see the arguments in `exclude`.
        """
        return guarded(tool, lambda: self, name, exclude)

    def stream(
        self, model: str, *, hold_back: int | None = None, step: int | None = None
    ) -> StreamGate:
        """Opens a gate for one streamed response of `model`."""
        return StreamGate(self._native.stream(model, hold_back, step))

    def _job(self, step: Step) -> _native.Job:
        return self._native.emit(step.point, encode(step._members))

    def __enter__(self) -> Self:
        started = self.judge(self._startup)
        if not started and not self._stored:
            self.judge(Step.agent_shutdown("error"))
        return self._enter(started)

    async def __aenter__(self) -> Self:
        started = await self.judge_async(self._startup)
        if not started and not self._stored:
            await self.judge_async(Step.agent_shutdown("error"))
        return self._enter(started)

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if shutdown := self._leave(error):
            self.judge(shutdown)

    async def __aexit__(
        self, _type: object, error: BaseException | None, _traceback: object
    ) -> None:
        if shutdown := self._leave(error):
            await self.judge_async(shutdown)

    def _enter(self, started: Outcome) -> Self:
        _ = started.target
        _entered.set((*_entered.get(), self))
        return self

    def _leave(self, error: BaseException | None) -> Step | None:
        _entered.set(tuple(session for session in _entered.get() if session is not self))
        if self._stored:
            return None
        if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
            return Step.agent_shutdown("cancelled")
        return Step.agent_shutdown("completed" if error is None else "error")
