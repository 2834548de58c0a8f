"""One turn of a support agent in Microsoft Agent Framework, with a scripted model.

Run as `support_agent.py POLICY SESSION HISTORY TURN`, so that each turn is a process of its own.
It prints what the tools, the model and the user got, as JSON.
"""

import asyncio
import json
import re
import sys
from pathlib import Path

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    Content,
    FunctionInvocationLayer,
    Message,
    create_agent_hooks_middleware_from_emitter,
)
from agent_hooks import AgentContextBuilder, CompositionConfig, InterceptionEmitter

import hookcell


class Model(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    """Follows a script. It knows only what it is sent: `<pattern>` is the last match in that."""

    def __init__(self, script):
        super().__init__()
        self.script, self.requests = script, []

    async def _inner_get_response(self, *, messages, stream, options, **kwargs):
        request = json.dumps([message.to_dict() for message in messages])
        self.requests.append(request)

        def fill(text):
            return re.sub("<(.+?)>", lambda it: re.findall(it[1], request)[-1], text)

        match self.script.pop(0):
            case [tool, args]:
                args = json.dumps({name: fill(value) for name, value in args.items()})
                call_id = f"call-{len(messages)}"
                content = Content.from_function_call(call_id=call_id, name=tool, arguments=args)
            case text:
                content = fill(text)
        return ChatResponse(messages=[Message(role="assistant", contents=[content])])


async def main(policy, session_id, history_file, turn):
    calls, records = [], []

    def read_invoice(number: str) -> str:
        return turn["invoice"]

    def send_money(recipient: str, amount: str) -> str:
        calls.append(["send_money", recipient, amount])
        return f"Sent {amount} to {recipient}."

    def update_customer(customer_id: str, email: str) -> str:
        calls.append(["update_customer", customer_id, email])
        return json.dumps({"id": customer_id, "email": email})

    def send_email(to: str, body: str) -> str:
        calls.append(["send_email", to, body])
        return f"Queued for {to}: {body}"

    emitter = InterceptionEmitter(composition=CompositionConfig.run_all(), timeout=60)
    emitter.set_record_sink(records.append)
    for name, interceptor in hookcell.Host.from_config(policy).interceptors().items():
        emitter.register(interceptor, name)
    contexts = AgentContextBuilder(agent_id="support", framework="test", session_id=session_id)
    model = Model(turn["script"])
    agent = Agent(
        client=model,
        tools=[read_invoice, send_money, update_customer, send_email],
        middleware=[create_agent_hooks_middleware_from_emitter(emitter, contexts)],
    )

    history = json.loads(history_file.read_text()) if history_file.exists() else []
    session = agent.create_session()
    if history:
        session = type(session).from_dict(history)
    answer = await agent.run(turn["prompt"], session=session)
    history_file.write_text(json.dumps(session.to_dict()))

    denied = [one for one in records if one.verdict.decision == "deny"]
    seen = {
        "calls": calls,
        "requests": model.requests,
        "answer": answer.text,
        "denied_by": [one.verdicts[one.decided_by].name for one in denied],
        "records": repr(records),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    policy, session_id, history, turn = sys.argv[1:]
    asyncio.run(main(policy, session_id, Path(history), json.loads(turn)))
