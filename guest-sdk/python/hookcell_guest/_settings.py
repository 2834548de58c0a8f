"""Turning the operator's settings into a dataclass."""

import json
from collections import abc
from dataclasses import MISSING, InitVar, fields, is_dataclass
from decimal import Decimal, InvalidOperation
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

_T = TypeVar("_T")

_SCALARS = {
    str: "a string",
    int: "an integer",
    bool: "a boolean",
    float: "a number",
    Decimal: "a number",
    NoneType: "null",
}
_FOUND = {**_SCALARS, Decimal: "a float", list: "a list", dict: "a table"}
_LISTS = {list: list, tuple: tuple, set: set, frozenset: frozenset, abc.Sequence: tuple}


class SettingsError(ValueError):
    """The settings are wrong. It stops the load, and the operator reads its text."""


def parse_settings(kind: type[_T], text: str) -> _T:
    """Make a dataclass from settings in JSON, as the host does. It works natively too."""
    return cast("_T", _table(kind, json.loads(text, parse_float=Decimal), ""))


def _error(path: str, problem: str) -> SettingsError:
    return SettingsError(f"`{path}`: {problem}" if path else problem)


def _mismatch(path: str, expected: str, value: object) -> SettingsError:
    return _error(path, f"expected {expected}, found {_FOUND[type(value)]}")


def _member(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


@cache
def _keys(kind: type) -> dict[str, tuple[Any, bool]]:
    """Map each key to its type, and to whether it is required."""
    hints = get_type_hints(kind) if is_dataclass(kind) else {}
    if any(isinstance(hint, InitVar) for hint in hints.values()):
        raise TypeError(f"{kind.__name__}: a setting cannot be an InitVar")
    return {
        field.name: (hints[field.name], field.default is field.default_factory is MISSING)
        for field in (fields(kind) if is_dataclass(kind) else ())
        if field.init
    }


def _table(kind: type, value: object, path: str) -> object:
    if not isinstance(value, dict):
        raise _mismatch(path, "a table", value)
    keys = _keys(kind)
    for key in value:
        if key not in keys:
            known = ", ".join(f"`{name}`" for name in keys)
            hint = f"the keys are {known}" if keys else "there are no settings"
            raise _error(path, f"unknown key `{key}`; {hint}")
    for key, (_, required) in keys.items():
        if required and key not in value:
            raise _error(path, f"missing key `{key}`")
    members = {key: _convert(keys[key][0], item, _member(path, key)) for key, item in value.items()}
    try:
        return kind(**members)
    except SettingsError as error:
        raise _error(path, str(error)) from None


def _convert(kind: Any, value: object, path: str) -> object:
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if kind in (Any, object):
        return json.loads(json.dumps(value, default=float))
    if kind in _SCALARS:
        return _scalar(kind, value, path)
    if origin in (Union, UnionType):
        return _either(arguments, value, path)
    if origin is Literal:
        return _choice([(choice, choice) for choice in arguments], value, path)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _choice([(member.value, member) for member in kind], value, path)
    if isinstance(kind, type) and is_dataclass(kind):
        return _table(kind, value, path)
    if origin in _LISTS and (origin is not tuple or arguments[1:] == (...,)):
        if not isinstance(value, list):
            raise _mismatch(path, "a list", value)
        each = arguments[0] if arguments else Any
        return _LISTS[origin](_convert(each, item, f"{path}[{i}]") for i, item in enumerate(value))
    if origin in (dict, abc.Mapping) and arguments[:1] in ((), (str,)):
        if not isinstance(value, dict):
            raise _mismatch(path, "a table", value)
        each = arguments[1] if arguments else Any
        return {key: _convert(each, item, _member(path, key)) for key, item in value.items()}
    raise TypeError(f"`{path}`: a setting cannot have the type {kind}")


def _scalar(kind: type, value: Any, path: str) -> object:
    # Exact types, because a bool is an int to `isinstance`.
    if type(value) is kind:
        return value
    if kind in (float, Decimal) and type(value) in (int, Decimal):
        return kind(value)
    # TOML's floats are binary, so only a string can hold a long decimal exactly.
    if kind is Decimal and isinstance(value, str):
        try:
            if (number := Decimal(value)).is_finite():
                return number
        except InvalidOperation:
            pass
        raise _error(path, "expected a number, found a string that holds none")
    raise _mismatch(path, _SCALARS[kind], value)


def _either(kinds: tuple[Any, ...], value: object, path: str) -> object:
    problems = []
    for kind in kinds:
        try:
            return _convert(kind, value, path)
        except SettingsError as error:
            # TOML has no null to suggest.
            if kind is not NoneType:
                problems.append(str(error))
    raise SettingsError("; or ".join(problems))


def _choice(choices: list[tuple[object, object]], value: object, path: str) -> object:
    for written, choice in choices:
        if type(written) is type(value) and written == value:
            return choice
    raise _error(path, "expected one of " + ", ".join(f"`{written}`" for written, _ in choices))
