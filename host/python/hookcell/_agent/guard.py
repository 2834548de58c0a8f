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
    ) -> Run:
        """A run in the stored session `conversation`. If that is None, it has a session to itself.

        A run that starts inside a guarded tool is a sub-agent's, and joins its caller's session
        whatever its own id is. Otherwise delegating would shed the session's labels and budgets.
        """
        call = current_call(self.host)
        if call is not None:
            return Run(self.host, call.run.session, blocking=blocking, caller_args=call.args)
        options: dict[str, Any] = {
            name: value(context) if callable(value) else value
            for name, value in self._options.items()
        }
        is_stored = conversation is not None and conversation != ""
        open_session = self.host.stored_session if is_stored else self.host.session
        id = str(conversation) if is_stored else uuid.uuid4().hex
        session = open_session(id, framework=self._framework, **options)
        return Run(self.host, session, blocking=blocking, tools=tools, ends_session=not is_stored)
