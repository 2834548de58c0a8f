"""A model's answer that arrives in pieces."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._encoding import encode
from ._jobs import run, run_async
from ._outcome import Outcome


class StreamEnd(NamedTuple):
    """The end of a stream that may go ahead."""

    rest: str
    """The text that had not been released yet."""
    response: dict[str, Any]
    """The whole `{"content", "tool_calls", "finish_reason"}`, after every transform."""


def _well_formed(chunk: str) -> str:
    """The chunk with U+FFFD for each half of a surrogate pair."""
    return chunk.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _open(answer: dict[str, Any] | None) -> dict[str, Any]:
    if answer is None:
        raise RuntimeError("this stream has ended")
    return answer


def _released(answer: dict[str, Any] | None) -> StreamEnd:
    answer = _open(answer)
    if "error" in answer:
        _ = Outcome(answer).target
    return StreamEnd(answer["released"], answer["response"])


class StreamGate:
    """Takes a model's text in chunks, and releases it only once a verdict covers it.

    Show and keep only what it returns. After a deny, `push` and `finish` raise `Blocked`.
    """

    def __init__(self, native: _native.Gate) -> None:
        self._native = native

    def push(self, chunk: str) -> str:
        """Takes a chunk, and returns the text that may now be released, which is often none."""
        return _released(run(self._native.push(_well_formed(chunk)))).rest

    async def push_async(self, chunk: str) -> str:
        """As `push`."""
        return _released(await run_async(self._native.push(_well_formed(chunk)))).rest

    def finish(self, tool_calls: Sequence[Any] = (), finish_reason: str = "stop") -> StreamEnd:
        """Judges the whole response, then its text at `output`. A call is `{id, name, args}`."""
        return _released(run(self._native.finish(encode(tool_calls), finish_reason)))

    async def finish_async(
        self, tool_calls: Sequence[Any] = (), finish_reason: str = "stop"
    ) -> StreamEnd:
        """As `finish`."""
        return _released(await run_async(self._native.finish(encode(tool_calls), finish_reason)))

    def abort(self) -> Outcome:
        """Records that the stream broke off. What was not released is lost."""
        return Outcome(_open(run(self._native.abort())))

    async def abort_async(self) -> Outcome:
        """As `abort`."""
        return Outcome(_open(await run_async(self._native.abort())))
