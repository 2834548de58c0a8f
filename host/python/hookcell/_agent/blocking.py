"""Lets synchronous callers share code that is written as coroutines."""

from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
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


@contextmanager
def entered(manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
    """`async with`, for a manager that never suspends and lets every exception through."""
    value = complete(manager.__aenter__())
    try:
        yield value
    except BaseException as error:
        complete(manager.__aexit__(type(error), error, error.__traceback__))
        raise
    complete(manager.__aexit__(None, None, None))
