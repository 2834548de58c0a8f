"""JSON as the host treats it: pointers, exact numbers, and what it changes before a guest looks."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ._errors import TrapError

__tracebackhide__ = True

ABSENT: Any = object()
MAX_DEPTH = 128

_MAX_SAFE_INTEGER = 2**53 - 1
_POINTER = re.compile(r"(?:/(?:[^/~]|~[01])*)*")
_INDEX = re.compile(r"0|[1-9][0-9]{0,18}")


def dumps(value: object) -> str:
    """Write compact JSON, in which a `Decimal` keeps its digits."""
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise TypeError("the keys of a JSON object are strings")
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def loads(text: str) -> Any:
    """Parse JSON. A number that a `float` would write differently is a `Decimal`."""
    return json.loads(text, parse_float=_number)


def _number(text: str) -> float | Decimal:
    return float(text) if repr(float(text)) == text else Decimal(text)


def tokens(pointer: str) -> list[str]:
    if not _POINTER.fullmatch(pointer):
        raise TrapError(
            f"`{pointer}` is no JSON pointer: start it with `/`, as in `/target/command`, "
            "and write `~` as `~0`"
        )
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def find(value: Any, steps: list[str]) -> Any:
    """Follow a pointer's tokens to a value, or to `ABSENT`."""
    for token in steps:
        if isinstance(value, dict):
            value = value.get(token, ABSENT)
        elif isinstance(value, list) and _INDEX.fullmatch(token) and int(token) < len(value):
            value = value[int(token)]
        else:
            return ABSENT
    return value


def children(value: object, pointer: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", item
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield f"{pointer}/{index}", item


def leaves(value: object, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """List each value that is no object or array, with its pointer, in document order."""
    if not isinstance(value, dict | list):
        yield pointer, value
    for below, child in children(value, pointer):
        yield from leaves(child, below)


def depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max((depth(child) for _, child in children(value)), default=0)


def wide_integers(value: object) -> set[str]:
    """List the digits of each integer beyond ±(2⁵³ - 1)."""
    return {str(leaf) for _, leaf in leaves(value) if _is_wide(leaf)}


def _is_wide(value: object) -> bool:
    return isinstance(value, int) and abs(value) > _MAX_SAFE_INTEGER


def shown(value: Any) -> Any:
    """Copy a value as a guest sees it: a wide integer is a string, and a lone surrogate U+FFFD."""
    if isinstance(value, dict):
        return {shown(key): shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shown(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return str(value) if _is_wide(value) else value


def restored(value: Any, before: Any, wide: set[str]) -> Any:
    """Undo `shown` on a rewritten value. `before` is what the caller had in this place."""
    if isinstance(value, dict):
        return {key: restored(item, find(before, [key]), wide) for key, item in value.items()}
    if isinstance(value, list):
        return [restored(item, find(before, [str(i)]), wide) for i, item in enumerate(value)]
    if isinstance(value, str) and isinstance(before, str) and shown(before) == value:
        return before
    return int(value) if isinstance(value, str) and value in wide else value
