"""Plays a scenario through OpenAI Agents."""

import asyncio
from dataclasses import dataclass

import httpx2
from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from hookcell.openai_agents import HookcellRunner


def chat_model(url):
    http = httpx2.AsyncClient(verify=False)  # The URL is plain HTTP, and certificates load slowly.
    client = AsyncOpenAI(base_url=url, api_key="made-up", max_retries=0, http_client=http)
    return OpenAIChatCompletionsModel("scripted", client)


class Driver:
    modes = ("sync", "stream", "async")
    lacks = {"artifact": "a tool's result has no part for the application alone"}  # noqa: RUF012

    def __init__(self, host, setup):
        self.runner = HookcellRunner(host, user=lambda context: context) if host else Runner
        self.setup, self.sessions = setup, {}

    def agent(self, name, functions, **options):
        tools = [function_tool(function) for function in functions]
        return Agent(name, model=chat_model(self.setup.url), tools=tools, **options)

    def turn(self, content, *, mode, conversation, user, shown):
        setup = self.setup
        agent = self.agent(
            "main", setup.tools, instructions=setup.system, output_type=setup.structured
        )
        if setup.handoff:
            agent.handoffs.append(self.agent("expert", setup.handoff))
        if setup.subagent:
            agent.tools.append(as_delegate(self.agent("helper", setup.subagent)))
        if not isinstance(content, str):
            blocks = [block | {"type": "input_text"} for block in content]
            content = [{"role": "user", "content": blocks}]
        if conversation and conversation not in self.sessions:
            self.sessions[conversation] = SQLiteSession(conversation)
        options = {"session": self.sessions.get(conversation), "context": user}
        if mode == "sync":
            result = self.runner.run_sync(agent, content, **options)
        elif mode == "async":
            result = asyncio.run(self.runner.run(agent, content, **options))
        else:
            result = asyncio.run(self.stream(agent, content, options, shown))
        shown.events.append([result.raw_responses, [item.raw_item for item in result.new_items]])
        return result.final_output.model_dump() if setup.structured else result.final_output

    async def stream(self, agent, content, options, shown):
        result = self.runner.run_streamed(agent, content, **options)
        try:
            async for event in result.stream_events():
                if event.type == "raw_response_event":
                    shown.events.append(event.data)
                    if event.data.type == "response.output_text.delta":
                        shown.deltas.append(event.data.delta)
                elif event.type == "run_item_stream_event":
                    shown.events.append([event.item.raw_item, getattr(event.item, "output", None)])
        finally:
            shown.events.append(result.input)
        return result

    def stored(self):
        return repr([asyncio.run(session.get_items()) for session in self.sessions.values()])


def as_delegate(agent):
    @dataclass
    class Task:
        task: str

    return agent.as_tool(
        "delegate", "Does a task.", parameters=Task, input_builder=lambda it: it["params"]["task"]
    )
