"""Waits for the native side, and runs the user's callables for it."""

import asyncio
import atexit
import contextlib
import contextvars
import inspect
import json
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ._native import Job, Reply, close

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
        arguments = (text, caller or Caller(None), reply)
        threading.Thread(target=answer, args=arguments, name="hookcell", daemon=True).start()

    return start


def run(job: Job) -> Any:
    return json.loads(job.wait(Caller(None)))


async def run_async(job: Job) -> Any:
    loop = asyncio.get_running_loop()
    answer: asyncio.Future[str | None] = loop.create_future()

    def settle(text: str | None) -> None:
        if not answer.done():
            answer.set_result(text)

    def done(text: str | None) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(settle, text)

    caller = Caller(loop)
    job.start(caller, done)
    try:
        text = await answer
    finally:
        job.cancel()
        caller.leave()
    if text is None:
        raise RuntimeError("hookcell panicked")
    return json.loads(text)
