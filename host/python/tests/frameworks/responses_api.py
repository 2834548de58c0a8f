"""Translates between OpenAI's Responses API and the chat messages of the scripted model."""

import uuid


def as_chat_request(request):
    given = request["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    messages = [{"role": "system", "content": request.get("instructions")}]
    for item in items:
        if item.get("type") == "function_call":
            messages.append({"role": "assistant", "tool_calls": [item | {"id": item["call_id"]}]})
        elif item.get("type") == "function_call_output":
            messages.append(item | {"role": "tool", "tool_call_id": item["call_id"]})
        else:
            messages.append({"role": "assistant"} | item)
    tools = [{"function": tool} for tool in request.get("tools", [])]
    return request | {"messages": messages, "tools": tools}


def response_for(message, request):
    def item(prefix, **members):
        return {"id": f"{prefix}_{uuid.uuid4().hex[:8]}", "status": "completed", **members}

    output = [
        item("fc", type="function_call", call_id=call["id"], **call["function"])
        for call in message.get("tool_calls", [])
    ]
    if message["content"]:
        part = {"type": "output_text", "text": message["content"], "annotations": []}
        output.insert(0, item("msg", type="message", role="assistant", content=[part]))
    usage = {"input_tokens": 3, "output_tokens": 2, "total_tokens": 5}
    return item(
        "resp",
        object="response",
        created_at=1,
        model=request["model"],
        output=output,
        usage=usage,
        text=request.get("text"),
    )


def events_for(response, pieces):
    """All the events of a stream but its last. `pieces` cuts a text into chunks."""

    def event(name, **members):
        return {"type": f"response.{name}", "sequence_number": 0, **members}

    yield event("created", response=response | {"status": "in_progress", "output": []})
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            part, at["content_index"] = item["content"][0], 0
            yield event("output_item.added", output_index=index, item=item | {"content": []})
            yield event("content_part.added", **at, part=part | {"text": ""})
            for piece in pieces(part["text"]):
                yield event("output_text.delta", **at, delta=piece, logprobs=[])
            yield event("output_text.done", **at, text=part["text"], logprobs=[])
            yield event("content_part.done", **at, part=part)
        else:
            yield event("output_item.added", output_index=index, item=item | {"arguments": ""})
            for piece in pieces(item["arguments"]):
                yield event("function_call_arguments.delta", **at, delta=piece)
        yield event("output_item.done", output_index=index, item=item)
