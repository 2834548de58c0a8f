"""OpenAI's Chat Completions and Responses APIs on loopback, answering from a script."""

import contextlib
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from responses_api import as_chat_request, events_for, response_for

# Short enough that every value to mask is split over chunks.
CHUNK = 7


def joined(text):
    """A scenario's text, which may be a list of strings and repeats."""
    if not isinstance(text, list):
        return text
    return "".join(it if isinstance(it, str) else it["repeat"] * it["times"] for it in text)


def pieces(text):
    return [text[at : at + CHUNK] for at in range(0, len(text), CHUNK)]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script([])

    def script(self, replies, reader=None):
        """`reader` is an event that is set once the user has seen streamed text."""
        self.replies, self.requests, self.reader = list(replies), [], reader
        self.reader_was_late = False

    def received(self):
        return json.dumps([request["messages"] for request in self.requests], ensure_ascii=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def message_for(reply, request):
    placeholders = re.findall(r"\[PII:\w+:\w{16}\]", json.dumps(request["messages"]))
    reply = json.loads(json.dumps(reply).replace("$PLACEHOLDER", "".join(placeholders[-1:])))
    text, calls = joined(reply.get("text")), reply.get("calls", [])
    if "structured" in reply:
        # A framework asks for it either as a response format or as the arguments of a tool.
        functions = [tool["function"] for tool in request.get("tools", [])]
        takers = [it for it in functions if "email" in it["parameters"].get("properties", {})]
        if takers:
            calls = [{"name": takers[0]["name"], "args": reply["structured"]}]
        else:
            text = json.dumps(reply["structured"])
    message = {"role": "assistant", "content": text} | reply.get("members", {})
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{uuid.uuid4().hex[:8]}",
                "type": "function",
                "function": {
                    "name": call["name"],
                    "arguments": call.get("raw_args") or json.dumps(call["args"]),
                },
            }
            for call in calls
        ]
    return message


def deltas_of(message):
    yield {"role": "assistant", "content": ""}
    for member, text in message.items():
        if member != "role" and isinstance(text, str):
            yield from ({member: piece} for piece in pieces(text))
    for index, call in enumerate(message.get("tool_calls", [])):
        opening = {"name": call["function"]["name"], "arguments": ""}
        yield {"tool_calls": [call | {"index": index, "function": opening}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def chat_reply(message, request):
    """The whole reply, the events of its stream, and the last of those."""
    head = {"id": f"chatcmpl-{uuid.uuid4().hex[:8]}", "created": 1, "model": request["model"]}
    usage = {"usage": {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}}
    end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    whole = head | {"object": "chat.completion", "choices": [end | {"message": message}]} | usage
    head["object"] = "chat.completion.chunk"
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas_of(message)]
    return whole, events, head | {"choices": [end | {"delta": {}}]} | usage


def responses_reply(message, request):
    whole = response_for(message, request)
    last = {"type": "response.completed", "sequence_number": 0, "response": whole}
    return whole, events_for(whole, pieces), last


def unanswered_calls(messages):
    """The real API refuses a history in which a call has no result."""
    asked = {call["id"] for message in messages for call in message.get("tool_calls") or []}
    return asked ^ {message["tool_call_id"] for message in messages if message["role"] == "tool"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_responses = self.path.endswith("/responses")
        request = as_chat_request(request) if is_responses else request
        self.server.requests.append(request)
        if not request.get("previous_response_id") and unanswered_calls(request["messages"]):
            return self.send_json(400, {"error": {"message": "calls and results do not match"}})
        reply = self.server.replies.pop(0) if self.server.replies else {"error": "no reply left"}
        if "error" in reply:
            return self.send_json(400, {"error": {"message": reply["error"]}})
        message = message_for(reply, request)
        whole, events, last = (responses_reply if is_responses else chat_reply)(message, request)
        if not request.get("stream"):
            return self.send_json(200, whole)
        # A guard hangs up on a reply that it denies.
        with contextlib.suppress(ConnectionError):
            self.begin(200, "text/event-stream")
            for event in events:
                self.send_event(event)
            if reply.get("waits_for_reader") and self.server.reader:
                self.server.reader_was_late = not self.server.reader.wait(60)
            self.send_event(last)
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def send_json(self, status, body):
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def send_event(self, body):
        self.wfile.write(f"data: {json.dumps(body)}\n\n".encode())

    def log_message(self, *_):
        pass
