"""The replies that a test scripts for `hookcell_http`. Nothing is ever sent."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from . import _json
from ._errors import TrapError

__tracebackhide__ = True

# The defaults of `http_requests` and `http_mb`.
_MAX_REQUESTS = 16
_MAX_BYTES = 8 << 20
_PORTS = {"http": 80, "https": 443}
_REPLY_KEYS = ("reply", "reply_text", "status", "down")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True)
class Request:
    """What the interceptor posted."""

    url: str
    headers: dict[str, str]
    body: Any


def origin_of(url: str) -> str | None:
    """Spell a URL's origin in one way, if it has one that a grant can list."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname or "@" in parts.netloc:
            return None
        return f"{parts.scheme}://{parts.hostname}:{parts.port or _PORTS[parts.scheme]}"
    except ValueError:
        return None


class Script:
    """One step's replies, each of which answers one request, in order."""

    def __init__(
        self, replies: Sequence[Mapping[str, Any]], origins: Collection[str] | None
    ) -> None:
        for key in (key for reply in replies for key in reply if key not in _REPLY_KEYS):
            raise ValueError(f"unknown `{key}` in a reply: the keys are {', '.join(_REPLY_KEYS)}")
        self.requests: list[Request] = []
        self.had_outage = False
        self._replies = replies
        self._granted = None if origins is None else set(map(origin_of, origins))
        self._sent = self._received = 0

    def answer(self, url: str, headers: dict[str, str], body: bytes) -> tuple[int, bytes] | None:
        """Give the next reply's status and body, or `None` if the service is down."""
        if not all(
            _HEADER_NAME.fullmatch(k) and not _CONTROL.search(v) for k, v in headers.items()
        ):
            raise ValueError("the request's URL or a header is not valid")
        origin = origin_of(url)
        if origin is None or (self._granted is not None and origin not in self._granted):
            raise TrapError(f"it called an origin that `grant.http` does not list: {url}")
        if len(self.requests) == _MAX_REQUESTS:
            raise TrapError(f"it went over its limit of {_MAX_REQUESTS} requests (http_requests)")
        self._sent += len(url) + len(body) + sum(len(k + v) for k, v in headers.items())
        if self._sent > _MAX_BYTES:
            raise TrapError("it went over its limit on bytes sent (http_mb)")
        if len(self.requests) == len(self._replies):
            raise RuntimeError(f"the request to {url} has no reply: add one to `http` in `run`")
        reply = self._replies[len(self.requests)]
        self.requests.append(Request(url.partition("#")[0], headers, _json.loads(body.decode())))
        if reply.get("down"):
            self.had_outage = True
            return None
        text = _json.dumps(reply["reply"]) if "reply" in reply else reply.get("reply_text", "")
        self._received += len(text.encode())
        if self._received > _MAX_BYTES:
            raise TrapError("it went over its limit on bytes received (http_mb)")
        return reply.get("status", 200), text.encode()

    def check_all_used(self) -> None:
        if unused := len(self._replies) - len(self.requests):
            raise RuntimeError(f"no request came for {unused} of the replies in `http`")
