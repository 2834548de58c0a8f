"""Microsoft Agent Framework's `Agent`. In the modes "each-call" it stores history at every step."""

import asyncio
import json

from agent_framework import Agent, AgentSession, Content, InMemoryHistoryProvider, Message
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient

from hookcell.agent_framework import HookcellMiddleware


def chat_client(url, mode=""):
    kind = OpenAIChatClient if "responses" in mode else OpenAIChatCompletionClient
    return kind(model="scripted", base_url=url, api_key="made-up")


def everything_in(response):
    """With the provider's own objects, which `to_dict` leaves out."""
    holders = [response, *getattr(response, "messages", [])]
    contents = [content for it in holders for content in getattr(it, "contents", [])]
    return repr([vars(it) for it in holders + contents])


class Driver:
    modes = (
        "async",
        "stream-responses",
        "stream",
        "async-each-call",
        "stream-each-call",
        "async-responses",
    )
    lacks = {  # noqa: RUF012
        "artifact": "its tools have no artifacts",
        "handoff": "it hands off in workflows, which test_agent_framework.py covers",
    }

    def __init__(self, host, setup):
        self.host, self.setup, self.sessions = host, setup, {}

    def turn(self, content, **options):
        return asyncio.run(self.run(content, **options))

    async def run(self, content, *, mode, conversation, user, shown):
        setup, client = self.setup, chat_client(self.setup.url, mode)

        def agent(tools, **options):
            guards = [HookcellMiddleware(self.host, user=lambda _: user)] if self.host else []
            if "responses" in mode:  # The scripted model keeps no history.
                options["default_options"] = options.get("default_options", {}) | {"store": False}
            if "each-call" in mode:
                options["require_per_service_call_history_persistence"] = True
                options["context_providers"] = [InMemoryHistoryProvider()]
            return Agent(client, tools=tools, middleware=guards, **options)

        tools = list(setup.tools)
        if setup.subagent:
            tools.append(agent(setup.subagent, name="delegate").as_tool(arg_name="task"))
        session = None
        if conversation:
            session = self.sessions.setdefault(conversation, AgentSession(session_id=conversation))
        blocks = [content] if isinstance(content, str) else map(Content.from_dict, content)
        options = {"response_format": setup.structured} if setup.structured else {}
        front = agent(tools, instructions=setup.system, default_options=options)
        async with client.client:
            response = await ask(front, Message("user", list(blocks)), session, mode, shown)
        return response.value.model_dump() if setup.structured else response.messages[-1].text

    def stored(self):
        return json.dumps([session.to_dict() for session in self.sessions.values()])


async def ask(agent, message, session, mode, shown):
    if "stream" in mode:
        stream = agent.run(message, session=session, stream=True)
        async for update in stream:
            shown.deltas.append(update.text)
            shown.events.append(everything_in(update))
        response = await stream.get_final_response()
    else:
        response = await agent.run(message, session=session)
    shown.events.append(everything_in(response))
    return response
