"""Judges a model's response before any other part of Pydantic AI has it."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from .._agent import Piece, Reply, Run
from ._response import Textual, blocks_of, rebuild_response, show_call, show_calls


def _chunk(event: ModelResponseStreamEvent) -> tuple[str, str, int] | None:
    """The kind of text that an event adds, the text, and the index of its part."""
    if isinstance(event, PartStartEvent) and isinstance(event.part, Textual):
        kind, text = event.part.part_kind, event.part.content
    elif isinstance(event, PartDeltaEvent) and isinstance(
        event.delta, TextPartDelta | ThinkingPartDelta
    ):
        kind, text = event.delta.part_delta_kind, event.delta.content_delta or ""
    else:
        return None
    return (kind, text, event.index) if text else None


class GuardedModel(WrapperModel):
    """Serves one attempt at a request."""

    def __init__(self, wrapped: Model, run: Run) -> None:
        super().__init__(wrapped)
        self.run = run
        self.has_answered = False

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        response = await super().request(messages, model_settings, model_request_parameters)
        return await self.judge(response, model_settings, model_request_parameters)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        request = (messages, model_settings, model_request_parameters, run_context)
        async with super().request_stream(*request) as raw:
            self.has_answered = True
            stream = _GatedStream(self, raw, model_settings, model_request_parameters)
            async with aclosing(stream.events):
                yield stream

    async def judge(
        self,
        response: ModelResponse,
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> ModelResponse:
        self.has_answered = True
        reply = Reply(self.run, self.model_name)
        is_structured = self.is_structured(settings, parameters)
        finish = reply.finish_structured if is_structured else reply.finish
        judged, _ = await self.finish(finish, response, parameters)
        return judged

    def is_structured(
        self, settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> bool:
        """Whether the model's text is the JSON of a structured answer."""
        if parameters.output_mode == "auto":
            _, parameters = self.prepare_request(settings, parameters)
        return parameters.output_mode in ("native", "prompted")

    async def finish(
        self, finish: Any, response: ModelResponse, parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, list[Piece]]:
        """The judged response, and what a stream has not shown of it yet."""
        reason = "tool_calls" if response.finish_reason == "tool_call" else response.finish_reason
        blocks, calls, rest = await finish(blocks_of(response), show_calls(response), reason)
        response = rebuild_response(response, blocks, calls)
        # The arguments of an output tool are the agent's answer.
        names = {tool.name for tool in parameters.output_tools}
        parts = list(response.parts)
        for index, part in enumerate(parts):
            if isinstance(part, ToolCallPart) and part.tool_name in names:
                args = show_call(part)["args"]
                if (judged := await self.run.output(args)) is not args:
                    parts[index] = replace(part, args=judged)
        return replace(response, parts=parts), rest


class _GatedStream(StreamedResponse):
    """Has only what the gate released. Every way of streaming a run reads from here."""

    def __init__(
        self,
        model: GuardedModel,
        raw: StreamedResponse,
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> None:
        super().__init__(raw.model_request_parameters)
        self._model, self._raw, self._settings, self._parameters = model, raw, settings, parameters
        self._judged: ModelResponse | None = None
        self.events = self._events()

    def _get_event_iterator(self) -> AsyncIterator[ModelResponseStreamEvent]:
        return self.events

    async def _events(self) -> AsyncGenerator[ModelResponseStreamEvent]:
        model, has_pushed = self._model, False
        is_structured = model.is_structured(self._settings, self._parameters)
        async with Reply(model.run, model.model_name) as reply:
            async for raw_event in self._raw:
                if not is_structured and (chunk := _chunk(raw_event)):
                    has_pushed = True
                    for event in self._show(await reply.push(*chunk)):
                        yield event
            if self._raw.cancelled:
                return
            finish = reply.finish_structured if is_structured else reply.finish
            judged, rest = await model.finish(finish, self._raw.get(), self._parameters)
        for event in self._show(rest):
            yield event
        for part in judged.parts:
            if not (has_pushed and isinstance(part, Textual)):
                yield self._parts_manager.handle_part(vendor_part_id=None, part=part)
        self._judged = judged

    def _show(self, pieces: list[Piece]) -> Iterator[ModelResponseStreamEvent]:
        """With no id, text continues the latest part if that is of its kind."""
        parts = self._parts_manager
        for kind, text, index, ends_intact in pieces:
            if kind == "text":
                yield from (
                    parts.handle_text_delta(vendor_part_id=None, content=text) if text else ()
                )
                continue
            if text:
                yield from parts.handle_thinking_delta(vendor_part_id=None, content=text)
            # A front end sends thinking back, and the provider then wants its signature.
            raw = self._raw.get().parts[index] if ends_intact and index is not None else None
            if isinstance(raw, ThinkingPart) and raw.signature:
                yield from parts.handle_thinking_delta(
                    vendor_part_id=None, signature=raw.signature, provider_name=raw.provider_name
                )

    def get(self) -> ModelResponse:
        if self._judged is not None:
            return self._judged
        so_far = super().get()
        raw = self._raw.get()
        # A response that waits for a job must say so, or the job could not be cancelled.
        state = raw.state if raw.state == "suspended" else so_far.state
        return replace(raw, parts=so_far.parts, state=state, provider_details=None)

    async def close_stream(self) -> None:
        await self._raw.cancel()

    def get_stream_cancel_errors(self) -> tuple[type[BaseException], ...]:
        return self._raw.get_stream_cancel_errors()

    @property
    def usage(self) -> RequestUsage:
        return self._raw.usage

    @property
    def model_name(self) -> str:
        return self._raw.model_name

    @property
    def provider_name(self) -> str | None:
        return self._raw.provider_name

    @property
    def provider_url(self) -> str | None:
        return self._raw.provider_url

    @property
    def timestamp(self) -> datetime:
        return self._raw.timestamp
