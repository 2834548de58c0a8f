"""What the host decided."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ._jobs import log

Record: TypeAlias = dict[str, Any]
"""The contract's interception record. It holds no payload."""

Report: TypeAlias = tuple[str | None, str | None, str, str, bool, list[str], list[str], str | None]
"""The target or else the error, the verdict, the record, and `Outcome`'s other members."""


class Verdict(TypedDict):
    """A verdict, in the contract's JSON form."""

    decision: Literal["allow", "deny", "transform"]
    reason: NotRequired[str]
    message: NotRequired[str]
    warnings: NotRequired[list[dict[str, str]]]
    approval: NotRequired[dict[str, Any]]
    transform: NotRequired[dict[str, Any]]
    evidence: NotRequired[dict[str, Any]]
    result_labels: NotRequired[list[str]]


class Blocked(Exception):  # noqa: N818 - it is a decision, and often no error
    """An action that must not go ahead. Its text is a message for the agent."""

    def __init__(
        self, message: str, verdict: Verdict, record: Record, question: str | None = None
    ) -> None:
        super().__init__(message, verdict, record, question)
        self.verdict = verdict
        self.record = record
        self.question = question
        """The id of the deferred question that the action waits for. A retry can then pass."""

    def __str__(self) -> str:
        return str(self.args[0])


def log_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        log.warning("%s", notice)


class Outcome:
    """The decision on one step. It is true only if the action proceeds.

    The target, the verdict and the record are each decoded when they are first read.
    """

    def __init__(self, report: Report) -> None:
        self._target, self._error, self._verdict, self._record = report[:4]
        rewritten, notices, messages, question = report[4:]
        self.proceeds: bool = self._target is not None
        self.rewritten: bool = rewritten
        self.notices: list[str] = notices
        """A line for each control that failed and was passed over. They are also logged."""
        self.messages: list[str] = messages
        """What to tell the model of a rewrite: a line for each transform that has a message."""
        self.question: str | None = question
        """The id of the deferred question that the action waits for. A retry can then pass."""
        log_notices(notices)

    @cached_property
    def target(self) -> Any:
        """What the action must use, after every transform. Raises `Blocked` if it is blocked."""
        if self._target is None:
            raise Blocked(self._error or "blocked", self.verdict, self.record, self.question)
        return json.loads(self._target)

    @cached_property
    def verdict(self) -> Verdict:
        """The combined verdict."""
        verdict: Verdict = json.loads(self._verdict)
        return verdict

    @cached_property
    def record(self) -> Record:
        """The record, which is safe to keep."""
        record: Record = json.loads(self._record)
        return record

    def __bool__(self) -> bool:
        return self.proceeds

    def __repr__(self) -> str:
        return f"Outcome(proceeds={self.proceeds}, record={self.record!r})"
