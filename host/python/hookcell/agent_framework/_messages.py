"""The framework's messages as interceptors see them, and back."""

import copy
from collections.abc import Sequence
from typing import Any

from agent_framework import Content, Message

from .._agent import Message as ShownMessage
from .._agent import message, rewrite_each, tool_call
from .._agent.values import as_text

# Contents that steer the framework, and that no model reads.
_CONTROL = ("function_approval_request", "function_approval_response", "usage")
_LOST = "The run was stopped, and this call's result was not kept. It may have run."


def is_call(content: Content) -> bool:
    return content.type == "function_call"


def is_content(content: Content) -> bool:
    return content.type not in _CONTROL and not is_call(content)


def block_of(content: Content) -> dict[str, Any]:
    # A result's `result` repeats the text of its `items`.
    repeats = {"result"} if content.items else set()
    return content.to_dict(exclude={"additional_properties", "merge_mode", *repeats})


def from_block(original: Content | None, block: Any) -> Content:
    if not isinstance(block, dict) or "type" not in block:
        return Content.from_text(as_text(block))
    content = Content.from_dict(block)
    if content.type == "function_result" and content.items:
        content.result = "\n".join(item.text for item in content.items if item.text)
    if original is not None:
        content.additional_properties = dict(original.additional_properties)
    return content


def show_contents(contents: Sequence[Content]) -> Any:
    """A string if that is all there is, else a list of blocks."""
    if len(contents) == 1 and contents[0].type == "text" and not contents[0].annotations:
        return contents[0].text or ""
    return [block_of(content) for content in contents]


def rebuild_contents(originals: Sequence[Content], judged: Any) -> list[Content]:
    if not isinstance(judged, list):
        return [Content.from_text(as_text(judged))] if judged is not None else []
    return rewrite_each(originals, [block_of(it) for it in originals], judged, from_block)


def content_of(it: Message) -> Any:
    return show_contents([content for content in it.contents if is_content(content)]) or None


def calls_of(contents: Sequence[Content]) -> list[dict[str, Any]]:
    return [tool_call(it.call_id, it.name or "", it.arguments) for it in contents if is_call(it)]


def rebuild_calls(contents: Sequence[Content], judged: Sequence[Any]) -> list[Content]:
    def rebuild(original: Content | None, call: Any) -> Content:
        new = copy.copy(original) if original else Content("function_call")
        new.call_id, new.name, new.arguments = call["id"], call["name"], as_text(call["args"])
        new.raw_representation = None
        return new

    return rewrite_each(list(filter(is_call, contents)), calls_of(contents), judged, rebuild)


def with_contents(original: Message, contents: list[Content]) -> Message:
    new = copy.copy(original)
    new.contents, new.raw_representation = contents, None
    return new


def with_content(original: Message, judged: Any) -> Message:
    """The reverse of `content_of`."""
    contents = rebuild_contents(list(filter(is_content, original.contents)), judged)
    return with_contents(
        original, contents + [it for it in original.contents if not is_content(it)]
    )


def split_results(messages: Sequence[Message]) -> list[Message]:
    """Gives each tool result a message of its own, which is how guards expect to find it."""
    return [
        part
        for it in messages
        for part in (
            [with_contents(it, [content]) for content in it.contents]
            if it.role == "tool" and len(it.contents) > 1
            else [it]
        )
    ]


def close_calls(messages: Sequence[Message]) -> Sequence[Message]:
    """Gives a result to each call of an earlier turn that has none, as providers require.

    History that is stored at each step is left with such a call when a deny ends the run.
    """
    contents = [content for it in messages for content in it.contents]
    answered = {it.call_id for it in contents if not is_call(it)}
    closed: list[Message] = []
    unanswered: list[str] = []
    for it in messages:
        if it.role == "user" and unanswered:
            results = [Content.from_function_result(id, result=_LOST) for id in unanswered]
            closed.append(Message("tool", results))
            unanswered = []
        ids = [content.call_id for content in it.contents if is_call(content)]
        unanswered += [id for id in ids if id and id not in answered]
        closed.append(it)
    return messages if len(closed) == len(messages) else closed


def _result(it: Message) -> Content | None:
    is_result = len(it.contents) == 1 and it.contents[0].type == "function_result"
    return it.contents[0] if is_result else None


def show(it: Message) -> ShownMessage:
    if result := _result(it):
        value = show_contents(result.items) if result.items else result.result
        return message(it.role, value, tool_call_id=result.call_id)
    return message(it.role, content_of(it), tool_calls=calls_of(it.contents))


def rebuild(original: Message | None, judged: ShownMessage) -> Message:
    original = original or Message(judged["role"], [])
    if id := judged.get("tool_call_id"):
        old = _result(original)
        items = rebuild_contents(old.items or [] if old else [], judged["content"])
        new = with_contents(original, [Content.from_function_result(id, result=items)])
    else:
        new = with_content(original, judged["content"])
        calls = rebuild_calls(original.contents, judged.get("tool_calls", []))
        new.contents = [it for it in new.contents if not is_call(it)] + calls
    new.role = judged["role"]
    return new
