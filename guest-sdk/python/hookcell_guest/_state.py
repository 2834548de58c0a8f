"""Values that outlast a store."""

import math
from collections.abc import Callable
from datetime import timedelta
from typing import cast

from . import _host


class State:
    """Values that outlast a store, private to the interceptor. Get one from the `Context`.

    A full quota, or a state store that cannot be reached, fails the call.
    """

    def __init__(self, scope: object, ttl_ms: int | None = None) -> None:
        self._scope = scope
        self._ttl_ms = ttl_ms

    def expiring(self, ttl: timedelta) -> "State":
        """Make what is written through the result expire. A counter's time runs from its start."""
        if ttl <= timedelta():
            raise ValueError("the time to live must be positive")
        return State(self._scope, math.ceil(ttl / timedelta(milliseconds=1)))

    def get(self, key: str) -> str | None:
        """Read the key's value, if it has one."""
        return cast("str | None", _host.state.get(self._scope, key))

    def increment(self, key: str, by: int = 1) -> int:
        """Atomically add to a 64-bit counter, which starts at 0, and return the sum."""
        return cast("int", _host.state.increment(self._scope, key, by, self._ttl_ms))

    def compare_and_swap(self, key: str, expected: str | None, value: str | None) -> bool:
        """Store `value` if the key holds `expected`, and say whether it did. `None` is absent."""
        return bool(_host.state.compare_and_swap(self._scope, key, expected, value, self._ttl_ms))

    def update(self, key: str, change: Callable[[str | None], str | None]) -> str | None:
        """Atomically replace the value, and return the new one.

        `change` runs again if an overlapping call wrote first.
        """
        while True:
            old = self.get(key)
            new = change(old)
            if self.compare_and_swap(key, old, new):
                return new
