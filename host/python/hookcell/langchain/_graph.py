"""The start and end of a run, and its input.

LangGraph checkpoints and streams a run's input before any middleware sees it, and tells middleware
nothing of a run that fails. So this module wraps `stream` and `astream` of compiled graphs, which
every other way to run one goes through. A graph with no guarded agent in it runs as before.
"""

import abc
import contextlib
import copy
import dataclasses
import functools
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, NamedTuple

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    RemoveMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.constants import START
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Overwrite

from .._agent import Guard, GuardOptions, Run, awaitable, entered
from .._host import Host
from .._outcome import Blocked
from ._messages import role_of, with_content

# Keys of `configurable`. LangGraph leaves those with this prefix out of what it stores and streams.
TURNS = "__pregel_hookcell_turns"
LISTENERS = "__pregel_hookcell_listeners"


class RunContext(NamedTuple):
    """What the caller gave to `invoke` or `stream`."""

    config: RunnableConfig
    context: Any


class Turn(NamedTuple):
    """A graph's run under one host, which the graphs inside it inherit."""

    run: Run
    thread: object
    judged: list[Any]
    """The content of each message that has passed `input`."""


class GraphGuard(AgentMiddleware[Any, Any, Any], abc.ABC):
    """The part of the middleware by which a graph is known to be guarded."""

    def __init__(self, host: Host, options: GuardOptions) -> None:
        self.guard = Guard(host, "langchain", options)

    def before_agent(self, state: Any, runtime: Any) -> None:
        """Gives the graph the node that `_own_guards` looks for."""

    @abc.abstractmethod
    def attach(self, graph: Any) -> None:
        """Is called before each run of the agent."""

    def run_in(self, config: RunnableConfig) -> Run:
        turn: Turn | None = (config["configurable"].get(TURNS) or {}).get(self.guard.host)
        if turn is None:
            raise RuntimeError("HookcellMiddleware works only in an agent from create_agent")
        return turn.run


def _own_guards(graph: Any) -> list[GraphGuard]:
    functions = (getattr(node.bound, "func", None) for node in graph.nodes.values())
    owners = (getattr(function, "__self__", None) for function in functions)
    return [owner for owner in owners if isinstance(owner, GraphGuard)]


def _inner_graphs(graph: Any) -> list[Any]:
    graphs = (inner for _, inner in graph.get_subgraphs(recurse=True))
    return [inner for inner in graphs if isinstance(inner, CompiledStateGraph)]


def _guards(graph: Any) -> list[Guard]:
    """An agent's own guards. A graph of agents has theirs, if they agree on the host."""
    if own := _own_guards(graph):
        return [it.guard for it in own]
    guards = [it.guard for inner in _inner_graphs(graph) for it in _own_guards(inner)]
    return guards[:1] if len({guard.host for guard in guards}) == 1 else []


def _tool_names(graph: Any) -> list[str]:
    nodes = (node for it in (graph, *_inner_graphs(graph)) for node in it.nodes.values())
    return list({name: 0 for node in nodes for name in getattr(node.bound, "tools_by_name", ())})


@contextlib.asynccontextmanager
async def _guarded(
    graph: Any, input: Any, given: Any, context: Any, *, blocking: bool
) -> AsyncIterator[tuple[Any, RunnableConfig]]:
    """Yields the judged input, and the config that carries the run to the middleware."""
    merged: dict[str, Any] = {}
    for config in (ensure_config(), graph.config or {}, given):
        merged |= config.get("configurable") or {}
    thread, turns = merged.get("thread_id"), dict(merged.get(TURNS) or {})
    asked = RunContext(given | {"configurable": merged}, context)
    for middleware in _own_guards(graph):
        middleware.attach(graph)
    async with contextlib.AsyncExitStack() as runs:
        for guard in _guards(graph):
            outer = turns.get(guard.host)
            outer = outer if outer and outer.thread == thread else None
            run = guard.open(
                thread,
                asked,
                tools=_tool_names(graph),
                blocking=blocking,
                within=outer.run if outer else None,
            )
            await runs.enter_async_context(run)
            turn = turns[guard.host] = Turn(run, thread, outer.judged if outer else [])
            input = await _judge_input(turn, input, is_inner=outer is not None)
        try:
            yield input, _carrying(given, turns, merged.get(LISTENERS))
        except Blocked as blocked:
            if blocked.record["interception_point"] == "pre_model_call":
                await _withdraw_request(graph, merged, blocked, blocking=blocking)
            raise


