"""What every framework's guard has in common.

A guard translates its framework's objects to JSON and back, and a `Run` does the rest. The logic
is written once, as coroutines. For a framework's synchronous calls, a run that is opened with
`blocking=True` never suspends, so `complete` can drive it without an event loop.
"""

from .blocking import awaitable, complete, entered
from .guard import Guard, GuardOptions
from .reply import Piece, Reply
from .run import Response, Run
from .tool import ToolResult, call_tool, declaration
from .values import Message, message, rewrite_each, same, tool_call, with_notice

__all__ = [
    "Guard",
    "GuardOptions",
    "Message",
    "Piece",
    "Reply",
    "Response",
    "Run",
    "ToolResult",
    "awaitable",
    "call_tool",
    "complete",
    "declaration",
    "entered",
    "message",
    "rewrite_each",
    "same",
    "tool_call",
    "with_notice",
]
