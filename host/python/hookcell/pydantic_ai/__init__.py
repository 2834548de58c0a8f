"""Guards a Pydantic AI agent: `Agent(model, capabilities=[HookcellCapability(host)])`."""

import copy
from dataclasses import replace
from typing import Any, Self, Unpack

from pydantic_ai import AgentRunResult, ModelRequestNode, RunContext, UserPromptNode
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import CallDeferred, UserError
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.tools import ToolDefinition

from .._agent import Guard, GuardOptions, Run
from .._host import Host
from . import _tools
from ._content import rebuild_prompt, show_prompt
from ._model import GuardedModel
from ._request import judge_request

__all__ = ["HookcellCapability"]


class HookcellCapability(AbstractCapability[Any]):
    """Judges every step of an agent, in the stored session of the run's `conversation_id`.

    Pydantic AI gives every run such an id, and `message_history` carries it to the next turn. With
    `single_turn=True`, each run has a session of its own instead, which ends with it. An option
    that is a function gets the `RunContext`.
    """

    def __init__(
        self, host: Host, *, single_turn: bool = False, **options: Unpack[GuardOptions]
    ) -> None:
        self._guard = Guard(host, "pydantic-ai", options)
        self._single_turn = single_turn
        self._opened: Run | None = None
        self._model: GuardedModel | None = None
        self._deferred: set[str] = set()

    @property
    def _run(self) -> Run:
        if self._opened is None:
            raise UserError("HookcellCapability cannot guard a step outside its agent's run")
        return self._opened

    # Two guards are never the same one, though a dataclass would find their fields equal.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @classmethod
    def get_serialization_name(cls) -> None:
        """A host cannot be written in an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        """Next to the model and the tools, so that traces and other hooks get what passed."""
        return CapabilityOrdering(position="innermost")

    def durable_unsupported_reason(self, spec: object) -> str:
        return "a replayed step would be judged, and counted, a second time"

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        if ctx.realtime:
            raise UserError("HookcellCapability cannot guard a realtime session")
        guard = copy.copy(self)
        conversation = None if self._single_turn else ctx.conversation_id
        guard._opened = self._guard.open(conversation, ctx, tools=_tools.names(ctx))
        guard._deferred = set()
        return guard

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> AgentRunResult[Any]:
        async with self._run:
            result: AgentRunResult[Any] = await handler()
            return result

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        if isinstance(node, UserPromptNode):
            await self._judge_new_messages(ctx)
            if node.user_prompt is not None:
                node.user_prompt = await self._input(node.user_prompt)
            if node.deferred_tool_results is not None:
                self._deferred.update(node.deferred_tool_results.calls)
        elif isinstance(node, ModelRequestNode) and self._deferred:
            await _tools.judge_deferred_results(self._run, ctx, node.request, self._deferred)
        return node

    async def _judge_new_messages(self, ctx: RunContext[Any]) -> None:
        """A chat front end sends its prompt at the end of the history, as no run's message."""
        start = len(ctx.messages)
        while start and _is_new_request(ctx.messages[start - 1]):
            start -= 1
        # They are out of the history until they have passed.
        requests: list[Any] = ctx.messages[start:]
        del ctx.messages[start:]
        for request in requests:
            parts: list[Any] = [
                replace(part, content=await self._input(part.content))
                if isinstance(part, UserPromptPart)
                else part
                for part in request.parts
            ]
            ctx.messages.append(replace(request, parts=parts))

    async def _input(self, prompt: Any) -> Any:
        shown = show_prompt(prompt)
        judged = await self._run.input(shown)
        return prompt if judged is shown else rebuild_prompt(prompt, judged)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        await judge_request(self._run, request_context, ctx.messages)
        return request_context

    def get_wrapper_model(self, model: Model) -> Model:
        self._model = GuardedModel(model, self._run)
        return self._model

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """A wrapper that sends requests by itself, as one for batches does, goes around ours."""
        model = self._model or GuardedModel(request_context.model, self._run)
        if model.has_answered:
            return response
        settings, parameters = (
            request_context.model_settings,
            request_context.model_request_parameters,
        )
        return await model.judge(response, settings, parameters)

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        if tool_def.kind == "external":
            await _tools.judge_external_call(self._run, call)
            self._deferred.add(call.tool_call_id)
        return args

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Any,
    ) -> Any:
        try:
            return await _tools.execute(self._run, ctx, call, tool_def, args, handler)
        except CallDeferred:
            self._deferred.add(call.tool_call_id)
            raise

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        return await _tools.process_output(self._run, output_context, output, handler)


def _is_new_request(message: object) -> bool:
    return isinstance(message, ModelRequest) and message.run_id is None
