"""Guardrails for AI agents, run as sandboxed WebAssembly components."""

from ._approval import ApprovalRequest, Resolution
from ._host import Host, Interceptor
from ._native import LoadError
from ._outcome import Blocked, Outcome, Record, Verdict
from ._session import Session
from ._step import Step
from ._stream import StreamEnd, StreamGate
from ._tools import ToolError

__all__ = [
    "ApprovalRequest",
    "Blocked",
    "Host",
    "Interceptor",
    "LoadError",
    "Outcome",
    "Record",
    "Resolution",
    "Session",
    "Step",
    "StreamEnd",
    "StreamGate",
    "ToolError",
    "Verdict",
]
