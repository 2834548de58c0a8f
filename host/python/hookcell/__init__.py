"""Guardrails for AI agents, run as sandboxed WebAssembly components."""

from ._approval import ApprovalRequest, Resolution
from ._host import Host, Interceptor
from ._interceptors import NativeInterceptor
from ._native import LoadError
from ._outcome import Blocked, Outcome, Record, Verdict
from ._session import Session, SessionOptions, User
from ._step import Step
from ._stream import Released, StreamEnd, StreamGate
from ._tools import ToolError

__all__ = [
    "ApprovalRequest",
    "Blocked",
    "Host",
    "Interceptor",
    "LoadError",
    "NativeInterceptor",
    "Outcome",
    "Record",
    "Released",
    "Resolution",
    "Session",
    "SessionOptions",
    "Step",
    "StreamEnd",
    "StreamGate",
    "ToolError",
    "User",
    "Verdict",
]
