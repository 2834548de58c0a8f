"""What an interceptor tells the host about itself."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum, auto


class Point(StrEnum):
    """Where in the agent's loop the host is asking."""

    AGENT_STARTUP = auto()
    INPUT = auto()
    PRE_MODEL_CALL = auto()
    POST_MODEL_CALL = auto()
    PRE_TOOL_CALL = auto()
    POST_TOOL_CALL = auto()
    OUTPUT = auto()
    AGENT_SHUTDOWN = auto()


class Need(StrEnum):
    """Something that the operator must grant. A use that is not declared fails the call."""

    STATE = auto()
    FILES = auto()
    TRANSFORM = auto()


@dataclass(frozen=True, kw_only=True)
class Description:
    """An interceptor's points and needs. At any other point it counts as having allowed."""

    at: Collection[Point] = tuple(Point)
    needs: Collection[Need] = ()
    name: str | None = None
    """Replaces the name in plugin.toml."""
    version: str = "0.1.0"
