"""The state store, in memory, on a clock that only a test moves."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from ._errors import TrapError

__tracebackhide__ = True

_MAX_KEY = 1024
_MAX_VALUE = 64 * 1024
# The default of `state_mb`, and what an entry counts against it beside its texts.
_QUOTA = 16 << 20
_ENTRY_OVERHEAD = 128
_COUNTER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_S64 = range(-(2**63), 2**63)


class _Entry(NamedTuple):
    value: str
    expires: float | None
    cost: int


class Store:
    """Values by space and key. A space is a session's id, or empty for the global scope."""

    def __init__(self) -> None:
        self._now_ms = 0.0
        self._spaces: defaultdict[str, dict[str, _Entry]] = defaultdict(dict)
        self._used: Counter[str] = Counter()

    def advance(self, milliseconds: float) -> None:
        self._now_ms += milliseconds
        for space, entries in self._spaces.items():
            for key, entry in list(entries.items()):
                if entry.expires is not None and entry.expires <= self._now_ms:
                    self._put(space, key, None, None)

    def end_session(self, session: str) -> None:
        self._spaces.pop(session, None)
        del self._used[session]

    def get(self, space: str, key: str) -> str | None:
        if len(key.encode()) > _MAX_KEY:
            raise TrapError(f"a state key is over the limit of {_MAX_KEY} bytes")
        entry = self._spaces[space].get(key)
        return entry.value if entry else None

    def increment(self, space: str, key: str, by: int, ttl_ms: int | None) -> int:
        old = self.get(space, key)
        if not isinstance(by, int) or by not in _S64:
            raise TrapError("a counter grows by an integer of 64 bits")
        if old is not None and not (_COUNTER.fullmatch(old) and int(old) in _S64):
            raise TrapError(f"the key `{key}` holds no counter")
        total = int(old or 0) + by
        if total not in _S64:
            raise TrapError(f"the counter `{key}` overflowed")
        expires = self._expiry(ttl_ms) if old is None else self._spaces[space][key].expires
        self._put(space, key, str(total), expires)
        return total

    def compare_and_swap(
        self, space: str, key: str, expected: str | None, value: str | None, ttl_ms: int | None
    ) -> bool:
        if any(text and len(text.encode()) > _MAX_VALUE for text in (expected, value)):
            raise TrapError(f"a state value is over the limit of {_MAX_VALUE} bytes")
        if self.get(space, key) != expected:
            return False
        self._put(space, key, value, self._expiry(ttl_ms))
        return True

    def _expiry(self, ttl_ms: int | None) -> float | None:
        return None if ttl_ms is None else self._now_ms + ttl_ms

    def _put(self, space: str, key: str, value: str | None, expires: float | None) -> None:
        entries = self._spaces[space]
        cost = 0 if value is None else _ENTRY_OVERHEAD + len((space + key + value).encode())
        used = self._used[space] + cost - (entries[key].cost if key in entries else 0)
        if used > _QUOTA:
            raise TrapError("it went over its state quota (state_mb)")
        self._used[space] = used
        if value is None:
            entries.pop(key, None)
        else:
            entries[key] = _Entry(value, expires, cost)
