"""Guards a function, a method or another callable as a tool."""

from __future__ import annotations

import functools
import inspect
import traceback
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import aclosing, closing
from typing import TYPE_CHECKING, Any, TypeVar

from ._outcome import Outcome
from ._signature import Arguments, Signature
from ._step import Step
from ._values import restore_bytes, show

if TYPE_CHECKING:
    from ._session import Session

Tool = TypeVar("Tool", bound=Callable[..., Any])

# A generator's items are held until it ends. This stops one that never does.
_MOST_ITEMS = 1_000_000
# A framework runs its own tool objects through methods that a wrapper of `__call__` would miss.
_FRAMEWORKS = {"agent_framework", "crewai", "langchain_core", "llama_index", "pydantic_ai"}


class ToolError(Exception):
    """Stands in for a guarded tool's exception whose text an interceptor rewrote."""


class _Call:
    """One call of a tool, and what came of it."""

    def __init__(self, session: Session, function: Callable[..., Any], args: Arguments) -> None:
        self._session, self._function, self._args = session, function, args
        self._id = uuid.uuid4().hex
        self._result: Any = None
        self._error: Exception | None = None
        self._items: list[Any] | None = None

    def run(self) -> Any:
        self._admit(self._session.judge(self._before()))
        self._start()
        # A plain function may stand in front of an async one, as a lambda or a decorator does.
        if inspect.isawaitable(self._result):
            return self._finish_async()
        if inspect.isasyncgen(self._result):
            return _each_async(self._finish_async)
        return self._release(self._session.judge(self._after()))

    async def run_async(self) -> Any:
        self._admit(await self._session.judge_async(self._before()))
        self._start()
        return await self._finish_async()

    def _before(self) -> Step:
        return Step.pre_tool_call(self._id, self._args.name, self._args.shown)

    def _admit(self, outcome: Outcome) -> None:
        target = outcome.target
        if outcome.rewritten:
            self._args.rewrite(target)

    def _start(self) -> None:
        try:
            self._result = self._function(*self._args.bound.args, **self._args.bound.kwargs)
            if inspect.isgenerator(self._result):
                self._hold(_collect(self._result))
        except Exception as raised:
            self._error = raised

    async def _finish_async(self) -> Any:
        try:
            if inspect.isawaitable(self._result):
                self._result = await self._result
            if inspect.isasyncgen(self._result):
                self._hold(await _collect_async(self._result))
        except Exception as raised:
            self._error = raised
        return self._release(await self._session.judge_async(self._after()))

    def _hold(self, items: list[Any]) -> None:
        """Pieces of text or bytes are judged as one, since a secret may span several."""
        self._items = self._result = items
        for kind in (str, bytes):
            if items and all(isinstance(item, kind) for item in items):
                self._result = kind().join(items)

    def _after(self) -> Step:
        if self._error is None:
            value = show(self._result)
        else:
            # With its causes, notes and members, which a traceback would show too.
            value = "".join(traceback.format_exception(self._error, limit=0)).strip()
        args = self._args
        return Step.post_tool_call(self._id, args.name, args.shown, value, self._error is not None)

    def _release(self, outcome: Outcome) -> Any:
        """Runs outside any `except` block, so that what it raises is not chained to the error."""
        target = outcome.target
        if self._error is not None:
            raise ToolError(target) if outcome.rewritten else self._error
        if not outcome.rewritten:
            return self._result if self._items is None else iter(self._items)
        result = restore_bytes(self._result, target)
        if self._items is None:
            return result
        return iter(result if isinstance(result, list) else [result])


def _add(items: list[Any], item: Any) -> None:
    if len(items) == _MOST_ITEMS:
        raise OverflowError(f"a guarded generator may yield {_MOST_ITEMS:,} items at most")
    items.append(item)


def _collect(generator: Generator[Any, Any, Any]) -> list[Any]:
    items: list[Any] = []
    with closing(generator):
        for item in generator:
            _add(items, item)
    return items


async def _collect_async(generator: AsyncGenerator[Any, Any]) -> list[Any]:
    items: list[Any] = []
    async with aclosing(generator):
        async for item in generator:
            _add(items, item)
    return items


async def _each_async(finish: Callable[[], Any]) -> AsyncIterator[Any]:
    for item in await finish():
        yield item


def _check(tool: Any) -> None:
    kind = type(tool).__name__
    if isinstance(tool, str):
        raise TypeError(f"give a tool's name as a keyword: guard(name={tool!r})")
    if isinstance(tool, type):
        raise TypeError(f"guard a method or an instance of {tool.__name__}, and not the class")
    packages = {base.__module__.partition(".")[0] for base in type(tool).__mro__}
    if not callable(tool) or packages & _FRAMEWORKS:
        raise TypeError(
            f"a {kind} is not a function. If it is a framework's tool, put `guard` below the"
            " framework's decorator, or guard the whole agent"
        )


def _wrapper(function: Callable[..., Any], call: Callable[..., _Call]) -> Callable[..., Any]:
    """A function of the same kind, since frameworks look at that to know how to run it."""

    def blocking(*args: Any, **kwargs: Any) -> Any:
        return call(args, kwargs).run()

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await call(args, kwargs).run_async()

    def yielding(*args: Any, **kwargs: Any) -> Iterator[Any]:
        yield from call(args, kwargs).run()

    async def yielding_async(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        for item in await call(args, kwargs).run_async():
            yield item

    if inspect.isasyncgenfunction(function):
        return yielding_async
    if inspect.isgeneratorfunction(function):
        return yielding
    return awaiting if inspect.iscoroutinefunction(function) else blocking


def guarded(
    tool: Any, session_of: Callable[[], Session], name: str | None, exclude: Iterable[str]
) -> Any:
    """The guarded tool, or with no tool a decorator."""
    if tool is None:
        exclude = exclude if isinstance(exclude, str) else list(exclude)
        return lambda tool: guarded(tool, session_of, name, exclude)
    if isinstance(tool, staticmethod | classmethod):
        return type(tool)(guarded(tool.__func__, session_of, name, exclude))
    _check(tool)
    signature = Signature(tool, name, exclude)
    function = signature.function

    def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        return _Call(session_of(), function, Arguments(signature, args, kwargs))

    wrapper: Any = functools.wraps(function)(_wrapper(function, call))
    if function is not tool:
        wrapper.__signature__ = inspect.signature(tool)
        if wrapper.__name__ == "__call__":
            wrapper.__name__ = type(function.__self__).__name__  # type: ignore[attr-defined]
    return wrapper
