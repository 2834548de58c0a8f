"""Serves a stdio server over Streamable HTTP, one request at a time, and prints its URL.

Usage: bridge.py COMMAND...

A reply is an event stream of every line that the server writes, up to its response. $PORT
chooses the port, and $HEADERS is a JSON object of headers without which a request is refused.
"""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        assert server.stdin and server.stdout
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        required = json.loads(os.environ.get("HEADERS", "{}"))
        if any(self.headers[name] != value for name, value in required.items()):
            self.send_error(401)
            return
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for line in server.stdout if "id" in request else []:
            self.wfile.write(b"data: " + line + b"\n")
            if line.startswith(b"{") and "id" in json.loads(line):
                break

    def do_GET(self) -> None:
        self.send_error(405)

    def log_message(self, format: str, *args: object) -> None:
        pass


listener = HTTPServer(("127.0.0.1", int(os.environ.get("PORT", "0"))), Handler)
print(f"http://127.0.0.1:{listener.server_port}/mcp", flush=True)
listener.serve_forever()
