"""The middleware, whose hooks each have a synchronous and an asynchronous form."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langgraph.config import get_config

from .._agent import GuardOptions, Run, awaitable, complete
from .._host import Host
from ._graph import GraphGuard
from ._model import call_model
from ._tools import run_checked, run_tool


class HookcellMiddleware(GraphGuard):
    """Puts every step of an agent to `host`. The session is the run's `thread_id`.

    An option that is a function gets a `RunContext`. A denied tool call is an error that the model
    reads, and any other deny raises `hookcell.Blocked`. With `interrupt=True`, a call that waits
    for a deferred approval pauses the run instead, and is tried again when the run is resumed.
    """

    def __init__(
        self, host: Host, *, interrupt: bool = False, **options: Unpack[GuardOptions]
    ) -> None:
        super().__init__(host, options)
        self._interrupts = interrupt

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return complete(call_model(self._run(), request, awaitable(handler)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await call_model(self._run(), request, handler)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return complete(run_tool(self._run(), request, awaitable(handler), self._interrupts))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        return await run_tool(self._run(), request, handler, self._interrupts)

    def attach(self, graph: Any) -> None:
        """Adds a last check between all the middleware and the tools, whatever their order."""
        node, host = graph.nodes["tools"].bound, self.guard.host
        attached = vars(node).setdefault("_hookcell_hosts", set())
        if host in attached:
            return
        wrap, awrap = node._wrap_tool_call, node._awrap_tool_call
        node._wrap_tool_call = lambda request, execute: wrap(
            request, lambda last: complete(run_checked(host, awaitable(execute), last))
        )
        node._awrap_tool_call = lambda request, execute: awrap(
            request, functools.partial(run_checked, host, execute)
        )
        attached.add(host)

    def _run(self) -> Run:
        return self.run_in(get_config())
