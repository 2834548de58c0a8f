"""Opens the session of each run."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias, TypedDict, TypeVar

from .._host import Host
from .run import Run
from .tool import current_call

T = TypeVar("T")

PerRun: TypeAlias = T | Callable[[Any], T | None] | None
"""A value, or a function that takes the framework's context of one run and returns the value."""


class GuardOptions(TypedDict, total=False):
    agent: str
    """The agent's name, as interceptors and records show it."""
    session_id: PerRun[str]
    """The session's id, in place of the framework's own id of the conversation."""
    user: PerRun[str | Mapping[str, Any]]
    """Who is asking: an id, or `{"id", "roles"}`."""
    cwd: PerRun[str | PathLike[str]]
    """What relative paths in tool calls count from."""
    extensions: PerRun[Mapping[str, Any]]
    """Your own facts for interceptors, by namespace."""


class Guard:
    """A host and the options of one framework's guard. It keeps nothing between runs."""

    def __init__(self, host: Host, framework: str, options: GuardOptions) -> None:
        if not isinstance(host, Host):
            raise TypeError("expected a hookcell.Host, such as hookcell.Host.default()")
        if unknown := options.keys() - GuardOptions.__annotations__.keys():
            raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
        self.host = host
        self._framework = framework
        self._options = options

    def open(
        self,
        conversation: object,
        context: Any = None,
        *,
        tools: Iterable[str] = (),
        blocking: bool = False,
        within: Run | None = None,
    ) -> Run:
        """A run in the stored session `conversation`. If that is None, it has a session to itself.

        A run that starts inside a guarded tool is a sub-agent's, and joins its caller's session
        whatever its own id is. Otherwise delegating would shed the session's labels and budgets.
        So does one that the framework knows to be `within` another, as after a hand-off.
        """
        call = None if within else current_call(self.host)
        outer = call.run if call else within
        # The outer run says who is asking. An inner one has only its own name, and fills gaps.
        options = {k: it for k, it in outer.options.items() if k != "agent"} if outer else {}
        for name, option in self._options.items():
            if name not in options and not (outer and name == "session_id"):
                value = option(context) if callable(option) else option
                options |= {} if value is None else {name: value}
        if outer:
            session = self.host.stored_session(
                outer.session.id, framework=self._framework, **options
            )
            caller_args = call.args if call else outer.caller_args
            return Run(self.host, session, options, blocking=blocking, caller_args=caller_args)
        conversation = options.pop("session_id", conversation)
        is_lone = conversation is None or conversation == ""
        id = uuid.uuid4().hex if is_lone else str(conversation)
        session = self.host.stored_session(id, framework=self._framework, **options)
        return Run(
            self.host, session, options, blocking=blocking, tools=tools, ends_session=is_lone
        )
