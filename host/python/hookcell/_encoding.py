"""Python values as JSON text."""

import dataclasses
import json
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._jobs import log


def plain(value: Any) -> Any:
    """What stands for a value that `json` does not know. Raises `TypeError` if nothing does."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | PurePath | UUID | timedelta):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return dict(value)  # Also the fields that a dump excludes.
    if type(value).__module__.startswith("pydantic"):
        return str(value)
    raise TypeError


def _plain_or_logged(value: Any) -> Any:
    try:
        return plain(value)
    except TypeError:
        log.warning("a value of the type %s has no JSON form, so its step is denied", type(value))
        raise


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain_or_logged
)


def encode(value: Any) -> str | None:
    """None if the value has no JSON form, which the host then denies and records."""
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError):
        return None
    # Half of a surrogate pair has no UTF-8 form. Python's escape for it is also JSON's.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def encode_options(options: Mapping[str, Any]) -> str:
    """Raises `ValueError` for an option that has no JSON form."""
    try:
        return json.dumps(options, allow_nan=False, default=plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError("an option holds a value that has no JSON form") from error
