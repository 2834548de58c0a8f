"""Plays a scenario through Pydantic AI."""

import asyncio
import functools

import httpx2
from pydantic_ai import Agent, AgentRunResultEvent, ToolReturn, capture_run_messages
from pydantic_ai.messages import PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from hookcell.pydantic_ai import HookcellCapability


def chat_model(url):
    http = httpx2.AsyncClient(verify=False)  # The URL is plain HTTP, and certificates load slowly.
    provider = OpenAIProvider(base_url=url, api_key="made-up", http_client=http)
    return OpenAIChatModel("scripted", provider=provider)


def with_artifact(function):
    @functools.wraps(function)
    def tool(**args):
        content, artifact = function(**args)
        return ToolReturn(content, metadata=artifact)

    return tool


def keep(event, shown):
    shown.events.append(repr(event))
    if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
        shown.deltas.append(event.part.content)
    elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
        shown.deltas.append(event.delta.content_delta)


class Driver:
    modes = ("sync", "stream_events", "async", "stream_handler", "stream_iter")
    lacks = {"handoff": "a hand-off is an output function, which test_pydantic_ai.py covers"}  # noqa: RUF012

    def __init__(self, host, setup):
        self.host, self.setup = host, setup
        self.histories, self.captured = {}, []

    def agent(self, functions, conversation, **options):
        guards = []
        if self.host:
            single = conversation is None
            guards = [HookcellCapability(self.host, single_turn=single, user=lambda ctx: ctx.deps)]
        tools = [
            with_artifact(it) if it.__name__ in self.setup.artifacts else it for it in functions
        ]
        return Agent(chat_model(self.setup.url), tools=tools, capabilities=guards, **options)

    def turn(self, content, *, mode, conversation, user, shown):
        setup = self.setup

        async def delegate(task: str) -> str:
            """Has another agent do a task."""
            other = self.agent(setup.subagent, conversation)
            return (await other.run(task)).output

        tools = [*setup.tools, *([delegate] if setup.subagent else [])]
        output = setup.structured or str
        agent = self.agent(tools, conversation, instructions=setup.system, output_type=output)
        prompt = content if isinstance(content, str) else [block["text"] for block in content]
        history = self.histories.get(conversation)
        options = {"conversation_id": conversation, "message_history": history, "deps": user}
        with capture_run_messages() as messages:
            self.captured.append(messages)
            if mode == "sync":
                result = agent.run_sync(prompt, **options)
            else:
                result = asyncio.run(self.run(agent, mode, prompt, options, shown))
        if conversation:
            self.histories[conversation] = result.all_messages()
        shown.events.append(repr(result.new_messages()))
        return result.output.model_dump() if setup.structured else result.output

    async def run(self, agent, mode, prompt, options, shown):
        async def handle(_context, events):
            async for event in events:
                keep(event, shown)

        if mode == "stream_events":
            async with agent.run_stream_events(prompt, **options) as events:
                async for event in events:
                    if isinstance(event, AgentRunResultEvent):
                        return event.result
                    keep(event, shown)
        if mode == "stream_iter":
            async with agent.iter(prompt, **options) as run:
                async for node in run:
                    if agent.is_model_request_node(node) or agent.is_call_tools_node(node):
                        async with node.stream(run.ctx) as events:
                            await handle(None, events)
            return run.result
        handler = handle if mode == "stream_handler" else None
        return await agent.run(prompt, event_stream_handler=handler, **options)

    def stored(self):
        """An application stores a run's messages, and after an error it can capture them."""
        return repr([self.histories, self.captured[-1:]])
