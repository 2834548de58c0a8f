"""Judges all that a model is about to get: the instructions, and each part of the history."""

from collections.abc import Iterator
from dataclasses import replace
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
from .._agent.parts import as_content, texts_of
from .._agent.values import as_text
from ._content import rebuild, rebuild_prompt, show, show_prompt
from ._response import rebuild_response, show_calls, text_parts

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
        content = as_content(list(text_parts(item).values()))
        return message("assistant", content, tool_calls=show_calls(item))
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
        texts = texts_of(content, list(text_parts(item).values()))
        item = rebuild_response(item, texts, seen.get("tool_calls", []))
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
    notes = {
        id(one): [part for part in one.parts if not _has_content(part)]
        for one in originals
        if isinstance(one, ModelRequest)
    }
    messages: list[Any] = []
    previous = None
    for item, request in entries:
        if isinstance(item, ModelResponse):
            messages.append(item)
        elif request is not None and request is previous:
            messages[-1].parts.append(item)
        else:
            messages.append(replace(request or ModelRequest([]), parts=[item]))
        previous = request
        if request is not None:
            messages[-1].parts += notes.pop(id(request), [])
    # With nothing new to say, a run ends its history with a request that has no parts.
    if isinstance(last := originals[-1], ModelRequest) and id(last) in notes:
        messages.append(replace(last, parts=notes[id(last)]))
    return messages
