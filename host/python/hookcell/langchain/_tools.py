"""One call of a tool."""

import contextlib
import dataclasses
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.callbacks import AsyncCallbackManager, CallbackManager
from langchain_core.messages import BaseMessage, ToolMessage, convert_to_messages
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.types import Command, Overwrite, interrupt

from .._agent import Run, ToolResult, call_tool, declaration, same, with_notice
from .._agent.tool import current_call, judge_call
from .._agent.values import as_text
from .._host import Host
from .._outcome import Blocked
from .._values import has_json_form, restore, show
from ._graph import LISTENERS, TURNS
from ._streaming import is_listener


async def run_tool(
    run: Run, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]], interrupts: bool
) -> Any:
    call, results, events = request.tool_call, _Results(request), _Events(request, run.blocking)

    async def execute(args: dict[str, Any]) -> Any:
        await events.start()
        with events.hidden():
            return await handler(request.override(tool_call=call | {"args": args}))

    try:
        judged = await call_tool(
            run,
            call["id"] or call["name"],
            call["name"],
            call["args"],
            execute,
            show=results.show,
            passes=lambda error: isinstance(error, GraphBubbleUp) or is_invalid_resume(error),
            declared=_declared(request),
        )
        if judged.error:
            raise judged.error
        if interrupts and judged.blocked:
            _pause_if_pending(judged.blocked, request)
        is_answer = request.tool is not None and request.tool.return_direct
        result = results.rebuild(judged, notice=None if is_answer else judged.notice)
        if is_answer and isinstance(result, ToolMessage):
            result = await _as_output(run, result)
    except Exception as error:
        await events.end("on_tool_error", error)
        raise
    await events.end("on_tool_end", result)
    return result


async def run_checked(
    host: Host, execute: Callable[[Any], Awaitable[Any]], request: ToolCallRequest
) -> Any:
    """Judges a call again if later middleware has changed it, as a reviewer's edit does."""
    running, call = current_call(host), request.tool_call
    if running is None or (running.name == call["name"] and same(running.args, call["args"])):
        return await execute(request)
    judged = await judge_call(running.run, call["id"] or call["name"], call["name"], call["args"])
    if judged.blocked:
        return _Results(request).rebuild(judged, notice=None)
    running.name, running.args = call["name"], judged.value
    return await execute(request.override(tool_call=call | {"args": judged.value}))


def _pause_if_pending(blocked: Blocked, request: ToolCallRequest) -> None:
    """A resumed run starts the call over, so it is never paused once the tool has run."""
    if blocked.question is None or blocked.record["interception_point"] != "pre_tool_call":
        return
    call = request.tool_call
    value = {"question": blocked.question, "tool": call["name"], "tool_call_id": call["id"]}
    # `interrupt` returns once for each earlier resume. Its value approves nothing.
    while True:
        interrupt(value)


def _declared(request: ToolCallRequest) -> dict[str, Any] | None:
    if request.tool is None:
        return None
    function = convert_to_openai_function(request.tool)
    return declaration(function["name"], function.get("description"), function.get("parameters"))


async def _as_output(run: Run, result: ToolMessage) -> ToolMessage:
    """A deny is not raised here, since a call with no result would spoil the thread."""
    try:
        return result.model_copy(update={"content": _content(await run.output(result.content))})
    except Blocked as blocked:
        text = f"The tool ran, but its result was {blocked}"
        return result.model_copy(update={"content": text, "status": "error", "artifact": None})


