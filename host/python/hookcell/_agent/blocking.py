"""Lets synchronous callers share code that is written as coroutines."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def complete(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that never suspends. It works with or without a running event loop."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    coroutine.close()
    raise RuntimeError("a synchronous run cannot wait for a coroutine")


def awaitable(function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """A blocking function, in the form that a coroutine under `complete` can await."""

    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    return call
