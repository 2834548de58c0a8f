"""One call of a tool."""

import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from agent_framework import (
    Content,
    FunctionInvocationContext,
    FunctionMiddleware,
    FunctionTool,
    MiddlewareFailure,
    MiddlewareTermination,
)
from agent_framework._tools import (
    _FUNCTION_RESULT_CARRIER_CONTEXT_KEY,
    _FunctionArgumentsChangedAfterApproval,
)
from agent_framework.exceptions import UserInputRequiredException

from .._agent import Run, call_tool, declaration, same
from ._messages import rebuild_contents, show_contents

_CONTROL_FLOW = (
    MiddlewareFailure,
    MiddlewareTermination,
    UserInputRequiredException,
    _FunctionArgumentsChangedAfterApproval,
)


class ToolGuard(FunctionMiddleware):
    """The tool calls of one run."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def process(
        self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]
    ) -> None:
        tool, given = context.function, dict(context.arguments)

        async def execute(args: dict[str, Any]) -> list[Content]:
            if not same(given, args):
                context.arguments = args
            await call_next()
            return FunctionTool.parse_result(context.result)

        judged = await call_tool(
            self._run,
            context.metadata.get("call_id") or uuid.uuid4().hex,
            tool.name,
            given,
            execute,
            show=lambda contents: (show_contents(contents), False),
            passes=lambda error: isinstance(error, _CONTROL_FLOW),
            declared=declaration(tool.name, tool.description, tool.parameters()),
        )
        if judged.error:
            raise judged.error
        if judged.changed:
            # An MCP tool leaves a copy of its raw result here, for the application.
            context.metadata.pop(_FUNCTION_RESULT_CARRIER_CONTEXT_KEY, None)
            context.result = rebuild_contents(judged.original or [], judged.value)
        if judged.notice:
            result = FunctionTool.parse_result(context.result)
            context.result = [*result, Content.from_text(judged.notice)]
