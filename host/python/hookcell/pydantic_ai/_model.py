"""Judges a model's response before any other part of Pydantic AI has it."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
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
    TextPart,
    TextPartDelta,
    ThinkingPartDelta,
    ToolCallPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from .._agent import Run
from .._agent.parts import PartGate, judge_parts
from ._response import Textual, as_part, rebuild_response, show_call, show_calls, text_parts

_FINISH_REASONS = {"tool_call": "tool_calls"}


def _finish_reason(response: ModelResponse) -> str | None:
    return response.finish_reason and _FINISH_REASONS.get(
        response.finish_reason, response.finish_reason
    )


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
        texts, calls = await judge_parts(
            self.run,
            self.model_name,
            list(text_parts(response).values()),
            show_calls(response),
            _finish_reason(response),
            is_structured=self.is_structured(settings, parameters),
        )
        return await self.judge_answers(rebuild_response(response, texts, calls), parameters)

    def is_structured(
        self, settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> bool:
        """Whether the model's text is the JSON of a structured answer."""
        if parameters.output_mode == "auto":
            _, parameters = self.prepare_request(settings, parameters)
        return parameters.output_mode in ("native", "prompted")

    async def judge_answers(
        self, response: ModelResponse, parameters: ModelRequestParameters
    ) -> ModelResponse:
        """The arguments of an output tool are the agent's answer, so they are judged as output."""
        names = {tool.name for tool in parameters.output_tools}
        parts = list(response.parts)
        for index, part in enumerate(parts):
            if isinstance(part, ToolCallPart) and part.tool_name in names:
                args = show_call(part)["args"]
                if (judged := await self.run.output(args)) is not args:
                    parts[index] = replace(part, args=judged)
        return replace(response, parts=parts)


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
        self._kinds: dict[int, type[Textual]] = {}
        self._latest: int | None = None
        self.events = self._whole() if model.is_structured(settings, parameters) else self._gated()

    def _get_event_iterator(self) -> AsyncIterator[ModelResponseStreamEvent]:
        return self.events

    async def _whole(self) -> AsyncGenerator[ModelResponseStreamEvent]:
        async for _ in self._raw:
            pass
        judged = await self._model.judge(self._raw.get(), self._settings, self._parameters)
        for event in self._start_each(judged.parts):
            yield event
        self._judged = judged

    async def _gated(self) -> AsyncGenerator[ModelResponseStreamEvent]:
        async with PartGate(self._model.run, self._model.model_name) as gate:
            async for raw_event in self._raw:
                for event in self._show(await self._push(gate, raw_event)):
                    yield event
            if self._raw.cancelled:
                return
            response = self._raw.get()
            released = []
            for index, part in text_parts(response).items():
                self._kinds[index] = type(response.parts[index])  # type: ignore[assignment]
                released += await gate.push_rest(index, part)
            last, calls = await gate.finish(show_calls(response), _finish_reason(response))
        judged = rebuild_response(response, [*map(gate.text, text_parts(response))], calls)
        judged = await self._model.judge_answers(judged, self._parameters)
        for event in self._show(released + last):
            yield event
        self._complete_latest()
        for event in self._start_each(it for it in judged.parts if not isinstance(it, Textual)):
            yield event
        self._judged = judged

    async def _push(self, gate: PartGate, event: ModelResponseStreamEvent) -> list[tuple[int, str]]:
        if isinstance(event, PartStartEvent) and isinstance(event.part, Textual):
            self._kinds[event.index] = type(event.part)
            return await gate.push_rest(event.index, as_part(event.part))
        if isinstance(event, PartDeltaEvent):
            if isinstance(event.delta, TextPartDelta):
                return await gate.push(event.index, "text", event.delta.content_delta)
            if isinstance(event.delta, ThinkingPartDelta):
                return await gate.push(event.index, "thinking", event.delta.content_delta or "")
        return []

    def _show(self, released: list[tuple[int, str]]) -> Iterator[ModelResponseStreamEvent]:
        parts = self._parts_manager
        for index, text in released:
            if index != self._latest:
                self._complete_latest()
                self._latest = index
            if self._kinds[index] is TextPart:
                yield from parts.handle_text_delta(vendor_part_id=index, content=text)
            else:
                yield from parts.handle_thinking_delta(vendor_part_id=index, content=text)

    def _complete_latest(self) -> None:
        """Gives a part that passed unchanged its signature and citations, for its end event."""
        shown = self._parts_manager.get_part_by_vendor_id(self._latest)
        if isinstance(shown, Textual) and self._latest is not None:
            raw = self._raw.get().parts[self._latest]
            if isinstance(raw, Textual) and raw.content == shown.content:
                self._parts_manager.handle_part(vendor_part_id=self._latest, part=raw)

    def _start_each(self, parts: Iterable[Any]) -> Iterator[ModelResponseStreamEvent]:
        for part in parts:
            yield self._parts_manager.handle_part(vendor_part_id=None, part=part)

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
