"""One call of a model.

Streams, event APIs and tracers all hear from the model's callbacks, before middleware gets its
reply. So the agent is given a copy of its model that judges the reply before it calls them.
"""

import contextlib
import functools
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import AutoStrategy, ProviderStrategy, ToolStrategy
from langchain_core.exceptions import ModelError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableWithFallbacks, ensure_config
from langchain_core.runnables.base import RunnableBindingBase

from .._agent import Reply, Run, awaitable, complete, rewrite_each
from .._outcome import Blocked
from .._values import restore
from ._messages import blocks_of, calls_of, rebuild, show, with_blocks, with_calls
from ._streaming import Relay


class ModelCallBlocked(Blocked, ModelError):  # noqa: N818 - as `Blocked`
    """LangChain does not retry a `ModelError`, which would ask for a verdict again and again."""


class ModelCall:
    """One step of the agent. Middleware may try it again, or with another model."""

    def __init__(self, run: Run, response_format: Any) -> None:
        self.run = run
        self.blocked: Blocked | None = None
        self.reply_ids: set[str | None] = set()
        self._response_format = response_format
        self._request: list[BaseMessage] | None = None

    @contextlib.contextmanager
    def keeping_deny(self) -> Iterator[None]:
        try:
            yield
        except Blocked as blocked:
            self.blocked = ModelCallBlocked(*blocked.args)
            raise self.blocked from None

    async def judge_request(self, model: str, messages: list[BaseMessage]) -> list[BaseMessage]:
        if messages != self._request:
            shown = [show(it) for it in messages]
            judged = await self.run.request(model, shown)
            self._request = rewrite_each(messages, shown, judged, rebuild)
        return list(self._request)

    async def generate(
        self, model: Any, messages: list[BaseMessage], manager: Any, generate: Callable[..., Any]
    ) -> ChatResult:
        if self.blocked:  # Trying again must not get round a deny.
            raise self.blocked
        with self.keeping_deny():
            messages = await self.judge_request(_name(model), messages)
            async with Reply(self.run, _name(model)) as reply:
                streams = self._response_format is None
                relay = Relay(reply, manager, blocking=self.run.blocking, streams=streams)
                result = await generate(messages, run_manager=relay.manager_for_model())
                message = await self.judge_reply(reply, result.generations[0].message, relay)
        self.reply_ids.add(message.id)
        return ChatResult(
            generations=[ChatGeneration(message=message)], llm_output=result.llm_output
        )

    async def judge_reply(self, reply: Reply, message: Any, relay: Relay | None = None) -> Any:
        blocks, calls, metadata = blocks_of(message), calls_of(message), message.response_metadata
        reason = metadata.get("finish_reason") or metadata.get("stop_reason")
        finish = reply.finish if self._response_format is None else reply.finish_structured
        judged = await finish(blocks, calls, reason)
        if judged.blocks is not blocks:
            message = with_blocks(message, judged.blocks)
        # A structured answer may come as the arguments of a call that no tool runs.
        final_calls = [
            call | {"args": await self.run.output(call["args"])} if self._is_answer(call) else call
            for call in judged.tool_calls
        ]
        if judged.tool_calls is not calls or final_calls != calls:
            message = with_calls(message, final_calls)
        if relay:
            await relay.finish(judged.rest, message)
        return message

    def _is_answer(self, call: dict[str, Any]) -> bool:
        strategy = self._response_format
        if strategy is None or isinstance(strategy, ProviderStrategy):
            return False
        if not isinstance(strategy, ToolStrategy):
            schema = strategy.schema if isinstance(strategy, AutoStrategy) else strategy
            strategy = ToolStrategy(schema)
        names = [spec.name for spec in strategy.schema_specs]
        # LangChain makes up such a name for a schema that has no title.
        return call["name"] in names or call["name"].startswith("response_format_")


_calls: ContextVar[ModelCall] = ContextVar("hookcell.model_call")


async def call_model(
    run: Run, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]]
) -> ModelResponse[Any]:
    call, model = ModelCall(run, request.response_format), _judging(request.model)
    system = [request.system_message] if request.system_message else []
    with call.keeping_deny():
        messages = await call.judge_request(_name(model), [*system, *request.messages])
    has_system = system and messages and isinstance(messages[0], SystemMessage)
    members: dict[str, Any] = {"system_message": messages.pop(0) if has_system else None}
    token = _calls.set(call)
    try:
        members |= {"model": model, "messages": messages}
        response = await handler(_Request(**vars(request) | members))
    finally:
        _calls.reset(token)
    if call.blocked:  # Retrying middleware turns an exception into a reply.
        raise call.blocked
    return await _judge_other_replies(call, _name(model), response)


async def _judge_other_replies(
    call: ModelCall, model: str, response: ModelResponse[Any]
) -> ModelResponse[Any]:
    """Middleware may answer in the model's place, as a cache does."""
    result = list(response.result)
    for index, message in enumerate(result):
        if isinstance(message, AIMessage) and message.id not in call.reply_ids:
            result[index] = await call.judge_reply(Reply(call.run, model), message)
    structured = response.structured_response
    if structured is not None and not call.reply_ids:
        structured = restore(structured, await call.run.output(structured))
    return ModelResponse(result, structured)


class _Request(ModelRequest[Any]):
    """Keeps the call guarded if later middleware picks another model."""

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        if "model" in overrides:
            overrides["model"] = _judging(overrides["model"])
        return super().override(**overrides)


class _Judging:
    """Mixed into a chat model's class, so that middleware still recognizes its provider."""

    def _generate_with_cache(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        model: Any = super()
        generate = functools.partial(awaitable(model._generate_with_cache), stop=stop, **kwargs)
        return complete(_calls.get().generate(self, messages, run_manager, generate))

    async def _agenerate_with_cache(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        model: Any = super()
        generate = functools.partial(model._agenerate_with_cache, stop=stop, **kwargs)
        return await _calls.get().generate(self, messages, run_manager, generate)


@functools.cache
def _judging_class(base: type) -> type:
    return type(base.__name__, (_Judging, base), {"__module__": base.__module__})


def _judging(model: Any) -> Any:
    """A copy of `model` that judges what it is sent and what it says."""
    if isinstance(model, _Judging):
        return model
    if isinstance(model, BaseChatModel):
        model = model.model_copy()
        object.__setattr__(model, "__class__", _judging_class(cast(type, type(model))))
        return model
    if isinstance(model, RunnableBindingBase):
        return model.model_copy(update={"bound": _judging(model.bound)})
    if isinstance(model, RunnableWithFallbacks):
        first, *others = map(_judging, model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if hasattr(model, "_configurable_fields"):  # From `init_chat_model`.
        return _judging(model._model(ensure_config()))
    raise TypeError(f"HookcellMiddleware needs a chat model, and got {type(model).__name__}")


def _name(model: Any) -> str:
    names: Sequence[Any] = [getattr(model, it, None) for it in ("model_name", "model", "model_id")]
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)
