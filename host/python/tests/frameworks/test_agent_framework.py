"""What only Microsoft Agent Framework has: workflows, its own approvals, and signed thinking."""

import asyncio
import json

import pytest
from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    InMemoryHistoryProvider,
    Message,
    ResponseStream,
    WorkflowBuilder,
    tool,
)
from driver_agent_framework import ask, chat_client
from scenario import Shown, make_tool

from hookcell import Blocked
from hookcell.agent_framework import HookcellMiddleware

PAT, MASK, DONE = "pat@shop.org", "[REDACTED:email]", {"text": "Done"}


def call(tool, **args):
    return {"calls": [{"name": tool, "args": args}]}


def test_the_agents_of_a_workflow_can_share_a_session(model, policy):
    ran, host = [], policy("pii", "budget")
    guard = HookcellMiddleware(host, session_id="order-7")
    first, second = (
        Agent(
            chat_client(model.url), name=name, tools=[make_tool("weather", ran)], middleware=[guard]
        )
        for name in ("first", "second")
    )
    model.script([call("weather", city="Oslo"), {"text": f"Ask {PAT}"}] * 2)
    workflow = WorkflowBuilder(start_executor=first).add_edge(first, second).build()

    async def run():
        return await workflow.run("Go")

    assert asyncio.run(run()).get_outputs()[-1].text == f"Ask {MASK}"
    assert len(ran) == 1
    assert "budget_exceeded" in model.received()
    assert PAT not in model.received()


@pytest.mark.parametrize("name", ["wire", "lookup"])
def test_a_call_that_the_framework_had_approved_is_still_judged(model, policy, name):
    ran = []
    asks = tool(make_tool(name, ran), approval_mode="always_require")
    guard = HookcellMiddleware(policy("rules", "pii"))
    agent = Agent(chat_client(model.url), tools=[asks], middleware=[guard])
    model.script([call(name, **{"amount" if name == "wire" else "name": "9"}), DONE])

    async def run():
        session = agent.create_session()
        (request,) = (await agent.run("Go", session=session)).user_input_requests
        approval = Message("user", [request.to_function_approval_response(True)])
        return await agent.run(approval, session=session)

    assert asyncio.run(run()).text == "Done"
    assert len(ran) == (name == "lookup")
    assert ("no_wires" if name == "wire" else MASK) in model.received()


@pytest.mark.parametrize("mode", ["async", "stream"])
@pytest.mark.parametrize("each_call", [False, True])
def test_a_deny_after_a_tool_ran_does_not_block_later_turns(model, policy, mode, each_call):
    agent = Agent(
        chat_client(model.url),
        tools=[make_tool("weather", [])],
        middleware=[HookcellMiddleware(policy("rules"))],
        context_providers=[InMemoryHistoryProvider()],
        require_per_service_call_history_persistence=each_call,
    )
    model.script([call("weather", city="Oslo"), {"text": "BAD_REPLY"}, DONE])
    session = agent.create_session()

    async def run():
        with pytest.raises(Blocked, match="bad_reply"):
            await ask(agent, "Go", session, mode, Shown())
        return await ask(agent, "Again", session, mode, Shown())

    assert asyncio.run(run()).text == "Done"
    assert "BAD_REPLY" not in json.dumps(session.to_dict())


@pytest.mark.parametrize("mode", ["async", "stream"])
def test_history_at_the_provider_goes_on_from_before_a_deny(model, policy, mode):
    client, guard = chat_client(model.url, "responses"), HookcellMiddleware(policy("rules", "pii"))
    agent = Agent(client, tools=[make_tool("weather", [])], middleware=[guard])
    model.script([{"text": PAT}, call("weather", city="Oslo"), {"text": "BAD_REPLY"}, DONE])
    session = agent.create_session()

    async def run():
        await ask(agent, "Hello", session, mode, Shown())
        with pytest.raises(Blocked, match="bad_reply"):
            await ask(agent, "Go", session, mode, Shown())
        await ask(agent, "Again", session, mode, Shown())

    asyncio.run(run())
    _, denied_turn, in_that_turn, next_turn = (
        it.get("previous_response_id") for it in model.requests
    )
    assert denied_turn == next_turn != in_that_turn
    assert next_turn is not None


def test_an_exception_that_passes_is_handled_as_without_the_guard(model, policy):
    guard = HookcellMiddleware(policy("rules"))
    agent = Agent(chat_client(model.url), tools=[make_tool("crash", [])], middleware=[guard])
    model.script([call("crash", name="Pat"), DONE])
    asyncio.run(ask(agent, "Go", None, "async", Shown()))
    assert model.requests[-1]["messages"][-1]["content"] == "Error: Function failed."


def test_a_guard_for_one_run_leaves_the_next_unguarded(model, policy):
    agent = Agent(chat_client(model.url))
    model.script([{"text": PAT}] * 2)

    async def run():
        guarded = await agent.run("Go", middleware=[HookcellMiddleware(policy("pii"))])
        return guarded.text, (await agent.run("Go")).text

    assert asyncio.run(run()) == (MASK, PAT)


class Thinker(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    """Streams contents as providers' clients do, with a signature after the thinking."""

    def __init__(self, thought):
        super().__init__()
        self.thought = thought

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        contents = [
            Content.from_text_reasoning(text=self.thought),
            Content.from_text_reasoning(text=self.thought, merge_mode="replace"),
            Content.from_text_reasoning(protected_data="signed"),
            Content.from_text("Ask pat@"),
            Content.from_text("shop.org now"),
        ]

        async def updates():
            for content in contents:
                yield ChatResponseUpdate(role="assistant", contents=[content])

        response = ResponseStream(updates(), finalizer=ChatResponse.from_updates)
        return response if stream else response.get_final_response()


@pytest.mark.parametrize("mode", ["async", "stream"])
@pytest.mark.parametrize("thought", ["", "Let me see", f"It is {PAT}"])
def test_thinking_is_masked_and_stays_signed_only_if_intact(policy, mode, thought):
    agent, shown = Agent(Thinker(thought), middleware=[HookcellMiddleware(policy("pii"))]), Shown()
    (reply,) = asyncio.run(ask(agent, "Go", None, mode, shown)).messages
    assert reply.text == f"Ask {MASK} now"
    signed = [(it.text or "", it.protected_data) for it in reply.contents if it.protected_data]
    assert signed == ([] if PAT in thought else [(thought, "signed")])
    assert "pat@" not in json.dumps(reply.to_dict()) + str(shown)
