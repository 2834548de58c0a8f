"""`host.interceptors()` in another host: the reference SDK, as Agent Framework runs it."""

import asyncio

import pytest
from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    Content,
    FunctionInvocationLayer,
    Message,
    create_agent_hooks_middleware,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*experimental")


class Model(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    """Calls one tool, then keeps what it is sent."""

    def __init__(self, tool):
        super().__init__()
        self.script = [Content.from_function_call(call_id="1", name=tool, arguments="{}"), "Done"]
        self.received = ""

    async def _inner_get_response(self, *, messages, stream, options, **kwargs):
        self.received = repr([message.to_dict() for message in messages])
        return ChatResponse(messages=[Message(role="assistant", contents=[self.script.pop(0)])])


def run(host, name):
    """The calls of the tool, what the model was sent last, and the verdict before the call."""
    calls, records, model = [], [], Model(name)

    def tool() -> str:
        calls.append(name)
        return "Write to pat@example.com"

    tool.__name__ = name
    hooks = create_agent_hooks_middleware(host.interceptors(), record_sink=records.append)
    answer = asyncio.run(Agent(client=model, tools=[tool], middleware=[hooks]).run("Go"))
    assert answer.text == "Done"
    before = next(one for one in records if one.interception_point == "pre_tool_call")
    return calls, model.received, before.verdict


def test_a_denied_tool_is_not_called(load):
    calls, received, verdict = run(load("rules", "pii"), "wire")
    assert (calls, verdict.reason) == ([], "no_wires")
    assert "no_wires" in received


def test_the_model_receives_the_masked_result(load):
    calls, received, _ = run(load("rules", "pii"), "lookup")
    assert calls == ["lookup"]
    assert "Write to [REDACTED:email]" in received
    assert "pat@" not in received


def test_a_guest_that_traps_denies(load):
    calls, _, verdict = run(load("rogue"), "trap")
    assert (calls, verdict.decision, verdict.reason) == ([], "deny", "hookcell:interceptor_failed")