def _carrying(config: Any, turns: Mapping[Host, Turn], listeners: Any) -> Any:
    ours = {TURNS: turns, LISTENERS: None}
    config = config | {"configurable": (config.get("configurable") or {}) | ours}
    if not listeners:
        return config
    # A tool runs out of the caller's sight, but a guarded sub-agent in it may stream.
    callbacks = config.get("callbacks") or []
    if isinstance(callbacks, list):
        return config | {"callbacks": [*callbacks, *listeners]}
    callbacks = callbacks.copy()
    for listener in listeners:
        callbacks.add_handler(listener)
    return config | {"callbacks": callbacks}


async def _judge_input(turn: Turn, input: Any, *, is_inner: bool) -> Any:
    """The input, or a copy of it in which the messages are as they were judged."""
    if isinstance(input, Command):
        update = await _judge_input(turn, input.update, is_inner=is_inner)
        return dataclasses.replace(input, update=update)
    given = (
        input.get("messages") if isinstance(input, Mapping) else getattr(input, "messages", None)
    )
    items = given.value if isinstance(given, Overwrite) else given
    judged: Any = await _judge_messages(turn, items, is_inner=is_inner)
    if judged is items:
        return input
    judged = Overwrite(judged) if isinstance(given, Overwrite) else judged
    if isinstance(input, Mapping):
        return {**input, "messages": judged}
    input = copy.copy(input)
    object.__setattr__(input, "messages", judged)  # Its class may be frozen.
    return input


async def _judge_messages(turn: Turn, given: Any, *, is_inner: bool) -> Any:
    """Judges each new message of the user or the system, in whichever form it was given."""
    items = list(given) if isinstance(given, list) else [given]
    try:
        messages = convert_to_messages(items)
    except (ValueError, NotImplementedError):
        return given  # An agent refuses these itself, and another graph may mean something else.
    # A graph inside another is handed the whole conversation, of which only the end can be new.
    start = len(messages) - len(_unanswered(messages)) if is_inner else 0
    is_changed = False
    for index, message in enumerate(messages[start:], start):
        role = role_of(message)
        if role in ("assistant", "tool", "remove") or (is_inner and message.content in turn.judged):
            continue
        content = await turn.run.input(message.content, "system" if role == "system" else "user")
        turn.judged.append(content)
        if content is not message.content:
            items[index], is_changed = with_content(items[index], message, content), True
    if not is_changed:
        return given
    return items if isinstance(given, list) else items[0]


def _unanswered(messages: list[BaseMessage]) -> list[BaseMessage]:
    """The messages after the model's last."""
    replies = [index for index, it in enumerate(messages) if isinstance(it, AIMessage)]
    return messages[replies[-1] + 1 if replies else 0 :]


async def _withdraw_request(
    graph: Any, configurable: Mapping[str, Any], blocked: Blocked, *, blocking: bool
) -> None:
    """Takes what a denied request added out of the thread, or it would deny every later one."""
    is_outermost = not configurable.get("checkpoint_ns")
    if not is_outermost or not (graph.checkpointer or configurable.get("__pregel_checkpointer")):
        return
    latest = {"configurable": {k: it for k, it in configurable.items() if k != "checkpoint_id"}}
    read = awaitable(graph.get_state) if blocking else graph.aget_state
    write = awaitable(graph.update_state) if blocking else graph.aupdate_state
    withheld = {"content": f"The tool ran, but its result was {blocked}", "status": "error"}
    changes = [
        it.model_copy(update=withheld) if isinstance(it, ToolMessage) else RemoveMessage(id=id)
        for it in _unanswered((await read(latest)).values.get("messages", []))
        if (id := getattr(it, "id", None)) and role_of(it) != "system"
    ]
    if changes:
        await write(latest, {"messages": changes}, as_node=START)


def _wrap_graphs() -> None:
    graphs: Any = CompiledStateGraph
    # Looked up for each call, so that a tracing library can still patch the base class later.
    own = dict(vars(graphs))

    def unwrapped(graph: Any, name: str) -> Any:
        return own[name].__get__(graph) if name in own else getattr(super(graphs, graph), name)

    @functools.wraps(graphs.stream)
    def stream(self: Any, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        if not _guards(self):
            yield from unwrapped(self, "stream")(input, config, **options)
            return
        run = _guarded(self, input, config or {}, options.get("context"), blocking=True)
        with entered(run) as (input, config):
            yield from unwrapped(self, "stream")(input, config, **options)

    @functools.wraps(graphs.astream)
    async def astream(
        self: Any, input: Any, config: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        async with contextlib.AsyncExitStack() as stack:
            if _guards(self):
                run = _guarded(self, input, config or {}, options.get("context"), blocking=False)
                input, config = await stack.enter_async_context(run)
            chunks = unwrapped(self, "astream")(input, config, **options)
            async for chunk in await stack.enter_async_context(contextlib.aclosing(chunks)):
                yield chunk

    graphs.stream, graphs.astream = stream, astream


_wrap_graphs()
