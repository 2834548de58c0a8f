"""Judges the calls of tools and of output functions."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic import ValidationError
from pydantic_ai import RunContext
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    SkipToolExecution,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
)
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
)
from pydantic_ai.output import OutputContext
from pydantic_ai.tools import ToolDefinition

from .. import _values
from .._agent import Run, ToolResult, call_tool, declaration, same, with_notice
from .._agent.tool import judge_call, judge_result
from .._agent.values import as_text
from .._outcome import Blocked
from ._content import rebuild, show
from ._response import show_call

Handler: TypeAlias = Callable[[Any], Awaitable[Any]]

# With these, a tool says what the model is to read.
_MESSAGES = (ModelRetry, ToolFailed, ToolFailedError, ToolRetryError)
_PAUSES = (ApprovalRequired, CallDeferred)


def names(ctx: RunContext[Any]) -> list[str]:
    """The tools that are known before the run starts. Those of MCP servers are not."""
    toolsets = ctx.agent.toolsets if ctx.agent else ()
    return [name for toolset in toolsets for name in getattr(toolset, "tools", ())]


async def _result_of(step: Awaitable[Any]) -> Any:
    try:
        return await step
    except _MESSAGES as error:
        return error
    except SkipToolExecution as skip:
        return skip.result


def _show_result(result: Any) -> tuple[Any, bool]:
    return (str(result), True) if isinstance(result, _MESSAGES) else (show(result), False)


def _release(result: ToolResult, failure: type[ToolFailed | ModelRetry]) -> Any:
    """The tool's own result or error if it passed, and `failure` for an error of ours."""
    if result.changed and result.is_error:
        raise failure(as_text(with_notice(result.value, result.notice)))
    if result.error is not None:
        raise result.error
    if isinstance(result.original, _MESSAGES):
        raise result.original from None  # Its cause was not judged, and a trace would show it.
    return result.original


async def execute(
    run: Run,
    ctx: RunContext[Any],
    call: ToolCallPart,
    tool: ToolDefinition,
    validated: dict[str, Any],
    handler: Handler,
) -> Any:
    """Runs a tool. Interceptors see the arguments as the model wrote them."""
    args = show_call(call)["args"]

    async def start(judged: dict[str, Any]) -> Any:
        is_same = same(args, judged)
        return await handler(validated if is_same else await _validate(ctx, call, judged))

    result = await call_tool(
        run,
        call.tool_call_id,
        call.tool_name,
        args,
        lambda judged: _result_of(start(judged)),
        show=_show_result,
        passes=lambda error: isinstance(error, _PAUSES),
        declared=declaration(tool.name, tool.description, tool.parameters_json_schema),
    )
    value = _release(result, ToolFailed)
    value = rebuild(value, result.value) if result.changed else value
    if result.notice is None:
        return value
    if isinstance(value, ToolReturn):
        return replace(value, return_value=_with_notice(value.return_value, result.notice))
    return _with_notice(value, result.notice)


def _with_notice(value: Any, notice: str) -> Any:
    if isinstance(value, str):
        return with_notice(value, notice)
    # A list is the one form in which a result keeps its files.
    return [*value, notice] if isinstance(value, list) else [value, notice]


async def _validate(ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any]) -> Any:
    assert ctx.tool_manager is not None
    try:
        checked = await ctx.tool_manager.validate_tool_call(
            replace(call, args=json.dumps(args)),
            approved=ctx.tool_call_approved,
            metadata=ctx.tool_call_metadata,
            wrap_validation_errors=False,
        )
    except ValidationError as error:
        problems = error.json(include_url=False, include_input=False, include_context=False)
        raise ToolFailed(
            f"Hookcell rewrote the arguments, and they are not valid: {problems}"
        ) from None
    if checked.deferral is not None:
        raise checked.deferral
    return checked.validated_args


async def judge_external_call(run: Run, call: ToolCallPart) -> None:
    """The application takes such a call from the history, where a rewrite must not be stored."""
    result = await judge_call(run, call.tool_call_id, call.tool_name, show_call(call)["args"])
    if result.is_error:
        raise ToolFailed(result.value)
    if result.changed:
        raise ToolFailed("Hookcell cannot rewrite the call of an external tool, so it did not run.")


async def judge_deferred_results(
    run: Run, ctx: RunContext[Any], request: ModelRequest, deferred: set[str]
) -> None:
    """Judges the results in `request` that came from outside the run."""
    responses = (one for one in ctx.messages if isinstance(one, ModelResponse))
    calls = {call.tool_call_id: call for one in responses for call in one.tool_calls}
    parts = list(request.parts)
    for index, part in enumerate(parts):
        if isinstance(part, ToolReturnPart) and (id := part.tool_call_id) in deferred:
            deferred.remove(id)
            args, is_error = show_call(calls[id])["args"], part.outcome != "success"
            result = await judge_result(run, id, part.tool_name, args, show(part.content), is_error)
            if result.blocked:
                parts[index] = replace(part, content=result.value, outcome="failed", metadata=None)
            elif result.changed:
                parts[index] = replace(part, content=rebuild(part.content, result.value))
    request.parts = parts


async def process_output(run: Run, context: OutputContext, output: Any, handler: Handler) -> Any:
    """The model's answer has been judged. This judges what functions and validators make of it."""
    given = _values.show(output)
    if context.has_function:
        result = await _call_output_function(run, context, output, handler)
    else:
        result = await handler(output)
    if same(given, _values.show(result)):
        return result
    shown = _as_data(result)
    judged = await run.output(shown)
    return result if judged is shown else _rewritten(result, judged)


async def _call_output_function(
    run: Run, context: OutputContext, output: Any, handler: Handler
) -> Any:
    """An output function acts on the model's arguments as a tool does, often to hand off."""
    shown = _values.show(output)
    fields = context.object_def.json_schema.get("properties", {}) if context.object_def else {}
    # The only argument of a function arrives without its name.
    name = None if isinstance(shown, dict) else next(iter(fields), "input")
    args = {name: shown} if name else shown
    function = context.function_name or "output"

    result = await call_tool(
        run,
        context.tool_call.tool_call_id if context.tool_call else function,
        function,
        args,
        lambda seen: _result_of(handler(_values.restore(output, seen[name] if name else seen))),
        show=lambda it: _show_result(it) if isinstance(it, _MESSAGES) else (_as_data(it), False),
        passes=lambda error: isinstance(error, Blocked),
    )
    value = _release(result, ModelRetry)
    return _rewritten(value, result.value) if result.changed else value


def _as_data(value: Any) -> Any:
    return _values.show(value) if _values.has_json_form(value) else str(value)


def _rewritten(value: Any, seen: Any) -> Any:
    """An answer keeps the type that the application asked for."""
    return _values.restore(value, seen) if _values.has_json_form(value) else seen
