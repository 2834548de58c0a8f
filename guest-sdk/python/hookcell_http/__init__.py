"""Call a service from `intercept`. The operator must list its origin in `grant.http`.

This is a package of its own, so that only a plugin that imports it imports `wasi:http`.
"""

import json
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from hookcell_guest import _host

__all__ = ["HttpError", "post_json"]

# The most that WASI takes in one blocking write.
_MAX_WRITE = 4096

_types: Any = None
_streams: Any = None
_handler: Any = None
if sys.platform == "wasi":
    try:
        _types = import_module("wit_world.imports.http_types")
        _streams = import_module("wit_world.imports.streams")
        _handler = import_module("wit_world.imports.outgoing_handler")
    except ImportError:
        raise ImportError("add `import hookcell_http` to plugin.py, for the build to see") from None


class HttpError(OSError):
    """There is no reply, or its `status` is not 2xx. With no reply, `status` is None."""

    def __init__(self, message: str, status: int | None = None, body: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        self.body = body


def post_json(url: str, body: object, headers: Mapping[str, str] | None = None) -> Any:
    """Post `body` as JSON, and return the decoded reply.

    Raises `HttpError`, or `ValueError` if the request is not valid or the reply is no JSON.
    """
    _host.require()
    content = json.dumps(body, allow_nan=False, ensure_ascii=False).encode(errors="replace")
    fields = dict.fromkeys(("content-type", "accept"), "application/json")
    fields |= {name.lower(): value for name, value in (headers or {}).items()}
    status, reply = (_exchange if _handler else _scripted)(url, fields, content)
    if status // 100 != 2:
        raise HttpError(f"the service answered {status}", status, reply)
    return json.loads(reply)


def _scripted(url: str, headers: Mapping[str, str], content: bytes) -> tuple[int, bytes]:
    """Ask the test context, since there is no `wasi:http` outside a component."""
    answer: tuple[int, bytes] | None = _host.service.post(url, headers, content)
    if answer is None:
        raise HttpError("the request got no reply: DestinationUnavailable")
    return answer


def _exchange(url: str, headers: Mapping[str, str], content: bytes) -> tuple[int, bytes]:
    request = _request(url, headers)
    try:
        return _send(request, content)
    except _host.results.Err as error:
        cause = type(error.value).__name__.rpartition("_")[2]
        raise HttpError(f"the request got no reply: {cause}") from None


def _request(url: str, headers: Mapping[str, str]) -> Any:
    parts = urlsplit(url)
    try:
        fields = _types.Fields()
        for name, value in headers.items():
            fields.append(name, value.encode())
        request = _types.OutgoingRequest(fields)
        request.set_method(_types.Method_Post())
        request.set_scheme(_types.Scheme_Other(parts.scheme))
        request.set_authority(parts.netloc)
        request.set_path_with_query((parts.path or "/") + (parts.query and f"?{parts.query}"))
    except _host.results.Err:
        raise ValueError("the request's URL or a header is not valid") from None
    return request


def _send(request: Any, content: bytes) -> tuple[int, bytes]:
    outgoing = request.body()
    with _handler.handle(request, None) as pending:
        try:
            with outgoing.write() as stream:
                for start in range(0, len(content), _MAX_WRITE):
                    stream.blocking_write_and_flush(content[start : start + _MAX_WRITE])
        except _host.results.Err:
            pass  # The host has refused the request, and `pending` has the cause.
        _types.OutgoingBody.finish(outgoing, None)
        with pending.subscribe() as ready:
            ready.block()
        outcome = pending.get().value
    if isinstance(outcome, _host.results.Err):
        raise outcome
    with outcome.value as response, response.consume() as incoming, incoming.stream() as stream:
        return response.status(), _read(stream)


def _read(stream: Any) -> bytes:
    parts = []
    try:
        while True:
            parts.append(stream.blocking_read(1 << 20))
    except _host.results.Err as error:
        if not isinstance(error.value, _streams.StreamError_Closed):
            raise
    return b"".join(parts)
