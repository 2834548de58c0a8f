"""A model's answer that arrives in pieces."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._encoding import encode
from ._jobs import run, run_async
from ._outcome import Blocked, Outcome, log_notices

Key: TypeAlias = str | int
"""Tells the parts, or the tool calls, of one response apart."""


class Released(NamedTuple):
    """Text of one part that a verdict covers."""

    part: Key
    text: str
    ended: bool
    """This is the part's last release. Only then can `text` be empty."""


class _Whole(NamedTuple):
    rest: str
    """The text from `push` that had not been released yet."""
    response: dict[str, Any]
    """The whole `{"content", "tool_calls", "finish_reason"}`, after every transform."""


class StreamEnd(_Whole):
    """The end of a stream that may go ahead. It unpacks as `rest, response`."""

    parts: Sequence[Released] = ()
    """The last release of each named part that had not ended yet."""


def _well_formed(chunk: str) -> str:
    """The chunk with U+FFFD for each half of a surrogate pair."""
    if chunk.isascii():
        return chunk
    return chunk.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _open(answer: Any) -> Any:
    if answer is None:
        raise RuntimeError("this stream has ended")
    return answer


def _cleared(text: str) -> Any:
    answer = _open(json.loads(text))
    log_notices(answer["notices"])
    if "error" in answer:
        raise Blocked(answer["error"], answer["verdict"], answer["record"], answer.get("question"))
    return answer


class StreamGate:
    """Takes a model's response in chunks, and releases it only once a verdict covers it.

    Show and keep only what it returns. After a deny, every method but `abort` raises `Blocked`.
    """

    def __init__(self, native: _native.Gate) -> None:
        self._native = native
        self._parts: dict[str, Key] = {}

    def push(self, chunk: str) -> str:
        """Takes a chunk, and returns the text that may now be released, which is often none."""
        return str(_cleared(run(self._native.push(_well_formed(chunk))))["text"])

    async def push_async(self, chunk: str) -> str:
        """As `push`."""
        return str(_cleared(await run_async(self._native.push(_well_formed(chunk))))["text"])

    def push_part(self, part: Key, chunk: str, kind: str = "text") -> list[Released]:
        """Takes a chunk of one of several parts, and returns what may now be released of any.

        `kind` is `text` for the answer proper, or another word, such as `thinking` or `refusal`.
        """
        job = self._native.push_part(self._name(part), kind, _well_formed(chunk))
        return self._released(_cleared(run(job)))

    async def push_part_async(self, part: Key, chunk: str, kind: str = "text") -> list[Released]:
        """As `push_part`."""
        job = self._native.push_part(self._name(part), kind, _well_formed(chunk))
        return self._released(_cleared(await run_async(job)))

    def end_part(self, part: Key) -> list[Released]:
        """Says that `part` gets no more text, so that all of it goes out before later parts."""
        return self._released(_cleared(run(self._native.end_part(self._name(part)))))

    async def end_part_async(self, part: Key) -> list[Released]:
        """As `end_part`."""
        return self._released(_cleared(await run_async(self._native.end_part(self._name(part)))))

    def push_tool_call(
        self,
        call: Key,
        arguments: str | None = "",
        *,
        id: str | None = None,
        name: str | None = None,
    ) -> None:
        """Takes a piece of a tool call. Calls come out only whole, in the response of `finish`."""
        _cleared(run(self._fragment(call, id, name, arguments)))

    async def push_tool_call_async(
        self,
        call: Key,
        arguments: str | None = "",
        *,
        id: str | None = None,
        name: str | None = None,
    ) -> None:
        """As `push_tool_call`."""
        _cleared(await run_async(self._fragment(call, id, name, arguments)))

    def finish(self, tool_calls: Sequence[Any] = (), finish_reason: str = "stop") -> StreamEnd:
        """Judges the whole response, then its text at `output`.

        A call is `{id, name, args}`. These follow any that came in fragments.
        """
        return self._end(_cleared(run(self._native.finish(encode(tool_calls), finish_reason))))

    async def finish_async(
        self, tool_calls: Sequence[Any] = (), finish_reason: str = "stop"
    ) -> StreamEnd:
        """As `finish`."""
        job = self._native.finish(encode(tool_calls), finish_reason)
        return self._end(_cleared(await run_async(job)))

    def abort(self) -> Outcome:
        """Records that the stream broke off. What was not released is lost."""
        return Outcome(_open(run(self._native.abort())))

    async def abort_async(self) -> Outcome:
        """As `abort`."""
        return Outcome(_open(await run_async(self._native.abort())))

    def _name(self, part: Key) -> str:
        name = repr(part)
        self._parts[name] = part
        return name

    def _fragment(self, call: Key, *pieces: str | None) -> _native.Job:
        return self._native.push_tool_call(repr(call), *(_well_formed(one or "") for one in pieces))

    def _released(self, answer: Any) -> list[Released]:
        parts = answer["parts"]
        return [Released(self._parts[one["part"]], one["text"], one["ended"]) for one in parts]

    def _end(self, answer: Any) -> StreamEnd:
        end = StreamEnd(answer["text"], answer["response"])
        end.parts = self._released(answer)
        return end
