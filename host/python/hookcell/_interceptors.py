"""Python functions that run beside the sandboxed interceptors."""

import json
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import CancelledError
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

from ._encoding import encode
from ._jobs import Caller, log

Intercept: TypeAlias = Callable[[dict[str, Any]], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]
"""Takes a context and returns a verdict, both in the contract's JSON form."""


@dataclass(frozen=True)
class NativeInterceptor:
    """A function as an interceptor. It is trusted, and its only limit is the deadline.

    The keywords but `before` mean what they do in an `[[interceptor]]` table.
    """

    function: Intercept
    _: KW_ONLY
    name: str | None = None
    """Its name in records. The default is the function's."""
    at: Iterable[str] | None = None
    tools: Iterable[str] | None = None
    timeout_ms: int | None = None
    on_error: Literal["deny", "continue"] = "deny"
    mode: Literal["enforce", "evaluate_only"] = "enforce"
    before: str | None = None
    """The interceptor that it runs before. By default it runs after those of the policy."""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError("an interceptor is a function that takes a context")


def guest_log(name: str) -> logging.Logger:
    """Where one interceptor's output goes. It may hold payload."""
    return log.getChild(f"guest.{name}")


def _name(native: NativeInterceptor) -> str:
    function = getattr(native.function, "func", native.function)  # That of a partial.
    return native.name or str(getattr(function, "__name__", type(function).__name__))


def _list(names: Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def describe(native: NativeInterceptor) -> dict[str, Any]:
    """Its entry in the options that a host is loaded with."""
    return {
        "name": _name(native),
        "at": _list(native.at),
        "tools": _list(native.tools),
        "timeout_ms": native.timeout_ms,
        "on_error": native.on_error,
        "mode": native.mode,
        "before": native.before,
    }


def caller_of(native: NativeInterceptor, guest_logs: bool) -> Callable[[str, Caller], str]:
    """A function from a context's JSON text to the verdict's."""
    name = _name(native)

    def intercept(context: str, caller: Caller) -> str:
        try:
            return encode(caller.call(native.function, json.loads(context))) or ""
        except CancelledError:
            raise  # The host has stopped waiting for it.
        except Exception as error:
            if guest_logs:
                guest_log(name).warning("%s failed", name, exc_info=True)
            else:
                message = "the interceptor %s raised %s: guest_logs=True shows the traceback"
                log.warning(message, name, type(error).__name__)
            raise

    return intercept
