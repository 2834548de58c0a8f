"""Guards OpenAI Agents: `HookcellRunner(host).run(agent, ...)`, in place of `Runner.run`."""

import copy
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, Unpack

from agents import Agent, RunResult, RunResultStreaming, RunState
from agents.run import AgentRunner
from agents.run_internal.run_steps import QueueCompleteSentinel

from .._agent import Guard, GuardOptions
from .._host import Host
from .._outcome import Blocked
from . import _patches
from ._history import StoredTurn
from ._items import judge_input

__all__ = ["HookcellRunner"]

_starting: ContextVar["HookcellRunner | None"] = ContextVar("hookcell.runner", default=None)


class HookcellRunner(AgentRunner):
    """Has the methods of `Runner`, and judges every step of each agent that a run reaches.

    The session is the stored one of the run's `session`, `conversation_id` or `group_id`. An option
    that is a function gets the run's `context`.
    """

    def __init__(self, host: Host, **options: Unpack[GuardOptions]) -> None:
        self._guard = Guard(host, "openai-agents", options)

    async def run(self, starting_agent: Agent[Any], input: Any, **kwargs: Any) -> RunResult:
        state = input if isinstance(input, RunState) else None
        given = None if state else input
        async with self._guarding(starting_agent, given, state, kwargs) as judged:
            return await super().run(starting_agent, state or judged, **kwargs)

    def run_streamed(
        self, starting_agent: Agent[Any], input: Any, **kwargs: Any
    ) -> RunResultStreaming:
        # This cannot wait for a verdict. The task that it starts does, in `_start_streaming`.
        token = _starting.set(self)
        try:
            return super().run_streamed(starting_agent, input, **kwargs)
        finally:
            _starting.reset(token)

    @asynccontextmanager
    async def _guarding(
        self, agent: Agent[Any], input: Any, state: RunState[Any] | None, options: Mapping[str, Any]
    ) -> AsyncIterator[Any]:
        """Guards the code in its block, and gives it the judged input."""
        session, context = options.get("session"), options.get("context")
        if context is None and state is not None and state._context is not None:
            context = state._context.context
        conversation = await _conversation(options, state)
        run = self._guard.open(conversation, context, tools=[tool.name for tool in agent.tools])
        async with run:
            turn = None
            if input is not None:
                input = await judge_input(run, input, is_all_new=session is not None)
                turn = None if session is None else await StoredTurn.begin(session, context, input)
            try:
                with _patches.guarding(run):
                    yield input
            except Blocked as blocked:
                if turn and blocked.record["interception_point"] == "pre_model_call":
                    await turn.forget()
                raise


async def _conversation(options: Mapping[str, Any], state: RunState[Any] | None) -> str | None:
    if (session := options.get("session")) is not None:
        try:
            return str(session.session_id)
        except ValueError:  # A session on OpenAI's servers has no id until it is first used.
            await session.get_items(1)
            return str(session.session_id)
    config = options.get("run_config")
    group = (
        config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None)
    )
    if state is not None:
        group = state._conversation_id or group or getattr(state._trace_state, "group_id", None)
    return options.get("conversation_id") or group


async def _start_streaming(original: Any, **kwargs: Any) -> None:
    runner, result = _starting.get(), kwargs["streamed_result"]
    if runner is None:
        return await original(**kwargs)  # type: ignore[no-any-return]
    _starting.set(None)  # A run that one of its tools starts is not this runner's.
    state = kwargs["run_state"] if kwargs["is_resumed_state"] else None
    given = None if state else kwargs["starting_input"]
    options = kwargs | {"context": kwargs["context_wrapper"].context}
    try:
        if given is not None:
            _set_input(result, kwargs, [])
        async with runner._guarding(kwargs["starting_agent"], given, state, options) as judged:
            if given is not None:
                _set_input(result, kwargs, judged)
            await original(**kwargs)
    finally:
        if not result.is_complete:
            result.is_complete = True
            result._event_queue.put_nowait(QueueCompleteSentinel())
    return None


def _set_input(result: RunResultStreaming, kwargs: dict[str, Any], input: Any) -> None:
    kwargs["starting_input"] = input
    result.input = result._original_input = copy.copy(input)
    kwargs["run_state"]._original_input = copy.copy(input)


_patches.install(_start_streaming)
