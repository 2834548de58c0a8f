"""A model on loopback that makes the tool calls it was given, one a turn, and then answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import gemini_cli
from replies import ROUTES, Object, Reply


class Handler(BaseHTTPRequestHandler):
    server: "Model"

    def do_POST(self) -> None:
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        model.requests.append(body)
        path, _, query = self.path.partition("?")
        route = (
            (gemini_cli.whole, gemini_cli.stream) if path == gemini_cli.ROUTE else ROUTES.get(path)
        )
        if not route:
            self.send_error(404)
            return
        (whole, stream), request = route, json.loads(body)
        # A request without tools is a side errand, such as naming the conversation.
        call = next(model.calls, None) if request.get("tools") else None
        reply = Reply(len(model.requests), call, model.answer)
        if request.get("stream") or query == "alt=sse":
            kind, parts = "text/event-stream", list(stream(reply))
        else:
            kind, parts = "application/json", [json.dumps(whole(reply)).encode()]
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.writelines(parts)

    def log_message(self, *_: Any) -> None:
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, calls: list[Object], answer: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.start_over(calls, answer)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def start_over(self, calls: list[Object], answer: str) -> None:
        self.calls, self.answer = iter(calls), answer
        self.requests: list[str] = []
