"""Waits for the native side, and runs the user's callables for it."""

import asyncio
import atexit
import contextlib
import contextvars
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ._native import Job, Reply, close
from ._threads import run_on_thread

T = TypeVar("T")

log = logging.getLogger("hookcell")
atexit.register(close)


class Caller:
    """Whoever waits for a job. Callables see its context variables, and use its event loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None) -> None:
        self._loop = loop
        self._context = contextvars.copy_context()
        self._pending: list[Future[Any]] = []

    def call(self, function: Callable[[T], Any], argument: T) -> Any:
        """Runs on a thread of its own, which it may block."""
        return self._context.copy().run(self._call, function, argument)

    def _call(self, function: Callable[[T], Any], argument: T) -> Any:
        result = function(argument)
        if not inspect.isawaitable(result):
            return result
        if self._loop is None:
            return asyncio.run(_awaited(result))
        pending = asyncio.run_coroutine_threadsafe(_awaited(result), self._loop)
        self._pending.append(pending)
        return pending.result()

    def leave(self) -> None:
        """Cancels any coroutine whose answer is no longer wanted."""
        for pending in self._pending:
            pending.cancel()


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable


def threaded(work: Callable[[str, Caller], str]) -> Callable[[str, Caller | None, Reply], None]:
    """Lets the native side start `work`, and give up on it."""

    def answer(text: str, caller: Caller, reply: Reply) -> None:
        try:
            reply.send(work(text, caller), False)
        except BaseException as error:  # Its text may quote the payload.
            reply.send(f"it raised {type(error).__name__}", True)

    def start(text: str, caller: Caller | None, reply: Reply) -> None:
        run_on_thread(lambda: answer(text, caller or Caller(None), reply))

    return start


def run(job: Job) -> Any:
    return job.wait(Caller(None))


async def run_async(job: Job) -> Any:
    loop = asyncio.get_running_loop()
    caller = Caller(loop)
    try:
        (result,) = job.poll(caller) or await _in_background(job, caller, loop)
    finally:
        caller.leave()
    return result


async def _in_background(job: Job, caller: Caller, loop: asyncio.AbstractEventLoop) -> tuple[Any]:
    answer: asyncio.Future[tuple[Any] | None] = loop.create_future()

    def settle(ended: tuple[Any] | None) -> None:
        if not answer.done():
            answer.set_result(ended)

    def done(ended: tuple[Any] | None) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(settle, ended)

    job.start(caller, done)
    try:
        ended = await answer
    finally:
        job.cancel()
    if ended is None:
        raise RuntimeError("hookcell panicked")
    return ended
