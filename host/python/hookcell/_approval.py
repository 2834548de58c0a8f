"""The question that a resolver gets, and its answers."""

from dataclasses import dataclass
from typing import Any

from ._outcome import Verdict


@dataclass(frozen=True)
class Resolution:
    """An answer to one request. `ApprovalRequest` has a method for each kind."""

    _wire: dict[str, Any]

    def by(self, name: str) -> "Resolution":
        """The same answer, with the name that the audit log gives for it."""
        return Resolution(self._wire | {"by": name})


class ApprovalRequest:
    """A liftable deny, put to a person. It holds payload."""

    def __init__(self, wire: dict[str, Any]) -> None:
        self.context_identity: str | None = wire["context_identity"]
        self.point: str = wire["interception_point"]
        self.verdict: Verdict = wire["verdict"]
        self.verdicts: list[dict[str, Any]] = wire["verdicts"]
        """`index`, `name`, `verdict` and `proposal` of each. An approval lifts all that deny."""
        self.context: dict[str, Any] = wire["context"]
        self.target: Any = self.context["target"]

    def approve(self) -> Resolution:
        """Lets the action go ahead as shown."""
        return self._answer("approve", verdict={"decision": "allow"})

    def pick(self, index: int) -> Resolution:
        """Lets it go ahead with the rewrite that the interceptor at `index` proposed."""
        return self._answer("approve", pick=index)

    def replace(self, value: Any, path: str = "$target") -> Resolution:
        """Lets it go ahead with a value of your own."""
        rewrite = {"path": path, "value": value}
        verdict = {"decision": "transform", "reason": "approver_rewrite", "transform": rewrite}
        return self._answer("approve", verdict=verdict)

    def reject(self, message: str = "a person rejected this action") -> Resolution:
        """Leaves it denied. The message is for the agent."""
        verdict = {"decision": "deny", "reason": "approver_rejected", "message": message}
        return self._answer("reject", verdict=verdict)

    def _answer(self, outcome: str, **members: Any) -> Resolution:
        return Resolution({"outcome": outcome, "context_identity": self.context_identity} | members)
