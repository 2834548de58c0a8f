"""A model's response as texts and calls, and the way back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart

from .._agent import rewrite_each, tool_call
from .._agent.parts import Part

Textual: TypeAlias = TextPart | ThinkingPart


def as_part(part: Textual) -> Part:
    return Part("text" if isinstance(part, TextPart) else "thinking", part.content)


def text_parts(response: ModelResponse) -> dict[int, Part]:
    """The parts that have text, by their index."""
    parts = enumerate(response.parts)
    return {at: as_part(part) for at, part in parts if isinstance(part, Textual) and part.content}


def show_call(call: ToolCallPart) -> dict[str, Any]:
    return tool_call(call.tool_call_id, call.tool_name, call.args)


def show_calls(response: ModelResponse) -> list[dict[str, Any]]:
    return [show_call(call) for call in response.tool_calls]


def with_text(part: Any, text: str) -> Any:
    """A rewritten part is bare: its citations, signature and details belong to the old text."""
    return part if part.content == text else type(part)(text)


def rebuild_response(response: ModelResponse, texts: Sequence[str], calls: Sequence[Any]) -> Any:
    """`response` with a text for each of its `text_parts`, and with the judged calls."""
    by_index = dict(zip(text_parts(response), texts, strict=False))
    judged = iter(rewrite_each(response.tool_calls, show_calls(response), calls, _rebuild_call))
    parts: list[Any] = []
    for index, part in enumerate(response.parts):
        if isinstance(part, ToolCallPart):
            parts.append(next(judged, None))
        elif index in by_index:
            parts.append(with_text(part, by_index[index]) if by_index[index] else None)
        else:
            parts.append(part)
    parts = [*filter(None, parts), *map(TextPart, texts[len(by_index) :]), *judged]
    if parts == list(response.parts):
        return response
    details = {k: v for k, v in (response.provider_details or {}).items() if k != "logprobs"}
    # Given the id, a provider that stores responses would go on from the original.
    return replace(response, parts=parts, provider_details=details, provider_response_id=None)


def _rebuild_call(original: ToolCallPart | None, call: Any) -> ToolCallPart:
    if original is None:
        return ToolCallPart(call["name"], call["args"], call["id"])
    return replace(original, tool_name=call["name"], args=call["args"], tool_call_id=call["id"])
