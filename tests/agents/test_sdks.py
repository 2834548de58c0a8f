"""The official `openai` and `anthropic` SDKs, in front of the gateway and a mock model.

tests/integration/gateway/sdks.rs runs this, with the binary in $HOOKCELL and a policy in $HOME.
"""

import itertools
import json
import os

import anthropic
import openai
import pytest
from gateway import gateway
from model import Model
from replies import MODEL

KEY = "made-up-key"
SECRET = "ghp_" + "Zk3vQ8mN1xT7bR4cY9wL2hJ6dF0sA5uE8gPq"
MASK = "[REDACTED:github]"
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
PROSE = 'It said "naïve" twice,\nand then 🙂. ' * 40
numbers = itertools.count()


class Chat:
    error = openai.APIError

    def __init__(self, url):
        self.api = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY).chat.completions
        self.create, self.stream = self.api.create, self.api.stream

    def arguments(self, history):
        function = {"name": "bash", "parameters": SCHEMA, "strict": True}
        tools = [{"type": "function", "function": function}]
        return {"model": MODEL, "messages": history, "tools": tools}

    def final(self, stream):
        return stream.get_final_completion()

    def delta(self, event):
        return event.delta if event.type == "content.delta" else ""

    def text(self, reply):
        return reply.choices[0].message.content or ""

    def calls(self, reply):
        calls = reply.choices[0].message.tool_calls or []
        return [(call.id, json.loads(call.function.arguments)) for call in calls]

    def said(self, reply):
        return [reply.choices[0].message.to_dict()]

    def result(self, call_id, output):
        return {"role": "tool", "tool_call_id": call_id, "content": output}


class Responses:
    error = openai.APIError

    def __init__(self, url):
        self.api = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY).responses
        self.create, self.stream = self.api.create, self.api.stream

    def arguments(self, history):
        tools = [{"type": "function", "name": "bash", "parameters": SCHEMA}]
        return {"model": MODEL, "input": history, "tools": tools}

    def final(self, stream):
        return stream.get_final_response()

    def delta(self, event):
        return event.delta if event.type == "response.output_text.delta" else ""

    def text(self, reply):
        return reply.output_text

    def calls(self, reply):
        calls = [item for item in reply.output if item.type == "function_call"]
        return [(call.call_id, json.loads(call.arguments)) for call in calls]

    def said(self, reply):
        return reply.output

    def result(self, call_id, output):
        return {"type": "function_call_output", "call_id": call_id, "output": output}


class Messages:
    error = anthropic.APIError

    def __init__(self, url):
        self.api = anthropic.Anthropic(base_url=url, api_key=KEY).messages
        self.create, self.stream = self.api.create, self.api.stream

    def arguments(self, history):
        tools = [{"name": "bash", "input_schema": SCHEMA}]
        return {"model": MODEL, "max_tokens": 100, "messages": history, "tools": tools}

    def final(self, stream):
        return stream.get_final_message()

    def delta(self, event):
        return event.text if event.type == "text" else ""

    def text(self, reply):
        return "".join(block.text for block in reply.content if block.type == "text")

    def calls(self, reply):
        return [(block.id, block.input) for block in reply.content if block.type == "tool_use"]

    def said(self, reply):
        return [{"role": "assistant", "content": reply.content}]

    def result(self, call_id, output):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return {"role": "user", "content": [block]}


class Client:
    """One SDK, which asks for whole replies or uses its stream helper."""

    def __init__(self, sdk, streams):
        self.sdk, self.streams = sdk, streams
        self.events = []

    def ask(self, history):
        arguments = self.sdk.arguments(history)
        if not self.streams:
            return self.sdk.create(**arguments)
        with self.sdk.stream(**arguments) as stream:
            self.events = []
            self.events.extend(stream)
            reply = self.sdk.final(stream)
        assert "".join(map(self.sdk.delta, self.events)) == self.sdk.text(reply)
        return reply

    def loop(self, history, output="fine"):
        """The usual tool loop. It gives the commands that it would have run, and the last reply."""
        commands = []
        while True:
            reply = self.ask(history)
            history.extend(self.sdk.said(reply))
            if not self.sdk.calls(reply):
                return commands, reply
            for call_id, arguments in self.sdk.calls(reply):
                commands.append(arguments.get("command"))
                history.append(self.sdk.result(call_id, output))


