"""Messages in the form that interceptors see, and the way back to a framework's objects."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from .._encoding import encode

T = TypeVar("T")

Message: TypeAlias = dict[str, Any]


def message(role: str, content: Any, **members: Any) -> Message:
    """A message for `pre_model_call`. Empty members, such as `tool_calls`, are left out."""
    return {"role": role, "content": content} | {key: it for key, it in members.items() if it}


def tool_call(id: str | None, name: str, args: Any) -> dict[str, Any]:
    """A model's call of a tool. JSON text is parsed, and what is no object is put under `input`."""
    if isinstance(args, str):
        try:
            args = json.loads(args or "{}")
        except (ValueError, RecursionError):
            args = {"input": args}
    if not isinstance(args, Mapping):
        args = {} if args is None else {"input": args}
    return {"id": id or name, "name": name, "args": args}


def _canonical(value: Any) -> str | None:
    # Text, since 1 == True and 1 == 1.0. A transform may change the order of keys.
    text = encode(value)
    return text and json.dumps(json.loads(text), sort_keys=True)


def same(shown: Any, judged: Any) -> bool:
    """Whether interceptors left a value as it was."""
    return shown is judged or _canonical(shown) == _canonical(judged)


def rewrite_each(
    originals: Sequence[T],
    shown: Sequence[Any],
    judged: Sequence[Any],
    rebuild: Callable[[T | None, Any], T],
) -> list[T]:
    """The framework's objects for the list `judged`, which interceptors made of `shown`.

    An item that they left alone stays the object that it was. Any other is `rebuild(original,
    item)`. If they added or removed items, a changed one cannot be traced, and has no original.
    """
    if judged is shown:
        return list(originals)
    if len(judged) == len(shown):
        return [
            original if same(before, after) else rebuild(original, after)
            for original, before, after in zip(originals, shown, judged, strict=True)
        ]
    unchanged: dict[str | None, list[T]] = {}
    for original, before in zip(reversed(originals), reversed(shown), strict=True):
        unchanged.setdefault(_canonical(before), []).append(original)
    matches: Iterable[list[T] | None] = (unchanged.get(_canonical(after)) for after in judged)
    return [
        match.pop() if match else rebuild(None, after)
        for match, after in zip(matches, judged, strict=True)
    ]


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else encode(value) or ""


def with_notice(value: Any, notice: str | None) -> Any:
    """A tool's result as text that ends in the notice. Without a notice it stays as it is."""
    return f"{as_text(value)}\n\n{notice}" if notice else value
