import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from conftest import ROGUE

import hookcell


def test_a_plugin_calls_its_granted_origin_over_one_connection(tmp_path, monkeypatch):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            seen.append((self.client_address, self.headers["x-key"]))
            self.send_response(204)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    port = server.server_port
    monkeypatch.setenv("SERVICE_KEY", "made-up")
    (tmp_path / "hookcell.toml").write_text(f"""
        [[interceptor]]
        source = '{ROGUE.with_name("caller.wasm")}'
        grant.http = [{{ origin = 'http://127.0.0.1:{port}', headers.x-key.env = 'SERVICE_KEY' }}]
    """)
    session = hookcell.Host.from_config(tmp_path / "hookcell.toml").session("s")
    try:
        for host, proceeds in [("127.0.0.1", True), ("127.0.0.1", True), ("localhost", False)]:
            step = hookcell.Step.pre_tool_call("1", "send", {"url": f"http://{host}:{port}/"})
            assert session.judge(step).proceeds is proceeds
    finally:
        server.shutdown()
    assert seen == [(seen[0][0], "made-up")] * 2