def prompt(text):
    """Unlike any other, so that each test is a conversation of its own."""
    return [{"role": "user", "content": f"{text} ({next(numbers)})"}]


def bash(command):
    return {"name": "bash", "input": {"command": command}}


@pytest.fixture(scope="module")
def model():
    return Model([], "")


@pytest.fixture(scope="module")
def url(model):
    with gateway(os.environ["HOOKCELL"], model.url) as (url, _):
        yield url


@pytest.fixture(scope="module", params=[Chat, Responses, Messages])
def sdks(request, model, url):
    return request.param(url), request.param(model.url)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def client(request, sdks):
    return Client(sdks[0], request.param)


@pytest.mark.parametrize("calls", [[], [bash("ls 'é'")]], ids=["answer", "call"])
def test_a_clean_call_gives_the_same_objects_as_a_direct_one(client, sdks, model, calls):
    history = prompt("Hello")

    def observe(client):
        model.start_over(calls, PROSE)
        return client.ask(history), client.events, model.requests

    assert observe(client) == observe(Client(sdks[1], client.streams))


def test_a_mask_in_an_answer_arrives_whole(client, model):
    model.start_over([], f"{PROSE}Use {SECRET} there. {PROSE}")
    reply = client.ask(prompt("Which key?"))
    assert client.sdk.text(reply) == f"{PROSE}Use {MASK} there. {PROSE}"
    assert SECRET not in repr((reply, client.events))


def test_a_secret_in_a_prompt_or_a_result_is_masked_alike_on_each_turn(client, model):
    model.start_over([bash("cat one"), bash("cat two")], "Done.")
    commands, reply = client.loop(prompt(f"Mine is {SECRET}"), output=f"found {SECRET}")
    assert (commands, client.sdk.text(reply)) == (["cat one", "cat two"], "Done.")
    assert [request.count(MASK) for request in model.requests] == [1, 2, 3]
    assert SECRET not in "".join(model.requests)
    _, second, third = (
        sent.get("messages") or sent["input"] for sent in map(json.loads, model.requests)
    )
    assert third[: len(second)] == second


def test_a_denied_prompt_is_raised_and_the_conversation_can_go_on(client, model):
    model.start_over([], "Done.")
    history = prompt("FORBIDDEN")
    with pytest.raises(client.sdk.error, match="not here") as raised:
        client.ask(history)
    assert raised.value.request.headers["x-stainless-retry-count"] == "0"
    assert model.requests == []
    assert client.sdk.text(client.ask(history + prompt("Never mind"))) == "Done."
    assert "FORBIDDEN" not in "".join(model.requests)


def test_a_denied_answer_is_raised_and_not_retried(client, model):
    model.start_over([], "It is FORBIDDEN.")
    with pytest.raises(client.sdk.error, match="not here"):
        client.ask(prompt("Tell me"))
    assert len(model.requests) == 1
    assert "FORBIDDEN" not in repr(client.events)


def test_a_denied_call_is_shown_in_its_place_and_the_tool_loop_can_go_on(client, model):
    model.start_over([bash("touch marker"), bash("touch other")], "Done.")
    history = prompt("Work")
    commands, reply = client.loop(history)
    assert (commands, len(model.requests)) == ([], 1)
    assert "not here" in client.sdk.text(reply)
    assert "touch marker" not in repr((reply, client.events))
    commands, reply = client.loop(history + prompt("Try another way"))
    assert (commands, client.sdk.text(reply)) == (["touch other"], "Done.")
    assert "not here" in model.requests[1]
