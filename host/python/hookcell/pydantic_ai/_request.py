"""Judges all that a model is about to get: the instructions, and each part of the history."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from pydantic_ai.messages import (
    InstructionBaselinePart,
    InstructionDeltaPart,
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from .._agent import Message, Run, message, rewrite_each
from .._agent.reply import judged_blocks, show_blocks
from .._agent.values import as_text
from ._content import rebuild, rebuild_prompt, show, show_prompt
from ._response import blocks_of, rebuild_response, show_calls

_SYSTEM = (InstructionPart, InstructionDeltaPart, SystemPromptPart)


class _Entry(NamedTuple):
    """What interceptors see as one message."""

    item: Any
    """An instruction, a whole response, or one part of a request."""
    request: ModelRequest | None = None
    """The request that the part is from."""


async def judge_request(
    run: Run, context: ModelRequestContext, history: list[ModelMessage]
) -> None:
    """Leaves in `context` what the model may get."""
    parameters = context.model_request_parameters
    instructions = parameters.instruction_parts or []
    entries = [*map(_Entry, instructions), *_entries(context.messages)]
    shown = [_show(entry.item) for entry in entries]
    judged = await run.request(context.model.model_name, shown)
    if judged is shown:
        return
    entries = rewrite_each(entries, shown, judged, _rebuild)
    kept = [entry.item for entry in entries if isinstance(entry.item, InstructionPart)]
    context.model_request_parameters = replace(parameters, instruction_parts=kept)
    rest = [entry for entry in entries if not isinstance(entry.item, InstructionPart)]
    context.messages = _messages(rest, context.messages)
    # Each request keeps a copy of its instructions, which the history stores.
    given, allowed = InstructionPart.join(instructions), InstructionPart.join(kept)
    for request in [*history, *context.messages]:
        if isinstance(request, ModelRequest) and given and request.instructions == given:
            request.instructions = allowed


def _entries(messages: list[ModelMessage]) -> Iterator[_Entry]:
    for one in messages:
        if isinstance(one, ModelResponse):
            yield _Entry(one)
        else:
            yield from (_Entry(part, one) for part in one.parts if _has_content(part))


def _has_content(part: Any) -> bool:
    """Other parts are the framework's own notes, such as which tools were added."""
    if isinstance(part, InstructionBaselinePart):
        return any(isinstance(one, InstructionPart) for one in part.instructions)
    return isinstance(part, ToolReturnPart) or getattr(part, "content", None) is not None


def _show(item: Any) -> Message:
    if isinstance(item, ModelResponse):
        return message("assistant", show_blocks(blocks_of(item)), tool_calls=show_calls(item))
    if isinstance(item, InstructionBaselinePart):
        return message("system", show_prompt([_instruction(one) for one in item.instructions]))
    if isinstance(item, ToolReturnPart):
        return message("tool", show(item.content), tool_call_id=item.tool_call_id)
    return message("system" if isinstance(item, _SYSTEM) else "user", show_prompt(item.content))


def _instruction(one: Any) -> str:
    return one.content if isinstance(one, InstructionPart) else ""


def _rebuild(entry: _Entry | None, seen: Message) -> _Entry:
    item, request = entry or _Entry(_blank(seen))
    content = seen.get("content")
    if isinstance(item, ModelResponse):
        blocks = judged_blocks(blocks_of(item), content)
        item = rebuild_response(item, blocks, seen.get("tool_calls", []))
    elif isinstance(item, InstructionBaselinePart):
        texts = rebuild_prompt([_instruction(one) for one in item.instructions], content)
        pairs = zip(item.instructions, texts, strict=True)
        new = [replace(one, content=text) if _instruction(one) else one for one, text in pairs]
        item = replace(item, instructions=new)
    elif isinstance(item, _SYSTEM):
        item = replace(item, content=as_text(content))
    elif isinstance(item, UserPromptPart):
        item = replace(item, content=rebuild_prompt(item.content, content))
    else:
        item = replace(item, content=rebuild(item.content, content))
    return _Entry(item, request)


def _blank(seen: Message) -> Any:
    """For a message that an interceptor added."""
    if seen["role"] == "assistant":
        return ModelResponse([])
    if seen["role"] == "tool":
        return ToolReturnPart("tool", "", seen.get("tool_call_id", ""))
    return InstructionPart("") if seen["role"] == "system" else UserPromptPart("")


def _messages(entries: list[_Entry], originals: list[ModelMessage]) -> list[ModelMessage]:
    """Puts the parts back into requests, with the notes that interceptors were not shown."""
    notes, unplaced = _notes(originals)
    messages: list[ModelMessage] = []
    for _, group in groupby(entries, key=lambda entry: id(entry.request or entry.item)):
        first, *rest = group
        if isinstance(first.item, ModelResponse):
            messages.append(first.item)
        else:
            parts = [first.item, *(entry.item for entry in rest), *notes.pop(id(first.request), [])]
            messages.append(replace(first.request or ModelRequest([]), parts=parts))
    last = originals[-1]
    if isinstance(last, ModelRequest) and not any(map(_has_content, last.parts)):
        messages.append(replace(last, parts=unplaced))
    return messages


def _notes(messages: list[ModelMessage]) -> tuple[dict[int, list[Any]], list[Any]]:
    """The notes of each request, by its `id`, and those after the last request with content.

    The notes of a request that has nothing else go with the next one.
    """
    notes, pending = {}, []
    for one in messages:
        if isinstance(one, ModelRequest):
            pending += [part for part in one.parts if not _has_content(part)]
            if any(map(_has_content, one.parts)):
                notes[id(one)], pending = pending, []
    return notes, pending
