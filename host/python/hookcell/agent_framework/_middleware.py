"""The start and end of a run, and its input."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Unpack

from agent_framework import (
    AgentContext,
    AgentMiddleware,
    AgentResponseUpdate,
    ChatMiddlewareLayer,
    Message,
    ResponseStream,
    normalize_tools,
)

from .._agent import Guard, GuardOptions, Run
from .._host import Host
from .._outcome import Blocked
from ._messages import content_of, with_content
from ._model import ModelGuard, keep_innermost
from ._tools import ToolGuard


class HookcellMiddleware(AgentMiddleware):
    """Puts every step of an agent to `host`. The session is the `AgentSession`'s id.

    An option that is a function gets the run's `AgentContext`. A denied tool call is an error that
    the model reads, and any other deny raises `hookcell.Blocked`.
    """

    def __init__(self, host: Host, **options: Unpack[GuardOptions]) -> None:
        self._guard = Guard(host, "agent-framework", options)

    async def process(
        self, context: AgentContext, call_next: Callable[[], Awaitable[None]]
    ) -> None:
        client = getattr(context.agent, "client", None)
        if not isinstance(client, ChatMiddlewareLayer):
            raise TypeError("HookcellMiddleware needs an Agent whose chat client takes middleware")
        keep_innermost(client)
        conversation = context.session.session_id if context.session else None
        run = self._guard.open(conversation, context, tools=_tool_names(context))
        others = context.client_kwargs.get("middleware") or []
        context.client_kwargs["middleware"] = [*others, ToolGuard(run), ModelGuard(run)]
        async with contextlib.AsyncExitStack() as ending:
            await ending.enter_async_context(run)
            await ending.enter_async_context(_rewinding(context))
            context.messages = [await _judge_input(run, it) for it in context.messages]
            await call_next()
            if isinstance(context.result, ResponseStream):
                context.result = _ending_with(context.result, ending.pop_all())


def _tool_names(context: AgentContext) -> list[str]:
    own = getattr(context.agent, "default_options", {}).get("tools")
    tools = [*normalize_tools(own), *normalize_tools(context.tools)]
    return [name for tool in tools if isinstance(name := getattr(tool, "name", None), str)]


async def _judge_input(run: Run, message: Message) -> Message:
    content = content_of(message)
    if message.role in ("assistant", "tool") or not content:
        return message
    judged = await run.input(content, "system" if message.role == "system" else "user")
    return message if judged is content else with_content(message, judged)


@contextlib.asynccontextmanager
async def _rewinding(context: AgentContext) -> AsyncIterator[None]:
    """Where the provider keeps the history, the turn after a deny goes on from before this one."""
    before = context.session.service_session_id if context.session else None
    try:
        yield
    except Blocked:
        if context.session:
            context.session.service_session_id = before
        raise


def _ending_with(
    stream: ResponseStream[Any, Any], ending: contextlib.AsyncExitStack
) -> ResponseStream[Any, Any]:
    """A streamed run does its work, and ends, while the caller reads it."""

    async def updates() -> AsyncIterator[AgentResponseUpdate]:
        async with ending, stream:
            async for update in stream:
                yield update
            await stream.get_final_response()

    return ResponseStream(updates(), finalizer=lambda _: stream.get_final_response())
