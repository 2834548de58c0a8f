"""Passes a model's tokens through the stream gate, on their way to the run's callbacks."""

import json
from collections.abc import Iterable
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForLLMRun,
    BaseCallbackHandler,
    CallbackManagerForLLMRun,
)
from langchain_core.language_models._compat_bridge import message_to_events
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tracers._streaming import _StreamingCallbackHandler, _V2StreamingCallbackHandler

from .._agent import Piece, Reply, complete
from .._agent.blocks import TEXT, prose
from ._messages import THINKING_KEY, blocks_of, calls_of


def is_listener(handler: BaseCallbackHandler) -> bool:
    """Whether a callback handler feeds a stream or an event API of the caller."""
    return isinstance(handler, _StreamingCallbackHandler | _V2StreamingCallbackHandler)


class _AsksForStream(BaseCallbackHandler):
    """A model streams if one of its handlers has these methods."""

    def tap_output_iter(self, run_id: object, output: Any) -> Any:
        return output

    tap_output_aiter = tap_output_iter


class _Tokens(CallbackManagerForLLMRun):
    relay: "Relay"

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **kwargs: Any) -> None:
        complete(self.relay.take(chunk))


class _AsyncTokens(AsyncCallbackManagerForLLMRun):
    relay: "Relay"

    async def on_llm_new_token(self, token: Any, *, chunk: Any = None, **kwargs: Any) -> None:
        await self.relay.take(chunk)


class Relay:
    """Stands between a model and `manager`, its run's callbacks, which get only judged text."""

    def __init__(self, reply: Reply, manager: Any, *, blocking: bool, streams: bool) -> None:
        self._streams = streams
        self._reply = reply
        self._manager = manager
        self._blocking = blocking
        self._id: str | None = None
        self._metadata: dict[str, Any] = {}
        self._events = _Events()

    def manager_for_model(self) -> Any:
        if self._manager is None:
            return None
        is_heard = self._streams and any(map(is_listener, self._handlers))
        handlers: list[Any] = [_AsksForStream()] if is_heard else []
        kind = _Tokens if self._blocking else _AsyncTokens
        manager = kind(run_id=self._manager.run_id, handlers=handlers, inheritable_handlers=[])
        manager.relay = self
        return manager

    @property
    def _handlers(self) -> list[BaseCallbackHandler]:
        return list(self._manager.handlers)

    async def take(self, chunk: Any) -> None:
        """Only prose streams. Tool calls and all else wait for the verdict on the whole reply."""
        message = getattr(chunk, "message", None)
        # Without an id, LangGraph could not tell that the whole reply repeats the chunks.
        if not self._streams or message is None or message.id is None:
            return
        self._id = self._id or message.id
        for key in ("model_provider", "output_version"):
            if key in message.response_metadata:
                self._metadata[key] = message.response_metadata[key]
        for position, block in enumerate(blocks_of(message)):
            kind, member = prose(block) or ("", "")
            if kind and block[member]:
                # A piece goes out in the form that it came in: a block, or a plain string.
                is_block = position > 1 and isinstance(message.content, list)
                form = {key: block[key] for key in ("type", "index") if key in block}
                origin = (form, member) if is_block else None
                await self._show(await self._reply.push(kind, block[member], origin))

    async def finish(self, rest: list[Piece], message: AIMessage) -> None:
        """Shows what is left of a reply that was streamed. Others go out whole, without us."""
        if self._id is None:
            return
        await self._show(rest)
        blocks = [block for block in blocks_of(message)[2:] if not prose(block)]
        calls = [
            tool_call_chunk(name=it["name"], args=json.dumps(it["args"]), id=it["id"], index=index)
            for index, it in enumerate(calls_of(message))
        ]
        last = AIMessageChunk(
            content=[*blocks] if isinstance(message.content, list) else "",
            id=self._id,
            tool_call_chunks=calls,
            usage_metadata=message.usage_metadata,
            response_metadata=message.response_metadata,
            chunk_position="last",
        )
        await self._send(last, self._events.end(message))

    async def _show(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if not piece.text:
                continue
            chunk = AIMessageChunk(content="", id=self._id, response_metadata=self._metadata)
            if piece.origin:
                form, member = piece.origin
                chunk.content = [form | {member: piece.text}]
            elif piece.kind == TEXT:
                chunk.content = piece.text
            else:
                chunk.additional_kwargs = {THINKING_KEY: piece.text}
            await self._send(chunk, self._events.add(self._id, piece))

    async def _send(self, message: AIMessageChunk, events: list[Any]) -> None:
        """As LangChain does, it sends either protocol events or chunks."""
        if any(isinstance(it, _V2StreamingCallbackHandler) for it in self._handlers):
            sent = (self._manager.on_stream_event(event) for event in events)
        else:
            chunk = ChatGenerationChunk(message=message)
            sent = (self._manager.on_llm_new_token(it.text, chunk=it) for it in [chunk])
        for result in sent:
            if not self._blocking:
                await result


class _Events:
    """The same stream in the protocol of `stream_events(version="v3")`."""

    def __init__(self) -> None:
        self._index = -1
        self._type: str | None = None
        self._text: list[str] = []

    def add(self, id: str | None, piece: Piece) -> list[Any]:
        events: list[Any] = []
        if self._index < 0:
            events.append({"event": "message-start", "role": "ai", "id": id})
        type = "text" if piece.kind == TEXT else "reasoning"
        if type != self._type:
            events += self._close()
            self._index, self._type = self._index + 1, type
            events.append(self._event("start", content={"type": type, type: ""}))
        self._text.append(piece.text)
        return [*events, self._event("delta", delta={"type": f"{type}-delta", type: piece.text})]

    def end(self, message: AIMessage) -> list[Any]:
        whole: list[Any] = list(message_to_events(message))
        if self._index < 0:
            return whole
        events, is_streamed = self._close(), False
        for event in whole[1:-1]:
            if event["event"] == "content-block-start":
                is_streamed = prose(event["content"]) is not None
                self._index += not is_streamed
            if not is_streamed:
                events.append(event | {"index": self._index})
        return [*events, whole[-1]]

    def _close(self) -> list[Any]:
        if self._type is None:
            return []
        block = {"type": self._type, self._type: "".join(self._text)}
        self._text = []
        return [self._event("finish", content=block)]

    def _event(self, stage: str, **members: Any) -> dict[str, Any]:
        return {"event": f"content-block-{stage}", "index": self._index, **members}
