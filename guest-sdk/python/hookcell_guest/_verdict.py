"""Building verdicts."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Self


class Decision(StrEnum):
    """The kind of a verdict."""

    ALLOW = auto()
    DENY = auto()
    ESCALATE = auto()
    TRANSFORM = auto()


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _text(value: object) -> str:
    # The bindings would trap on either fault, with no traceback to say where it came from.
    if not isinstance(value, str):
        raise TypeError(f"a verdict takes str here, not {type(value).__name__}")
    value.encode()
    return value


@dataclass(frozen=True)
class Verdict:
    """An interceptor's answer. It is immutable: each `with_` method returns a new one.

    Reasons are stable codes, and messages tell the agent what to do instead. Both reach the audit
    log, as do labels and evidence, so keep payload out of them.
    """

    decision: Decision
    reason: str | None = None
    message: str | None = None
    warnings: tuple[tuple[str, str], ...] = ()
    labels: tuple[str, ...] = ()
    evidence: str | None = None
    """JSON text."""
    approval: str | None = None
    """Of an escalation: JSON text."""
    rewrite: tuple[str, str] | None = None
    """Of a transform: the path, and the value as JSON text."""

    @classmethod
    def allow(cls) -> Self:
        """Let the action proceed."""
        return cls(Decision.ALLOW)

    @classmethod
    def warn(cls, reason: str, message: str) -> Self:
        """Let the action proceed, with a warning on the record."""
        return cls.allow().with_warning(reason, message)

    @classmethod
    def deny(cls, reason: str, message: str | None = None) -> Self:
        """Block the action."""
        return cls(Decision.DENY, _text(reason)).with_message(message)

    @classmethod
    def escalate(
        cls,
        reason: str,
        message: str | None = None,
        *,
        details: Mapping[str, object] | None = None,
    ) -> Self:
        """Block the action unless a person approves it. They are shown `details`."""
        approval = _json(dict(details or {}))
        return cls(Decision.ESCALATE, _text(reason), approval=approval).with_message(message)

    @classmethod
    def transform(cls, path: str, value: object) -> Self:
        """Replace the value at `path`: `$target`, then `.name`, `["name"]` or `[0]` steps.

        Needs `Need.TRANSFORM`.
        """
        return cls(Decision.TRANSFORM, rewrite=(_text(path), _json(value)))

    def with_reason(self, reason: str) -> Self:
        """Set the reason. `host_error:` is reserved."""
        return replace(self, reason=_text(reason))

    def with_message(self, message: str | None) -> Self:
        """Set the message."""
        return replace(self, message=None if message is None else _text(message))

    def with_warning(self, reason: str, message: str) -> Self:
        """Add a warning."""
        return replace(self, warnings=(*self.warnings, (_text(reason), _text(message))))

    def with_label(self, label: str) -> Self:
        """Add a label. If the action proceeds, it comes back in `Context.labels`."""
        return replace(self, labels=(*self.labels, _text(label)))

    def with_evidence(self, evidence: Mapping[str, object]) -> Self:
        """Set the evidence: `{"artefact": "…", "verification_pointers": {"name": "uri"}}`."""
        return replace(self, evidence=_json(dict(evidence)))
