"""Judges the calls of the tools that are no functions: shells, patches, custom tools, a computer.

Each function takes the place of the SDK's action for its tool, and runs it on a copy of the tool
whose executor is guarded.
"""

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from agents import ApplyPatchOperation, ApplyPatchResult, ShellResult

from .. import _values
from .._agent import Run, ToolResult, call_tool, same, with_notice
from .._agent.values import as_text
from .._tools import ToolError


def _with_tool(call: Any, field: str, **members: Any) -> Any:
    call, tool = copy.copy(call), copy.copy(getattr(call, field))
    vars(tool).update(members)
    setattr(call, field, tool)
    return call


async def _call(
    run: Run,
    id: str,
    name: str,
    args: dict[str, Any],
    start: Callable[[dict[str, Any]], Any],
    show: Callable[[Any], tuple[Any, bool]] = lambda output: (str(output), False),
) -> ToolResult:
    async def execute(judged: dict[str, Any]) -> Any:
        output = start(judged)
        return await output if inspect.isawaitable(output) else output

    result = await call_tool(run, id, name, args, execute, show=show)
    if result.error is not None:
        raise result.error
    return result


def _text(result: ToolResult) -> str:
    return as_text(with_notice(result.value, result.notice))


def _show_shell(output: Any) -> tuple[Any, bool]:
    return _values.show(output) if isinstance(output, ShellResult) else str(output), False


async def shell(run: Run, original: Any, *, call: Any, **rest: Any) -> Any:
    async def executor(request: Any) -> Any:
        data = request.data
        args = {key: it for key, it in vars(data.action).items() if it is not None}

        def start(judged: dict[str, Any]) -> Any:
            if same(args, judged):
                return call.shell_tool.executor(request)
            rewritten = replace(data, action=type(data.action)(**judged), raw=None)
            return call.shell_tool.executor(replace(request, data=rewritten))

        # The catalogue knows it as `shell`, whatever the application has named it.
        result = await _call(run, data.call_id, "shell", args, start, _show_shell)
        if result.is_error:
            raise ToolError(_text(result))  # The SDK gives the model its text, as a failed call.
        if not (isinstance(result.original, ShellResult) and isinstance(result.value, dict)):
            return _text(result)
        output = _values.restore(result.original, result.value)
        if result.notice and output.output:
            last = replace(output.output[-1], stderr=f"{output.output[-1].stderr}\n{result.notice}")
            output = replace(output, output=[*output.output[:-1], last])
        return output

    if call.shell_tool.executor is None:
        return await original(call=call, **rest)
    return await original(call=_with_tool(call, "shell_tool", executor=executor), **rest)


async def local_shell(run: Run, original: Any, *, call: Any, **rest: Any) -> Any:
    async def executor(request: Any) -> str:
        data = request.data

        def start(judged: dict[str, Any]) -> Any:
            action = type(data.action).model_validate(judged)
            rewritten = replace(request, data=data.model_copy(update={"action": action}))
            return call.local_shell_tool.executor(rewritten)

        args = data.action.model_dump(exclude_none=True)
        return _text(await _call(run, data.call_id, "local_shell", args, start))

    return await original(call=_with_tool(call, "local_shell_tool", executor=executor), **rest)


def _show_patch(output: Any) -> tuple[Any, bool]:
    fields = _values.show(output)
    if isinstance(fields, dict):
        return fields.get("output") or "", fields.get("status") == "failed"
    return "" if output is None else str(output), False


async def apply_patch(run: Run, original: Any, *, call: Any, **rest: Any) -> Any:
    async def edit(operation: ApplyPatchOperation) -> Any:
        fields = ("type", "path", "diff", "move_to")
        args = {name: it for name in fields if (it := getattr(operation, name)) is not None}

        def start(judged: dict[str, Any]) -> Any:
            rewritten = replace(operation, **{name: judged.get(name) for name in fields})  # type: ignore[arg-type]
            return getattr(call.apply_patch_tool.editor, rewritten.type)(rewritten)

        id = operation.call_id or "apply_patch"
        result = await _call(run, id, "apply_patch", args, start, _show_patch)
        if result.blocked:
            raise ToolError(_text(result))  # Later operations of the same call do not run.
        if not (result.changed or result.notice):
            return result.original
        return ApplyPatchResult("failed" if result.is_error else "completed", _text(result))

    editor = SimpleNamespace(create_file=edit, update_file=edit, delete_file=edit)
    return await original(call=_with_tool(call, "apply_patch_tool", editor=editor), **rest)


async def custom(run: Run, original: Any, *, call: Any, **rest: Any) -> Any:
    tool = call.custom_tool

    async def invoke(context: Any, text: str) -> str:
        def start(judged: dict[str, Any]) -> Any:
            return tool.on_invoke_tool(context, judged["input"])

        return _text(await _call(run, context.tool_call_id, tool.name, {"input": text}, start))

    return await original(call=_with_tool(call, "custom_tool", on_invoke_tool=invoke), **rest)


async def computer(run: Run, original: Any, driver: Any, call: Any) -> Any:
    """The only result that the API takes is a screenshot, so a deny ends the run."""
    args = call.model_dump(include={"action", "actions"}, exclude_none=True)

    def start(judged: dict[str, Any]) -> Any:
        others = call.model_dump(exclude={"action", "actions"})
        return original(
            driver, call if same(args, judged) else call.model_validate(others | judged)
        )

    result = await _call(
        run, call.call_id, "computer", args, start, lambda _: ("screenshot", False)
    )
    if result.is_error:
        raise result.blocked or ToolError(result.value)
    return result.original
