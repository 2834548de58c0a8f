"""Judges the calls of function tools, which include MCP tools and agents, and of hand-offs."""

import copy
import json
from dataclasses import replace
from typing import Any

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.exceptions import ToolTimeoutError
from agents.tool import _FailureHandlingFunctionToolInvoker as FailureHandler
from agents.tool import _FunctionToolInvocationResult as Invocation
from agents.tool_context import ToolContext

from .. import _values
from .._agent import (
    Run,
    ToolResult,
    call_tool,
    declaration,
    rewrite_each,
    same,
    tool_call,
    with_notice,
)
from .._agent.tool import judge_result
from .._agent.values import as_text
from .._tools import ToolError

_BLOCKS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


def _block(value: Any) -> dict[str, Any] | None:
    """A content block as interceptors see it, which is without the data of an image or a file."""
    if isinstance(value, _BLOCKS):
        value = value.model_dump(exclude_none=True)
    if not isinstance(value, dict):
        return None
    if value.get("type") == "text" and isinstance(value.get("text"), str):
        return value
    has_data = value.keys() & {"image_url", "file_data"} and value.get("type") in ("image", "file")
    return {"type": value["type"]} if has_data else None


def _blocks(output: Any) -> list[Any] | None:
    """The output as a list, if the SDK sends it as content blocks."""
    items = list(output) if isinstance(output, list | tuple) else [output]
    return items if items and all(map(_block, items)) else None


def _show(output: Any) -> Any:
    if blocks := _blocks(output):
        return [_block(block) for block in blocks]
    # Of any other object, the model gets the text.
    return _values.show(output) if _values.has_json_form(output) else str(output)


def _rebuild(output: Any, seen: Any) -> Any:
    if (blocks := _blocks(output)) and isinstance(seen, list):
        return rewrite_each(blocks, _show(output), seen, lambda _, block: block)
    return seen


async def invoke_function(
    run: Run,
    original: Any,
    *,
    function_tool: FunctionTool,
    context: ToolContext[Any],
    arguments: str,
) -> Invocation:
    tool, invoker = function_tool, function_tool.on_invoke_tool
    args = tool_call(None, tool.name, arguments)["args"]

    async def invoke(on_invoke_tool: Any, text: str) -> Invocation:
        stand_in = copy.copy(tool)
        stand_in.on_invoke_tool = on_invoke_tool
        result: Invocation = await original(function_tool=stand_in, context=context, arguments=text)
        return result

    async def execute(judged: dict[str, Any]) -> Invocation:
        text = arguments
        if not same(args, judged):
            # Without the arguments that it parsed for an approval, the tool validates these.
            context._function_tool_arguments, text = None, json.dumps(judged)
        # The SDK's handler would log the tool's exception, and turn it into a result.
        is_handled = isinstance(invoker, FailureHandler)
        return await invoke(invoker._invoke_tool_impl if is_handled else invoker, text)  # type: ignore[attr-defined]

    result = await call_tool(
        run,
        context.tool_call_id,
        tool.name,
        args,
        execute,
        show=lambda done: (_show(done.output), done.is_sdk_generated_error),
        declared=declaration(tool.name, tool.description, tool.params_json_schema),
    )
    if (error := result.error) is None:
        return _invocation(result, tool, context)
    if not isinstance(invoker, FailureHandler) or isinstance(error, ToolTimeoutError):
        raise error

    async def fail(_context: ToolContext[Any], _arguments: str) -> None:
        raise error

    handler = FailureHandler(fail, invoker._on_handled_error, function_tool=tool)
    handled = await invoke(handler, arguments)
    formatter = context.run_config and context.run_config.tool_error_formatter
    if tool._use_default_failure_error_function and not formatter:
        return handled
    # The application's own words for the error may hold more than the exception's text did.
    told = await judge_result(
        run, context.tool_call_id, tool.name, args, _show(handled.output), True
    )
    return Invocation(as_text(told.value), True) if told.changed else handled


def _invocation(result: ToolResult, tool: FunctionTool, context: ToolContext[Any]) -> Invocation:
    if result.changed:
        context._custom_data = None  # An MCP server's extractor took it from the raw result.
        if result.is_error:
            return Invocation(as_text(with_notice(result.value, result.notice)), True)
    done: Invocation = result.original
    output = _rebuild(done.output, result.value) if result.changed else done.output
    # A notice would break a declared schema, and is not for the user, whom such a result may reach.
    is_for_model = getattr(context.agent, "tool_use_behavior", None) == "run_llm_again"
    if result.notice and is_for_model and tool.output_json_schema is None:
        blocks = _blocks(output)
        notice = {"type": "text", "text": result.notice}
        output = [*blocks, notice] if blocks else with_notice(result.value, result.notice)
    return replace(done, output=output)


async def execute_handoffs(run: Run, original: Any, *, run_handoffs: list[Any], **rest: Any) -> Any:
    """A hand-off is a call of its tool. The SDK takes only the first of several."""
    chosen, call = run_handoffs[0].handoff, run_handoffs[0].tool_call
    args = tool_call(None, call.name, call.arguments)["args"]
    handoff = copy.copy(chosen)

    async def invoke(context: Any, arguments: str) -> Any:
        result = await call_tool(
            run,
            call.call_id,
            call.name,
            args,
            lambda judged: chosen.on_invoke_handoff(
                context, arguments if same(args, judged) else json.dumps(judged)
            ),
            show=lambda agent: (chosen.get_transfer_message(agent), False),
        )
        if result.error is not None:
            raise result.error
        if result.is_error:
            # The model reads this, and the agent that tried goes on.
            handoff.failure_error_function = lambda _context, error: str(error)
            raise ToolError(result.value)
        return result.original

    handoff.on_invoke_handoff = invoke
    first = replace(run_handoffs[0], handoff=handoff)
    return await original(run_handoffs=[first, *run_handoffs[1:]], **rest)


async def final_output_from_tools(run: Run, original: Any, *args: Any, **kwargs: Any) -> Any:
    """With `tool_use_behavior`, a tool's result is the run's output."""
    result = await original(*args, **kwargs)
    if not result.is_final_output:
        return result
    shown = _show(result.final_output)
    judged = await run.output(shown)
    if judged is shown:
        return result
    return replace(result, final_output=_rebuild(result.final_output, judged))
