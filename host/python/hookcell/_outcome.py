"""What the host decided."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ._jobs import log

Record: TypeAlias = dict[str, Any]
"""The contract's interception record. It holds no payload."""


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

    def __init__(self, message: str, verdict: Verdict, record: Record) -> None:
        super().__init__(message, verdict, record)
        self.verdict = verdict
        self.record = record

    def __str__(self) -> str:
        return str(self.args[0])


class Outcome:
    """The decision on one step. It is true only if the action proceeds."""

    def __init__(self, report: dict[str, Any]) -> None:
        self._report = report
        self.proceeds: bool = "error" not in report
        self.rewritten: bool = report["rewritten"]
        self.verdict: Verdict = report["verdict"]
        self.record: Record = report["record"]
        self.notices: list[str] = report["notices"]
        """A line for each control that failed and was passed over. They are also logged."""
        for notice in self.notices:
            log.warning("%s", notice)

    @property
    def target(self) -> Any:
        """What the action must use, after every transform. Raises `Blocked` if it is blocked."""
        if not self.proceeds:
            raise Blocked(self._report["error"], self.verdict, self.record)
        return self._report["target"]

    def __bool__(self) -> bool:
        return self.proceeds

    def __repr__(self) -> str:
        return f"Outcome(proceeds={self.proceeds}, record={self.record!r})"
