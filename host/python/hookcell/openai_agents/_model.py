"""Judges what a model gets, and its response before any other part of the SDK has it."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from agents import Model, ModelResponse, ModelTracing, custom_span

from .._agent import Reply, Run
from ._items import as_item, judge_request
from ._response import Output
from ._stream import GatedStream

# The arguments of a request, in their order.
_REQUEST = (
    "system_instructions",
    "input",
    "model_settings",
    "tools",
    "output_schema",
    "handoffs",
    "tracing",
)


class GuardedModel:
    """Stands in for a `Model`. Whatever else the SDK asks of it goes to the real one."""

    def __init__(self, model: Model, run: Run) -> None:
        self._model, self._run = model, run
        self._name = str(getattr(model, "model", type(model).__name__))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        request, tracing = await self._request(args, kwargs)
        response = await self._model.get_response(**request)
        reply, output = Reply(self._run, self._name), Output(response.output)
        finish = reply.finish_structured if _is_structured(request) else reply.finish
        blocks, calls, _ = await finish(output.blocks, output.calls, None)
        items = output.rebuild(blocks, calls)
        _trace(tracing, request, items)
        return replace(response, output=items)

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        request, tracing = await self._request(args, kwargs)
        # By position, as the SDK passes them: a model may have other names for them.
        positional = [request[name] for name in _REQUEST]
        options = {name: value for name, value in request.items() if name not in _REQUEST}
        raw: Any = self._model.stream_response(*positional, **options)
        stream = GatedStream(Reply(self._run, self._name), _is_structured(request))
        events = stream.events(raw)
        async with aclosing(raw), aclosing(events):
            async for event in events:
                if event.type == "response.completed":
                    _trace(tracing, request, event.response.output)
                yield event

    async def _request(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[dict[str, Any], ModelTracing]:
        request = dict(zip(_REQUEST, args, strict=False)) | kwargs
        request["system_instructions"], request["input"] = await judge_request(
            self._run, self._name, request["system_instructions"], request["input"]
        )
        tracing = request["tracing"]
        if tracing.include_data():  # The model's own span would hold the response unjudged.
            request["tracing"] = ModelTracing.ENABLED_WITHOUT_DATA
        return request, tracing


def _is_structured(request: dict[str, Any]) -> bool:
    return request["output_schema"] is not None and not request["output_schema"].is_plain_text()


def _trace(tracing: ModelTracing, request: dict[str, Any], output: list[Any]) -> None:
    """Gives the trace what passed, in place of what the model's span would have had."""
    if tracing.include_data():
        data = {"instructions": request["system_instructions"], "input": request["input"]}
        with custom_span("hookcell.model", data | {"output": [*map(as_item, output)]}):
            pass