class _Results:
    """The messages that a tool adds to the conversation, by itself or in a `Command`."""

    def __init__(self, request: ToolCallRequest) -> None:
        self._call = request.tool_call
        state = request.state
        history = state.get("messages") if isinstance(state, dict) else None
        self._count = 0
        self._earlier = {it.id: it for it in history or [] if isinstance(it, BaseMessage)}

    def show(self, result: Any) -> tuple[Any, bool]:
        messages: list[BaseMessage] = []

        def collect(message: BaseMessage) -> BaseMessage:
            messages.append(message)
            return message

        self._map(result, collect)
        values = [_value(it) for it in messages]
        self._count = len(values)
        is_error = any(getattr(it, "status", None) == "error" for it in messages)
        return values[0] if len(values) == 1 else values, is_error

    def rebuild(self, judged: ToolResult, notice: str | None) -> Any:
        if not judged.changed and not notice:
            return judged.original
        if judged.original is not None:
            values = [judged.value] if self._count == 1 else judged.value
            if isinstance(values, list) and len(values) == self._count:
                rest = iter(values)
                return self._map(judged.original, lambda it: _with_value(it, next(rest), notice))
        return ToolMessage(
            with_notice(as_text(judged.value), notice),
            tool_call_id=self._call["id"],
            name=self._call["name"],
            status="error" if judged.is_error else "success",
        )

    def _map(self, result: Any, change: Callable[[BaseMessage], BaseMessage]) -> Any:
        if isinstance(result, list):
            return [self._map(item, change) for item in result]
        if isinstance(result, Overwrite):
            return Overwrite(self._map_update(result.value, change))
        if isinstance(result, BaseMessage):
            # A hand-off carries the conversation so far, which has been judged.
            is_earlier = result.type == "remove" or self._earlier.get(result.id) == result
            return result if is_earlier else change(result)
        update = result.update if isinstance(result, Command) else None
        if not isinstance(update, dict) or "messages" not in update:
            return result
        messages = self._map_update(update["messages"], change)
        return dataclasses.replace(result, update=update | {"messages": messages})

    def _map_update(self, messages: Any, change: Callable[[BaseMessage], BaseMessage]) -> Any:
        if not isinstance(messages, Overwrite):
            messages = convert_to_messages(messages if isinstance(messages, list) else [messages])
        return self._map(messages, change)


def _value(message: BaseMessage) -> Any:
    artifact = getattr(message, "artifact", None)
    if artifact is None:
        return message.content
    shown = show(artifact) if has_json_form(artifact) else str(artifact)
    return {"content": message.content, "artifact": shown}


def _with_value(message: BaseMessage, value: Any, notice: str | None) -> BaseMessage:
    update: dict[str, Any] = {}
    if (artifact := getattr(message, "artifact", None)) is not None:
        has_both = isinstance(value, dict) and "content" in value
        seen, value = (value.get("artifact"), value["content"]) if has_both else (None, value)
        if has_json_form(artifact):
            update["artifact"] = restore(artifact, seen)
        elif seen != str(artifact):
            update["artifact"] = seen
    content = _content(value)
    if notice and isinstance(message, ToolMessage):
        is_text = isinstance(content, str)
        block = {"type": "text", "text": notice}
        content = with_notice(content, notice) if is_text else [*content, block]
    return message.model_copy(update=update | {"content": content})


def _content(value: Any) -> Any:
    is_blocks = isinstance(value, list) and all(isinstance(it, str | dict) for it in value)
    return value if is_blocks else as_text(value)


class _Events:
    """Reports the call to the caller's streams, which would otherwise hear its raw result."""

    def __init__(self, request: ToolCallRequest, blocking: bool) -> None:
        self._request = request
        self._blocking = blocking
        # The dictionary that LangGraph runs this one call with.
        self._config: Any = request.runtime.config
        handlers = getattr(self._config.get("callbacks"), "handlers", [])
        self._listeners = [handler for handler in handlers if is_listener(handler)]
        self._reported: Any = None

    async def start(self) -> None:
        if not self._listeners or self._request.tool is None:
            return
        call, parent = self._request.tool_call, self._config["callbacks"]
        manager = (CallbackManager if self._blocking else AsyncCallbackManager)(
            self._listeners,
            parent_run_id=parent.parent_run_id,
            tags=list(parent.inheritable_tags),
            metadata=dict(parent.inheritable_metadata),
        )
        tool = {"name": call["name"], "description": self._request.tool.description}
        started: Any = manager.on_tool_start(
            tool, str(call["args"]), inputs=call["args"], tool_call_id=call["id"]
        )
        self._reported = started if self._blocking else await started

    async def end(self, event: str, outcome: Any) -> None:
        if self._reported:
            sent = getattr(self._reported, event)(
                outcome, tool_call_id=self._request.tool_call["id"]
            )
            if not self._blocking:
                await sent

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        config, before = self._config, dict(self._config)
        if self._listeners:
            config["callbacks"] = config["callbacks"].copy()
            for listener in self._listeners:
                config["callbacks"].remove_handler(listener)
        # An agent inside the tool is a sub-agent, and no part of this graph's turn.
        config["configurable"] = config["configurable"] | {TURNS: None, LISTENERS: self._listeners}
        try:
            yield
        finally:
            config.update(before)
