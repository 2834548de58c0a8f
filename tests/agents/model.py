"""A model on loopback that makes the tool calls it was given, one a turn, and then answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Object = dict[str, Any]


def anthropic(call: Object | None, number: int, answer: str) -> list[Object]:
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": answer}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "example-model",
        "content": [],
        "usage": usage,
    }
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(call: Object | None, number: int, answer: str) -> list[Object]:
    if not call:
        content = [{"type": "output_text", "text": answer}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(call["input"], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", **call}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", **call}
        item["arguments"] = json.dumps(item.pop("input"))
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        model.requests.append(body)
        dialects = {"/v1/messages": anthropic, "/v1/responses": openai}
        dialect = dialects.get(self.path.partition("?")[0])
        if not dialect:
            self.send_error(404)
            return
        # A request without tools is a side errand, such as naming the conversation.
        call = next(model.calls, None) if json.loads(body).get("tools") else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(call, len(model.requests), model.answer):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, calls: list[Object], answer: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.answer = iter(calls), answer
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()
