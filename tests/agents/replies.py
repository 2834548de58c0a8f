"""A model's reply in each API, whole and as a stream."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Object = dict[str, Any]

MODEL = "example-model"
# Short enough to split every secret and command over several events.
FRAGMENT = 7


@dataclass
class Reply:
    """A call of a tool, with its `name` and `input`, or else an answer."""

    number: int
    call: Object | None
    answer: str


def fragments(text: str) -> list[str]:
    return [text[at : at + FRAGMENT] for at in range(0, len(text), FRAGMENT)]


def frame(event: Object) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def message(reply: Reply) -> Object:
    if reply.call:
        block = {"type": "tool_use", "id": f"toolu_{reply.number}", **reply.call}
    else:
        block = {"type": "text", "text": reply.answer}
    return {
        "id": f"msg_{reply.number}",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": [block],
        "stop_reason": "tool_use" if reply.call else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def message_stream(reply: Reply) -> Iterator[bytes]:
    whole = message(reply)
    block = whole["content"][0]
    if reply.call:
        empty, parts = {**block, "input": {}}, fragments(json.dumps(block["input"]))
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
    else:
        empty = {**block, "text": ""}
        deltas = [{"type": "text_delta", "text": part} for part in fragments(reply.answer)]
    stop = {"stop_reason": whole["stop_reason"]}
    events: list[Object] = [
        {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": whole["usage"]},
        {"type": "message_stop"},
    ]
    return map(frame, events)


def completion(reply: Reply) -> Object:
    said: Object = {"role": "assistant", "content": reply.answer}
    if reply.call:
        function = {"name": reply.call["name"], "arguments": json.dumps(reply.call["input"])}
        call = {"id": f"call_{reply.number}", "type": "function", "function": function}
        said.update(content=None, tool_calls=[call])
    reason = "tool_calls" if reply.call else "stop"
    return {
        "id": f"chatcmpl-{reply.number}",
        "object": "chat.completion",
        "created": 1,
        "model": MODEL,
        "choices": [{"index": 0, "message": said, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def completion_stream(reply: Reply) -> Iterator[bytes]:
    whole = completion(reply)
    choice = whole["choices"][0]

    def chunk(delta: Object, reason: str | None = None) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return frame(
            {**whole, "object": "chat.completion.chunk", "choices": choices, "usage": None}
        )

    yield chunk({"role": "assistant"})
    for call in choice["message"].get("tool_calls", []):
        function = call["function"]
        yield chunk(
            {"tool_calls": [{"index": 0, **call, "function": function | {"arguments": ""}}]}
        )
        for part in fragments(function["arguments"]):
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": part}}]})
    for part in fragments(choice["message"]["content"] or ""):
        yield chunk({"content": part})
    yield chunk({}, choice["finish_reason"])
    yield b"data: [DONE]\n\n"


def response(reply: Reply) -> Object:
    item: Object = {"id": f"item_{reply.number}", "status": "completed"}
    if not reply.call:
        content = [{"type": "output_text", "text": reply.answer, "annotations": []}]
        item.update(type="message", role="assistant", content=content)
    elif isinstance(reply.call["input"], str):
        item.update(reply.call, type="custom_tool_call", call_id=f"call_{reply.number}")
    else:
        item.update(reply.call, type="function_call", call_id=f"call_{reply.number}")
        item["arguments"] = json.dumps(item.pop("input"))
    return {
        "id": f"resp_{reply.number}",
        "object": "response",
        "created_at": 1,
        "model": MODEL,
        "status": "completed",
        "output": [item],
    }


def item_events(item: Object) -> Iterator[tuple[str, Object]]:
    """The events that build up one item, each with its own members."""
    kinds = {
        "function_call": ("function_call_arguments", "arguments"),
        "custom_tool_call": ("custom_tool_call_input", "input"),
    }
    place: Object = {"item_id": item["id"]}
    if item["type"] in kinds:
        name, key = kinds[item["type"]]
        yield "output_item.added", {"item": {**item, "status": "in_progress", key: ""}}
        for delta in fragments(item[key]):
            yield f"{name}.delta", {**place, "delta": delta}
        yield f"{name}.done", {**place, key: item[key]}
    else:
        part, place["content_index"] = item["content"][0], 0
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        yield "content_part.added", {**place, "part": {**part, "text": ""}}
        for delta in fragments(part["text"]):
            yield "output_text.delta", {**place, "delta": delta, "logprobs": []}
        yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**place, "part": part}
    yield "output_item.done", {"item": item}


def response_stream(reply: Reply) -> Iterator[bytes]:
    whole = response(reply)
    events: list[tuple[str, Object]] = [
        ("created", {"response": {**whole, "status": "in_progress", "output": []}}),
        *((name, {"output_index": 0, **own}) for name, own in item_events(whole["output"][0])),
        ("completed", {"response": whole}),
    ]
    for number, (name, own) in enumerate(events):
        yield frame({"type": f"response.{name}", "sequence_number": number, **own})


# Each route's whole reply, and its stream.
ROUTES: dict[str, tuple[Callable[[Reply], Object], Callable[[Reply], Iterator[bytes]]]] = {
    "/v1/chat/completions": (completion, completion_stream),
    "/v1/messages": (message, message_stream),
    "/v1/responses": (response, response_stream),
}
