"""Run an interceptor natively, against a stand-in for the host. No component holds this package."""

from ._errors import HostError
from ._harness import Harness, Outcome, load
from ._http import Request
from ._steps import (
    Step,
    agent_output,
    agent_shutdown,
    agent_startup,
    model_call,
    model_response,
    tool_call,
    tool_result,
    user_input,
)

__all__ = [
    "Harness",
    "HostError",
    "Outcome",
    "Request",
    "Step",
    "agent_output",
    "agent_shutdown",
    "agent_startup",
    "load",
    "model_call",
    "model_response",
    "tool_call",
    "tool_result",
    "user_input",
]
