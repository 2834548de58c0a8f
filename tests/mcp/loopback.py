"""Serves an application on a free port of loopback, and prints the URL of its MCP endpoint."""

import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp


def serve(application: Callable[[str], ASGIApp]) -> None:
    """`application` is given the server's origin."""
    listener = socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    config = uvicorn.Config(application(origin), log_level="error")
    print(f"{origin}/mcp", flush=True)
    uvicorn.Server(config).run([listener])
