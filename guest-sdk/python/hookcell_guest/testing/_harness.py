"""A configured interceptor, and the sessions that it judges."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import Any

from .._context import Context
from .._description import Description, Need, Point
from .._interceptor import Interceptor, checked
from .._settings import parse_settings
from .._verdict import Decision, Verdict
from . import _json
from ._errors import HostError
from ._http import Request, Script
from ._imports import NO_DIRECTORY, Call, Services, undeclared
from ._steps import Step, context_fault, context_of
from ._verdict import check_rules, check_sizes, transformed

# pytest then leaves this module out of a traceback.
__tracebackhide__ = True


@dataclass(frozen=True)
class Outcome:
    """What came of one step."""

    decision: Decision
    reason: str | None
    message: str | None
    target: Any
    """What proceeds, or would if approved, after any transform. `None` if it is denied."""
    warnings: list[tuple[str, str]]
    """As (reason, message)."""
    labels: list[str]
    """Those that the session keeps: none if the action does not proceed."""
    evidence: Any
    details: Any
    """What an escalation shows to the approver."""
    log: list[str]
    """What the interceptor gave to `log` during the step."""
    requests: list[Request]
    """What it posted."""


@dataclass
class _Session:
    sequence: int = 0
    labels: list[str] = field(default_factory=list)
    project: str | None = None
    denied_at_startup: bool = False
    # Stands for the session's store, which the host replaces after a failure.
    interceptor: Interceptor | None = None


def load(
    kind: type[Interceptor],
    settings: Mapping[str, object] | None = None,
    *,
    files: str | os.PathLike[str] | None = None,
    tools: Sequence[Mapping[str, object]] = (),
    origins: Collection[str] | None = None,
) -> "Harness":
    """Configure an interceptor, with fresh state. It raises what would stop start-up.

    `files` is the directory of `grant.files`, and `tools` are the policy's `[[tool]]` tables.
    `origins` are those of `grant.http`; by default any.
    """
    directory = None if files is None else Path(files).resolve()
    if directory and not directory.is_dir():
        raise NotADirectoryError(f"`files` must be a directory, and {directory} is none")
    services = Services(directory, tools, origins)
    return Harness(checked(kind), _json.dumps(settings or {}), services)


class Harness:
    """An interceptor and its stand-in host. Get one from `load`."""

    def __init__(self, kind: type[Interceptor], settings: str, services: Services) -> None:
        self._kind, self._settings, self._services = kind, settings, services
        self._sessions: defaultdict[str, _Session] = defaultdict(_Session)
        call = Call(services, needs=None)
        with call.serving():
            self._unused: Interceptor | None = parse_settings(kind, settings)
            description: Description = self._unused.describe()
        self._points = {Point(point) for point in description.at}
        self._needs = {Need(need) for need in description.needs}
        for need in call.used - self._needs:
            raise HostError("interceptor_failed", undeclared(need))
        if Need.FILES in self._needs and not services.files:
            raise HostError("interceptor_failed", NO_DIRECTORY)

    def run(
        self,
        step: Step,
        *,
        session: str = "test",
        extensions: Mapping[str, object] | None = None,
        http: Sequence[Mapping[str, object]] = (),
    ) -> Outcome:
        """Put the session's next step to the interceptor.

        `http` has one reply for each request that the step makes, in order, with the keys of
        `[[case.http]]`: `reply` or `reply_text`, `status`, and `down`.

        Where the host would deny for a failure, this raises: the interceptor's own exception, or
        `HostError` for a broken rule.
        """
        script = Script(http, self._services.origins)
        current = self._sessions[session]
        proceeds = False
        try:
            context = _prepare(step, session, current, extensions)
            outcome = self._judge(step, context, current, script)
            script.check_all_used()
            proceeds = outcome.decision in (Decision.ALLOW, Decision.TRANSFORM)
            current.labels += outcome.labels
            return outcome
        finally:
            if step.point is Point.AGENT_STARTUP:
                current.denied_at_startup = not proceeds
            elif step.point is Point.AGENT_SHUTDOWN:
                self._services.store.end_session(session)
                current.labels, current.project, current.interceptor = [], None, None

    def advance(self, time: timedelta) -> None:
        """Let time pass, so that state can expire. The clocks of `time` and `datetime` stay."""
        if time < timedelta():
            raise ValueError("time only moves forward")
        self._services.store.advance(time / timedelta(milliseconds=1))

    def _judge(
        self, step: Step, context: dict[str, Any], session: _Session, script: Script
    ) -> Outcome:
        call = Call(self._services, self._needs, context, script)
        verdict = self._ask(call, context, session) if step.point in self._points else _ALLOW
        target = given = _json.loads(_json.dumps(step.target))
        if verdict.decision is Decision.TRANSFORM:
            rewritten = transformed(step.point, context["target"], verdict)
            target = _json.restored(rewritten, given, _json.wide_integers(given))
        proceeds = verdict.decision in (Decision.ALLOW, Decision.TRANSFORM)
        return Outcome(
            verdict.decision,
            verdict.reason,
            verdict.message,
            target=None if verdict.decision is Decision.DENY else target,
            warnings=list(dict.fromkeys(verdict.warnings)),
            labels=list(dict.fromkeys(verdict.labels)) if proceeds else [],
            evidence=_json.loads(verdict.evidence or "null"),
            details=_json.loads(verdict.approval or "null"),
            log=call.log,
            requests=script.requests,
        )

    def _ask(self, call: Call, context: dict[str, Any], session: _Session) -> Verdict:
        interceptor, session.interceptor = session.interceptor, None
        if interceptor is None:
            interceptor, self._unused = self._unused, None
        if interceptor is None:
            with Call(self._services, self._needs, log=call.log).serving():
                interceptor = parse_settings(self._kind, self._settings)
                interceptor.describe()
        header = Context(
            Point(context["interception_point"]),
            context["session"]["id"],
            context["sequence"],
            context.get("tool_call", {}).get("name"),
        )
        with call.serving():
            verdict = interceptor.intercept(header)
        if not isinstance(verdict, Verdict):
            problem = f"`intercept` must return a Verdict, not {type(verdict).__name__}"
            raise HostError("interceptor_failed", problem)
        denies = verdict.decision in (Decision.DENY, Decision.ESCALATE)
        if call.script and call.script.had_outage and not denies:
            problem = "it got no reply from a service, and did not deny or escalate"
            raise HostError("interceptor_failed", problem)
        check_sizes(verdict, context)
        if verdict.decision is Decision.TRANSFORM and Need.TRANSFORM not in self._needs:
            raise HostError("interceptor_failed", undeclared(Need.TRANSFORM))
        check_rules(verdict)
        session.interceptor = interceptor
        return verdict


_ALLOW = Verdict.allow()


def _prepare(
    step: Step, session_id: str, session: _Session, extensions: Mapping[str, object] | None
) -> dict[str, Any]:
    """Number the step, and add what the host remembers of the session."""
    context = context_of(step, session_id, session.sequence)
    session.sequence += 1
    if fault := context_fault(context):
        raise HostError("context_invalid", fault)
    if session.denied_at_startup and step.point not in (Point.AGENT_STARTUP, Point.AGENT_SHUTDOWN):
        raise HostError("adapter_unsupported", "the session was denied at start-up")

    given = _json.loads(_json.dumps(extensions or {}))
    own = given.get("hookcell", {})
    cwd = own.get("cwd")
    # A session that is resumed outside its project has moved to another.
    resumed = step.point is Point.AGENT_STARTUP and cwd and session.project
    if resumed and not PurePosixPath(cwd).is_relative_to(session.project or ""):
        session.project = None
    session.project = own.get("project") or session.project or cwd
    if session.project:
        own["project"] = session.project
    if session.labels:
        own["source_labels"] = list(dict.fromkeys(own.get("source_labels", []) + session.labels))
    if own:
        given["hookcell"] = own
    if given or extensions is not None:
        context["extensions"] = given
    return context
