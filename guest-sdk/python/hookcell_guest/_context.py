"""Reading the context."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, cast

from . import _host
from ._description import Point
from ._diagnose import located
from ._state import State
from ._verdict import Decision, Verdict

_EXACT = json.JSONDecoder(parse_float=Decimal)


@dataclass(frozen=True)
class Context:
    """The context being judged. It stays in the host, and a read copies only the part asked for.

    Pointers are RFC 6901, from the root of the context, as in `/target/command`. A malformed
    pointer fails the call.
    """

    point: Point
    session_id: str
    sequence: int
    tool: str | None
    """The tool's name, at `PRE_TOOL_CALL` and `POST_TOOL_CALL`."""

    def get(self, pointer: str, default: object = None, *, exact: bool = False) -> Any:
        """Read the value at `pointer`, or `default` if it is absent.

        With `exact`, a number that would be a `float` is a `Decimal` with the digits as written.
        """
        text = self.raw(pointer)
        if text is None:
            return default
        return _EXACT.decode(text) if exact else json.loads(text)

    def target(self) -> Any:
        """Read the whole target."""
        return self.get("/target")

    def text(self, pointer: str) -> str | None:
        """Read the string at `pointer`, or `None` if the value is absent or no string."""
        return cast("str | None", _host.context.get_text(located(pointer)))

    def raw(self, pointer: str) -> str | None:
        """Read the value at `pointer` as JSON text, or `None` if it is absent."""
        return cast("str | None", _host.context.get(located(pointer)))

    def children(self, pointer: str) -> list[str]:
        """List the pointers of an object's members or an array's items, in document order."""
        return cast("list[str]", _host.context.children(located(pointer)))

    def strings(self, pointer: str) -> list[tuple[str, str]]:
        """List every string at or below `pointer`, as (pointer, text), in document order."""
        return cast("list[tuple[str, str]]", _host.context.strings(located(pointer)))

    def labels(self) -> list[str]:
        """List the labels of this session's earlier actions that proceeded."""
        labels = self.get("/extensions/hookcell/source_labels", [])
        if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
            raise TypeError("the context's source labels are no list of strings")
        return labels

    def rewrite_strings(self, rewrite: Callable[[str, str], str | None]) -> Verdict | None:
        """Show `rewrite` the pointer and text of each string in the target, under any key.

        Returns the transform that puts its answers in place, or `None` if it changed nothing.
        Returning that verdict needs `Need.TRANSFORM`.
        """
        changes = [
            (pointer, changed)
            for pointer, text in self.strings("/target")
            if (changed := rewrite(pointer, text)) not in (None, text)
        ]
        if not changes:
            return None
        built = _host.context.replace_strings(changes)
        return Verdict(Decision.TRANSFORM, rewrite=(built.path, built.value))

    @property
    def session_state(self) -> State:
        """This interceptor's values for this session. Needs `Need.STATE`."""
        return State(_host.state.Scope.SESSION)

    @property
    def global_state(self) -> State:
        """This interceptor's values across sessions. Needs `Need.STATE`."""
        return State(_host.state.Scope.GLOBAL)
