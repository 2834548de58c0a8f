"""LangChain's `create_agent`, in each way that LangGraph can run it."""

import asyncio

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from hookcell.langchain import HookcellMiddleware

STREAM_MODES = ["messages", "values", "updates", "tools", "custom", "tasks", "checkpoints", "debug"]
# The OpenAI client's connections are shared, and belong to the loop that opened them.
LOOP = asyncio.new_event_loop()


def chat_model(url, **options):
    return ChatOpenAI(model="scripted", base_url=url, api_key="made-up", max_retries=0, **options)


def stored_text(saver):
    """Every checkpoint of every thread, with the writes of tasks that did not finish."""
    return repr([(it.checkpoint, it.metadata, it.pending_writes) for it in saver.list(None)])


@tool
def transfer_to_expert(runtime: ToolRuntime) -> Command:
    """Hands the conversation to the expert."""
    done = ToolMessage("Transferred", tool_call_id=runtime.tool_call_id)
    messages = [*runtime.state["messages"], done]
    return Command(goto="expert", graph=Command.PARENT, update={"messages": messages})


class Driver:
    modes = (
        "sync",
        "async-stream",
        "async",
        "sync-stream",
        "stream-events-v2",
        "stream-events-v3",
        "async-stream-events-v3",
        "sync-responses",
        "async-stream-responses",
    )
    lacks = {}  # noqa: RUF012

    def __init__(self, host, setup):
        self.host, self.setup, self.saver = host, setup, InMemorySaver()

    def agent(self, functions, *tools, **options):
        formats = dict.fromkeys(self.setup.artifacts, "content_and_artifact")
        tools = [
            *(tool(it, response_format=formats.get(it.__name__, "content")) for it in functions),
            *tools,
        ]
        guard = self.host and HookcellMiddleware(self.host, user=lambda run: run.context)
        model = chat_model(self.setup.url, use_responses_api=self.uses_responses)
        return create_agent(model, tools, middleware=[guard] if guard else [], **options)

    def graph(self, saver):
        setup, tools = self.setup, []
        if setup.handoff:
            graph = StateGraph(MessagesState)
            graph.add_node("front", self.agent(setup.tools, transfer_to_expert))
            graph.add_node("expert", self.agent(setup.handoff))
            return graph.add_edge(START, "front").compile(checkpointer=saver)
        if setup.subagent:
            helper = self.agent(setup.subagent)

            @tool
            def delegate(task: str) -> str:
                """Gives a task to a helper."""
                return helper.invoke({"messages": task})["messages"][-1].text

            tools.append(delegate)
        options = {"system_prompt": setup.system, "response_format": setup.structured}
        return self.agent(setup.tools, *tools, checkpointer=saver, **options)

    def turn(self, content, *, mode, conversation, user, shown):
        self.uses_responses, mode = "responses" in mode, mode.removesuffix("-responses")
        graph = self.graph(self.saver if conversation else None)
        config = {"configurable": {"thread_id": conversation}} if conversation else None
        given = {"messages": [{"role": "user", "content": content}]}
        call = getattr(Calls(graph, shown), mode.replace("-", "_").replace("async", "awaited"))
        state = call(given, config, context=user)
        state = LOOP.run_until_complete(state) if asyncio.iscoroutine(state) else state
        shown.events.append(state)
        if self.setup.structured:
            return state["structured_response"].model_dump()
        return state["messages"][-1].text

    def stored(self):
        return stored_text(self.saver)


class Calls:
    """Each method runs the graph in one mode, and returns its last state."""

    def __init__(self, graph, shown):
        self.graph, self.shown, self.state = graph, shown, None
        self.sync, self.awaited = graph.invoke, graph.ainvoke

    def note(self, namespace, mode, data):
        self.shown.events.append(repr(data))
        if mode == "messages" and isinstance(data[0], AIMessage):
            self.shown.deltas.append(data[0].text)
        elif mode == "messages" and isinstance(data[0], dict):
            self.shown.deltas.append(data[0].get("delta", {}).get("text", ""))
        elif mode == "values" and not namespace:
            self.state = data

    def sync_stream(self, *args, **options):
        for chunk in self.graph.stream(*args, stream_mode=STREAM_MODES, subgraphs=True, **options):
            self.note(*chunk)
        return self.state

    async def awaited_stream(self, *args, **options):
        chunks = self.graph.astream(*args, stream_mode=STREAM_MODES, subgraphs=True, **options)
        async for chunk in chunks:
            self.note(*chunk)
        return self.state

    async def stream_events_v2(self, *args, **options):
        events = self.graph.astream_events(*args, version="v2", **options)
        async for event in events:
            if event["event"] == "on_chat_model_stream":
                self.shown.deltas.append(event["data"]["chunk"].text)
            # The first event hands the caller's own argument back.
            if event["data"].get("input") is not args[0]:
                self.shown.events.append(repr(event))
        return event["data"]["output"]

    def note_event(self, event):
        self.note(event["params"]["namespace"], event["method"], event["params"]["data"])

    def stream_events_v3(self, *args, **options):
        for event in self.graph.stream_events(*args, version="v3", **options):
            self.note_event(event)
        return self.state

    async def awaited_stream_events_v3(self, *args, **options):
        async for event in await self.graph.astream_events(*args, version="v3", **options):
            self.note_event(event)
        return self.state
