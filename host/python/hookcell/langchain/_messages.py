"""LangChain's messages as interceptors see them, and back."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)

from .._agent import Message, message, tool_call
from .._agent.blocks import Block

_ROLES = {
    HumanMessage: "user",
    AIMessage: "assistant",
    SystemMessage: "system",
    ToolMessage: "tool",
}
# Blocks that repeat `tool_calls` in a provider's own form.
_CALL_BLOCKS = ("tool_use", "function_call", "custom_tool_call", "tool_call", "invalid_tool_call")
# Members of `additional_kwargs` that repeat the content or the calls.
_COPIES = ("tool_calls", "function_call", "parsed")
# Where several providers put the model's thinking.
THINKING_KEY = "reasoning_content"


def role_of(it: BaseMessage) -> str:
    role = next((role for kind, role in _ROLES.items() if isinstance(it, kind)), None)
    return role or str(getattr(it, "role", it.type))


def calls_of(it: BaseMessage) -> list[dict[str, Any]]:
    """Also the calls whose arguments are no valid JSON, which are shown and stored too."""
    calls: list[Any] = [*it.tool_calls, *it.invalid_tool_calls] if isinstance(it, AIMessage) else []
    return [tool_call(call["id"], call["name"] or "unnamed", call["args"]) for call in calls]


def show(it: BaseMessage) -> Message:
    id = getattr(it, "tool_call_id", None)
    return message(role_of(it), it.content, tool_calls=calls_of(it), tool_call_id=id)


def rebuild(original: BaseMessage | None, judged: Message) -> BaseMessage:
    content, calls = judged.get("content") or "", judged.get("tool_calls", [])
    if original is None or role_of(original) != judged["role"]:
        return convert_to_messages([judged | {"content": content}])[0]
    result = original.model_copy(update={"content": content})
    is_changed = isinstance(result, AIMessage) and calls != calls_of(original)
    return with_calls(result, calls) if is_changed else result


def with_content(given: Any, parsed: BaseMessage, content: Any) -> Any:
    """`given` with new content. It keeps its form, since a graph's own nodes may rely on that."""
    if isinstance(given, dict) and "content" in given:
        return given | {"content": content}
    if isinstance(given, tuple):
        return (given[0], content)
    if isinstance(given, str) and isinstance(content, str):
        return content
    return parsed.model_copy(update={"content": content})


def with_calls(reply: Any, calls: Sequence[Any]) -> Any:
    """Providers write their own form of the calls anew from `tool_calls`, if it is missing."""
    invalid = {call["id"]: call for call in reply.invalid_tool_calls}
    update = {
        "tool_calls": [it | {"type": "tool_call"} for it in calls if it["id"] not in invalid],
        "invalid_tool_calls": [
            invalid[it["id"]] | {"args": json.dumps(it["args"]), "error": None}
            for it in calls
            if it["id"] in invalid
        ],
        "additional_kwargs": _without_copies(reply),
    }
    if isinstance(reply.content, list):
        update["content"] = [block for block in reply.content if not is_call(block)]
    return reply.model_copy(update=update)


def is_call(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _CALL_BLOCKS


def blocks_of(reply: BaseMessage) -> list[Block]:
    """All that a reply says. The first two blocks stand for its `additional_kwargs`."""
    extras = _without_copies(reply)
    blocks: list[Block] = [{"type": "thinking", "thinking": extras.pop(THINKING_KEY, None)}, extras]
    for block in reply.content if isinstance(reply.content, list) else [reply.content]:
        if not is_call(block):
            blocks.append({"type": "text", "text": block} if isinstance(block, str) else block)
    return blocks


def with_blocks(reply: Any, judged: Sequence[Block | None]) -> Any:
    """The reverse of `blocks_of`. Token probabilities go, since they spell out the raw text."""
    thinking, extras, *others = judged
    blocks = [block for block in others if block]
    extras = dict(extras or {})
    if thinking and thinking["thinking"]:
        extras[THINKING_KEY] = thinking["thinking"]
    content: Any = "".join(block.get("text", "") for block in blocks)
    if isinstance(reply.content, list):
        content = [*blocks, *filter(is_call, reply.content)]
    metadata = {key: it for key, it in reply.response_metadata.items() if key != "logprobs"}
    return reply.model_copy(
        update={"content": content, "additional_kwargs": extras, "response_metadata": metadata}
    )


def _without_copies(reply: BaseMessage) -> dict[str, Any]:
    return {key: it for key, it in reply.additional_kwargs.items() if key not in _COPIES}
