"""What an agent does at each point, and the context that the host makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from .._description import Point
from . import _json

_CALL_ID = "call-1"
_MODEL = {"id": "test"}


@dataclass(frozen=True)
class Step:
    """A context that has no session, number or time yet."""

    point: Point
    target: Any
    members: Mapping[str, Any] = field(repr=False)
    """What the point requires beside the target."""


def agent_startup(tools: Sequence[str] = ()) -> Step:
    """The session begins, with these tools on offer."""
    target = {"tools_registered": tools}
    return Step(Point.AGENT_STARTUP, target, {"agent_init": target})


def user_input(content: object, role: str = "user") -> Step:
    """A request from `user`, `system` or `external`. The target is `{"content", "role"}`."""
    target = {"content": content, "role": role}
    return Step(Point.INPUT, target, {"input": target})


def model_call(messages: Sequence[Mapping[str, object]]) -> Step:
    """A model is about to get a list of `{"role", "content"}`, which is the target."""
    return Step(Point.PRE_MODEL_CALL, messages, {"model": _MODEL, "messages": messages})


def model_response(
    content: object, tool_calls: Sequence[Mapping[str, object]] = (), finish_reason: str = "stop"
) -> Step:
    """A model has answered. The target is `{"content", "tool_calls", "finish_reason"}`."""
    target = {"content": content, "tool_calls": tool_calls, "finish_reason": finish_reason}
    return Step(Point.POST_MODEL_CALL, target, {"model": _MODEL, "response": target})


def tool_call(tool: str, args: Mapping[str, object] | None = None) -> Step:
    """A tool is about to run. The target is `args`."""
    call = {"id": _CALL_ID, "name": tool, "args": {} if args is None else args}
    return Step(Point.PRE_TOOL_CALL, call["args"], {"tool_call": call})


def tool_result(
    tool: str, value: object, *, args: Mapping[str, object] | None = None, is_error: bool = False
) -> Step:
    """A tool has returned `value`, which is the target."""
    result = {"tool_result": {"is_error": is_error, "value": value}}
    return Step(Point.POST_TOOL_CALL, value, {**tool_call(tool, args).members, **result})


def agent_output(content: object) -> Step:
    """The final response is about to go to the caller. The target is `{"content"}`."""
    target = {"content": content}
    return Step(Point.OUTPUT, target, {"output": target})


def agent_shutdown(reason: str = "completed") -> Step:
    """The session ends, as `completed`, `error` or `cancelled`."""
    target = {"reason": reason}
    return Step(Point.AGENT_SHUTDOWN, target, {"summary": target})


def context_of(step: Step, session: str, sequence: int) -> dict[str, Any]:
    """Make the context that a guest sees. It shares nothing with the step."""
    context = {
        "spec": "agent-hooks/0.1",
        "interception_point": step.point.value,
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "sequence": sequence,
        "agent": {"id": "agent", "framework": "hookcell"},
        "session": {"id": session},
        "target": step.target,
        **step.members,
    }
    seen: dict[str, Any] = _json.shown(_json.loads(_json.dumps(context)))
    if step.point is Point.PRE_MODEL_CALL and isinstance(seen["target"], list):
        for message in filter(_calls_a_tool, seen["target"] + seen["messages"]):
            message.setdefault("content", None)
    return seen


def _calls_a_tool(message: object) -> bool:
    return _has(message, tool_calls=list) or _has(message, function_call=dict)


def _has(value: object, **members: type) -> bool:
    return isinstance(value, dict) and all(
        key in value and isinstance(value[key], kind) for key, kind in members.items()
    )


def _is_list_of(value: object, **members: type) -> bool:
    return isinstance(value, list) and all(_has(item, **members) for item in value)


def target_fault(point: Point, target: Any) -> str | None:
    """Say what the contract requires of the target, if this one falls short."""
    match point:
        case Point.AGENT_STARTUP:
            tools = target["tools_registered"]
            fits = isinstance(tools, list) and all(isinstance(tool, str) for tool in tools)
            shape = "a list of tool names"
        case Point.INPUT:
            fits = _has(target, content=object, role=str)
            fits = fits and target["role"] in ("user", "system", "external")
            shape = "`content`, and a `role` of user, system or external"
        case Point.PRE_MODEL_CALL:
            fits = _is_list_of(target, role=str, content=object)
            shape = "a list of objects with a `role` and `content`"
        case Point.POST_MODEL_CALL:
            fits = (
                _has(target, content=object, finish_reason=str)
                and _is_list_of(target.get("tool_calls"), name=str, args=dict)
                and all(isinstance(call.get("id", ""), str) for call in target["tool_calls"])
            )
            shape = "`content`, `finish_reason`, and `tool_calls` with a `name` and `args` each"
        case Point.PRE_TOOL_CALL:
            fits, shape = _has(target), "an object"
        case Point.POST_TOOL_CALL:
            fits, shape = True, "a value"
        case Point.OUTPUT:
            fits, shape = _has(target, content=object), "an object with `content`"
        case Point.AGENT_SHUTDOWN:
            fits = target["reason"] in ("completed", "error", "cancelled")
            shape = "a reason of completed, error or cancelled"
    if not fits:
        return f"at {point} the target takes {shape}"
    # The context holds a second copy of the target, which lies one level deeper at a tool.
    above = 2 if point in (Point.PRE_TOOL_CALL, Point.POST_TOOL_CALL) else 1
    if above + _json.depth(target) > _json.MAX_DEPTH:
        return f"the context is nested deeper than {_json.MAX_DEPTH} levels"
    return None


def context_fault(context: dict[str, Any]) -> str | None:
    """Say why the host would not show this context to any interceptor."""
    call = context.get("tool_call")
    if call and not (_has(call, name=str, args=dict) and call["name"]):
        return "a tool call takes a name, and its arguments as an object"
    if not 1 <= len(context["session"]["id"].encode()) <= 1024:
        return "a session's id takes 1 to 1024 bytes"
    return target_fault(Point(context["interception_point"]), context["target"])
