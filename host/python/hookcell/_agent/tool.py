"""One call of a tool: its arguments are judged, it runs, and its result or exception is judged."""

import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .._host import Host
from .._outcome import Blocked, Outcome
from .._step import Step
from .._values import restore
from .run import Run
from .values import as_text


@dataclass(frozen=True)
class ToolResult:
    """What to give the model."""

    value: Any
    """The judged result, or the text of an error."""
    is_error: bool = False
    changed: bool = True
    """If it is false, the framework can go on with `original`, or raise `error`."""
    original: Any = None
    """What the tool returned, which may hold what `value` no longer does. None after a deny."""
    error: Exception | None = None
    """The tool's exception, if its text passed unchanged."""
    notice: str | None = None
    """What the model is told of a rewrite, beside the result."""
    blocked: Blocked | None = None
    """Set if the call or its result was denied."""


@dataclass
class RunningCall:
    """A guard that lets other code change the call on its way keeps `name` and `args` true."""

    run: Run
    name: str
    args: Mapping[str, Any]
    is_running: bool = True


_calls: ContextVar[tuple[RunningCall, ...]] = ContextVar("hookcell.calls", default=())


def current_call(host: Host) -> RunningCall | None:
    """The innermost tool call of `host` that this code runs in.

    A task that a tool started keeps the tool's context, but is no part of a call that has ended.
    """
    calls = reversed(_calls.get())
    return next((call for call in calls if call.is_running and call.run.host is host), None)


def declaration(name: str, description: str | None, schema: Any) -> dict[str, Any]:
    """A tool as the model was told of it. Guards read it where a name does not say enough."""
    return {"name": name, "description": description or "", "schema": schema or {}}


async def call_tool(
    run: Run,
    id: str,
    name: str,
    args: Mapping[str, Any],
    execute: Callable[[dict[str, Any]], Awaitable[Any]],
    *,
    show: Callable[[Any], tuple[Any, bool]] = lambda result: (result, False),
    passes: Callable[[Exception], bool] = lambda error: False,
    declared: Mapping[str, Any] | None = None,
) -> ToolResult:
    """Runs `execute` with the judged arguments. A deny is a result with `is_error`.

    `show` gives the JSON form of a result, and whether it is an error. `passes` picks out the
    exceptions that are the framework's control flow, such as an interrupt, which are not judged.
    """
    optional = {"tools": [declared]} if declared else {}
    before = await run.judge(Step.pre_tool_call(id, name, args).with_members(**optional))
    if not before:
        return _denied(before, "This call was")
    if before.rewritten:
        args = restore(args, before.target)

    call = RunningCall(run, name, args)
    original, error = await _execute(call, execute, passes)
    value, is_error = show(original) if error is None else (_describe(error), True)
    step = Step.post_tool_call(id, call.name, call.args, value, is_error)
    after = await run.judge(step.with_members(**optional))
    if not after:
        return _denied(after, "The tool ran, but its result was")

    notices = [_notice("this call's arguments", before), _notice("this result", after)]
    notice = "\n".join(filter(None, notices)) or None
    # A sub-agent's deny is for the model to read, and must not end its caller's run.
    if not after.rewritten and not isinstance(error, Blocked):
        return ToolResult(value, is_error, False, original, error, notice)
    value = after.target if error is None else as_text(after.target)
    return ToolResult(value, is_error, True, original, None, notice)


async def judge_call(run: Run, id: str, name: str, args: Mapping[str, Any]) -> ToolResult:
    """Judges a call that runs somewhere else. Unless it is denied, `value` is its arguments."""
    outcome = await run.judge(Step.pre_tool_call(id, name, args))
    if not outcome:
        return _denied(outcome, "This call was")
    return ToolResult(outcome.target, changed=outcome.rewritten)


async def judge_result(
    run: Run, id: str, name: str, args: Mapping[str, Any], value: Any, is_error: bool
) -> ToolResult:
    """Judges a result that did not come through `call_tool`."""
    outcome = await run.judge(Step.post_tool_call(id, name, args, value, is_error))
    if not outcome:
        return _denied(outcome, "The tool ran, but its result was")
    return ToolResult(outcome.target, is_error, outcome.rewritten, value)


async def _execute(
    call: RunningCall,
    execute: Callable[[dict[str, Any]], Awaitable[Any]],
    passes: Callable[[Exception], bool],
) -> tuple[Any, Exception | None]:
    """Returns the exception, so that nothing raised later has the unjudged one as its context."""
    token = _calls.set((*_calls.get(), call))
    try:
        return await execute(dict(call.args)), None
    except Exception as error:
        if passes(error):
            raise
        return None, error
    finally:
        call.is_running = False
        _calls.reset(token)


def _describe(error: Exception) -> str:
    """With its causes, notes and members, which a traceback would show too."""
    return "".join(traceback.format_exception(error, limit=0)).strip()


def _denied(outcome: Outcome, subject: str) -> ToolResult:
    try:
        _ = outcome.target
    except Blocked as blocked:
        return ToolResult(f"{subject} {blocked}", is_error=True, blocked=blocked)
    raise AssertionError("a denied step has no target")


def _notice(what: str, outcome: Outcome) -> str | None:
    text = "\n".join(outcome.messages)
    return f"Hookcell changed {what}. {text}" if text else None
