"""Shows Python values to interceptors as JSON data, and carries their rewrites back."""

import contextlib
import copy
import dataclasses
import json
import re
from argparse import Namespace
from collections.abc import Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from ._encoding import encode, plain

_BYTES = (bytes, bytearray, memoryview)

# Shorter runs of printable characters come about by chance, and masking one would damage the data.
_TEXT_IN_BINARY = re.compile("[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]{10,}")
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


def show(value: Any) -> Any:
    """The value as JSON data. A part with no JSON form stays as it is, for the host to deny."""
    try:
        return _show(value)
    except RecursionError:
        return value


def _show(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, _BYTES):
        return _show_bytes(bytes(value))
    if (members := _members(value)) is not None:
        return {key: _show(member) for key, member in members.items()}
    if isinstance(value, list | tuple | Set):
        return [_show(item) for item in value]
    try:
        return _show(plain(value))
    except TypeError:
        return value


def has_json_form(value: Any) -> bool:
    try:
        json.dumps(show(value), allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return False
    return True


def _members(value: Any) -> Mapping[Any, Any] | None:
    """The members of a mapping, or the fields of a model, a dataclass or the like."""
    kind = type(value)
    if isinstance(value, Mapping):
        return value
    if _is_model(value):
        return dict(value)  # Also the fields that a dump excludes.
    if isinstance(value, SimpleNamespace | Namespace):
        return vars(value)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    elif hasattr(kind, "__struct_fields__"):  # msgspec
        names = kind.__struct_fields__
    elif isinstance(value, tuple) and hasattr(kind, "_fields"):
        names = list(kind._fields)
    else:
        return None
    return {name: getattr(value, name) for name in names}


def _is_model(value: Any) -> bool:
    return hasattr(type(value), "model_dump") or hasattr(type(value), "__config__")  # Pydantic 1


def _codec(data: bytes) -> str | None:
    """The encoding of text, or None for binary data."""
    codec = _UTF_16.get(data[:2], "utf-8")
    try:
        data.decode(codec)
    except UnicodeDecodeError:
        return None
    return codec


def _show_bytes(data: bytes) -> str | list[str]:
    if codec := _codec(data):
        return data.decode(codec).removeprefix("\ufeff")
    return _TEXT_IN_BINARY.findall(data.decode(errors="surrogateescape"))


def _restore_bytes(data: bytes, seen: Any) -> bytes:
    codec = _codec(data)
    if codec and isinstance(seen, str):
        mark = "\ufeff".encode(codec)
        return (mark if data.startswith(mark) else b"") + seen.encode(codec)
    if not codec and isinstance(seen, list) and len(seen) == len(_show_bytes(data)):
        runs, text = iter(seen), data.decode(errors="surrogateescape")
        return _TEXT_IN_BINARY.sub(lambda _: str(next(runs)), text).encode(errors="surrogateescape")
    return (seen if isinstance(seen, str) else json.dumps(seen)).encode()


def is_same(given: Any, seen: Any) -> bool:
    """Whether `seen` is how interceptors were shown `given`."""
    shown = json.loads(encode(show(given)) or "null")
    # Compared as text, since 1 == True and 1 == 1.0.
    return json.dumps(shown, sort_keys=True) == json.dumps(seen, sort_keys=True)


def restore(given: Any, seen: Any) -> Any:
    """A copy of `given` with the rewrites in `seen`. A part that has none stays the same object.

    Raises `TypeError` if the rewrite does not fit the fields of a model or a dataclass.
    """
    if is_same(given, seen):
        return given
    if isinstance(given, _BYTES):
        return type(given)(_restore_bytes(bytes(given), seen))
    if (members := _members(given)) is not None and isinstance(seen, dict):
        keys = {_json_key(key): key for key in members}
        new: dict[Any, Any] = {
            keys.get(key, key): restore(members[keys[key]], value) if key in keys else value
            for key, value in seen.items()
        }
        return new if isinstance(given, Mapping) else _with_fields(given, members, new)
    if isinstance(given, list | tuple | set | frozenset) and isinstance(seen, list):
        items = list(map(restore, given, seen)) + seen[len(given) :]
        return type(given)(items) if members is None else items
    with contextlib.suppress(ValueError, TypeError, AttributeError, ArithmeticError):
        if isinstance(given, date | time):
            return given.fromisoformat(seen)
        if isinstance(given, Enum | PurePath | UUID | Decimal):
            return type(given)(seen)
    return seen


def restore_bytes(given: Any, seen: Any) -> Any:
    """`seen` as plain data, but with bytes wherever `given` has them."""
    if isinstance(given, _BYTES):
        return restore(given, seen)
    if (members := _members(given)) is not None and isinstance(seen, dict):
        new = {key: restore_bytes(members.get(key), value) for key, value in seen.items()}
        return list(new.values()) if isinstance(given, tuple) else new
    if isinstance(given, list | tuple) and isinstance(seen, list):
        return list(map(restore_bytes, given, seen)) + seen[len(given) :]
    return seen


def _json_key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)


def _with_fields(given: Any, old: Mapping[str, Any], new: dict[str, Any]) -> Any:
    kind = type(given)
    if isinstance(given, SimpleNamespace | Namespace):
        return kind(**new)
    if old.keys() != new.keys():
        raise TypeError(f"a transform added a field to {kind.__name__}, or removed one")
    changed = {name: value for name, value in new.items() if value is not old[name]}
    if hasattr(given, "model_copy"):
        return given.model_copy(update=_validated(kind, new, changed))
    if _is_model(given):
        return given.copy(update=changed)
    if dataclasses.is_dataclass(kind) and all(field.init for field in dataclasses.fields(kind)):
        return dataclasses.replace(given, **changed)
    if isinstance(given, tuple) or hasattr(kind, "__struct_fields__"):
        return kind(**new)
    result = copy.copy(given)
    for name, value in changed.items():
        object.__setattr__(result, name, value)  # The class may be frozen.
    return result


def _validated(model: Any, fields: dict[str, Any], changed: dict[str, Any]) -> dict[str, Any]:
    """The changed fields of a Pydantic model, as its validators leave them."""
    data = fields["root"] if model.__pydantic_root_model__ else fields
    try:
        valid = model.model_validate(data, by_name=True)
    except ValueError as error:
        # A field that was valid as input may not be so as output, and it is not ours to check.
        places = [problem["loc"] for problem in error.errors()]  # type: ignore[attr-defined]
        if all(place and place[0] in fields.keys() - changed.keys() for place in places):
            return changed
    else:
        return {name: getattr(valid, name) for name in changed}
    raise TypeError(f"a transform gave {model.__name__} a value that it does not accept")
