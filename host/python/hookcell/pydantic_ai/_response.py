"""A model's response as content blocks and calls, and the way back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic_ai.messages import (
    CompactionPart,
    ModelResponse,
    NativeToolCallPart,
    NativeToolReturnPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
)

from .._agent import rewrite_each, tool_call
from .._agent.blocks import Block
from ._content import rebuild, show

Textual: TypeAlias = TextPart | ThinkingPart


def _block(part: Any) -> Block:
    if isinstance(part, TextPart):
        return {"type": "text", "text": part.content, "citations": show(part.citations)}
    if isinstance(part, ThinkingPart):
        raw = (part.provider_details or {}).get("raw_content")
        return {"type": "thinking", "thinking": part.content, "raw_content": raw}
    if isinstance(part, NativeToolCallPart):
        return {"args": show_call(part)["args"]}
    if isinstance(part, NativeToolReturnPart | CompactionPart):
        return {"content": show(part.content)}
    return {}


def blocks_of(response: ModelResponse) -> list[Block]:
    """One for each part. That of a call or a file is empty."""
    return [_block(part) for part in response.parts]


def show_call(call: ToolCallPart | NativeToolCallPart) -> dict[str, Any]:
    return tool_call(call.tool_call_id, call.tool_name, call.args)


def show_calls(response: ModelResponse) -> list[dict[str, Any]]:
    return [show_call(call) for call in response.tool_calls]


def rebuild_response(
    response: ModelResponse, blocks: Sequence[Block | None], calls: Sequence[Any]
) -> ModelResponse:
    """`response` with the judged blocks and calls."""
    judged = iter(rewrite_each(response.tool_calls, show_calls(response), calls, _rebuild_call))
    parts: list[Any] = [
        next(judged, None) if isinstance(part, ToolCallPart) else _rebuild_part(part, block)
        for part, block in zip(response.parts, blocks, strict=False)
    ]
    added = [TextPart(block["text"]) for block in blocks[len(parts) :] if block]
    parts = [*filter(None, parts), *added, *judged]
    if parts == list(response.parts):
        return response
    # With these ids, a provider that stores responses would go on from the original.
    parts = [
        replace(it, id=None) if isinstance(it, TextPart | ToolCallPart) else it for it in parts
    ]
    details = {k: v for k, v in (response.provider_details or {}).items() if k != "logprobs"}
    return replace(response, parts=parts, provider_details=details, provider_response_id=None)


def _rebuild_part(part: Any, block: Block | None) -> Any:
    if block is None:
        return None
    if block == _block(part):
        return part
    if isinstance(part, Textual):
        # It is bare: its citations, signature and details belong to the old text.
        return type(part)(block[block["type"]])
    if "args" in block:
        return replace(part, args=block["args"])
    return replace(part, content=rebuild(part.content, block["content"]))


def _rebuild_call(original: ToolCallPart | None, call: Any) -> ToolCallPart:
    if original is None:
        return ToolCallPart(call["name"], call["args"], call["id"])
    return replace(original, tool_name=call["name"], args=call["args"], tool_call_id=call["id"])
