"""What is particular to Pydantic AI. No tool here runs the command that it is given."""

import asyncio
from typing import Literal

import pytest
from driver_pydantic_ai import chat_model
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    BinaryContent,
    DeferredToolRequests,
    ExternalToolset,
    ModelRetry,
    NativeOutput,
    PromptedOutput,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    NativeToolReturnPart,
    PartEndEvent,
    TextPart,
    ThinkingPart,
    UserPromptPart,
)
from pydantic_ai.models.function import DeltaThinkingPart, FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from scenario import Contact, Shown

import hookcell
from hookcell.pydantic_ai import HookcellCapability

RAW, MASK = "pat@shop.org", "[REDACTED:email]"
DONE = {"text": "Done"}
LONG = "All is well so far. " * 30


def call(name, /, **args):
    return {"calls": [{"name": name, "args": args}]}


@pytest.fixture
def agent(model, policy):
    def agent(*policies, host=None, capabilities=(), **options):
        guard = HookcellCapability(host or policy(*policies))
        return Agent(chat_model(model.url), capabilities=[guard, *capabilities], **options)

    return agent


@pytest.mark.parametrize("method", ["stream_text", "stream_output", "stream_response"])
@pytest.mark.parametrize("is_sync", [False, True])
def test_each_way_to_read_a_stream_gets_gated_text(agent, model, method, is_sync):
    shown, guarded = Shown(), agent("pii")
    reply = {"text": f"{LONG}Ask {RAW} now. {LONG}", "waits_for_reader": True}
    model.script([reply], shown.deltas.arrived)

    async def read():
        async with guarded.run_stream("Who?") as result:
            async for item in getattr(result, method)(debounce_by=None):
                shown.deltas.append(repr(item))
            return await result.get_output(), result.all_messages()

    def read_sync():
        with guarded.run_stream_sync("Who?") as result:
            for item in getattr(result, method)(debounce_by=None):
                shown.deltas.append(repr(item))
            return result.get_output(), result.all_messages()

    output, messages = read_sync() if is_sync else asyncio.run(read())
    assert (output, model.reader_was_late) == (f"{LONG}Ask {MASK} now. {LONG}", False)
    assert "pat@" not in str(shown) + repr(messages)
    assert messages[-1].usage.output_tokens == 2


def test_a_stream_that_is_left_early_keeps_only_what_was_released(agent, model):
    model.script([{"text": LONG + f"Ask {RAW}. " * 40}])

    async def read():
        async with agent("pii").run_stream("Who?") as result:
            await anext(aiter(result.stream_text(debounce_by=None)))
            await result.cancel()
        return result.all_messages()

    messages = asyncio.run(read())
    assert messages[-1].state == "interrupted"
    assert "All is well" in messages[-1].text
    assert "pat@" not in repr(messages)


@pytest.mark.parametrize("output", [Contact, NativeOutput(Contact), PromptedOutput(Contact)])
def test_a_streamed_structured_answer_is_judged_as_data(agent, model, output):
    model.script([{"structured": {"name": "Pat", "email": f"Mail:\n{RAW}"}}])

    async def read():
        async with agent("pii", output_type=output).run_stream("Who?") as result:
            return [it async for it in result.stream_output(debounce_by=None)]

    answers = asyncio.run(read())
    assert answers[-1] == Contact(name="Pat", email=f"Mail:\n{MASK}")
    assert "pat@" not in repr(answers)


@pytest.mark.parametrize(("thought", "signature"), [(f"It is {RAW}", None), ("Easy", "signed")])
def test_thinking_is_judged_and_keeps_its_signature_if_it_passes(policy, thought, signature):
    async def stream(_messages, _info):
        for piece in (thought[:9], thought[9:]):
            yield {0: DeltaThinkingPart(content=piece)}
        yield {0: DeltaThinkingPart(signature="signed")}
        yield "Done"

    async def read():
        guard = HookcellCapability(policy("pii"))
        agent = Agent(FunctionModel(stream_function=stream), capabilities=[guard])
        async with agent.run_stream_events("Who?") as events:
            return [event async for event in events]

    events = asyncio.run(read())
    ended = next(event.part for event in events if isinstance(event, PartEndEvent))
    for part in (ended, events[-1].result.response.parts[0]):
        assert isinstance(part, ThinkingPart)
        assert (part.content, part.signature) == (thought.replace(RAW, MASK), signature)
    assert "pat@" not in repr(events)


def test_traces_and_history_hold_no_raw_value(agent, model):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    tracing = Instrumentation(InstrumentationSettings(tracer_provider=provider))

    def lookup(how: str):
        if how == "retry":
            raise ModelRetry("Try again") from KeyError(RAW)
        if how == "crash":
            raise KeyError(RAW)
        return RAW

    traced = agent(
        "rules", "pii", capabilities=[tracing], tools=[lookup], instructions=f"Ask {RAW}"
    )
    model.script([*(call("lookup", how=how) for how in ("", "retry", "crash")), {"text": RAW}])
    result = traced.run_sync(f"I am {RAW}")
    model.script([{"text": "BAD_REPLY"}])
    for prompt in ("BAD_INPUT", "Hello"):
        with pytest.raises(hookcell.Blocked):
            traced.run_sync(prompt)
    kept = "".join(span.to_json() for span in spans.get_finished_spans())
    for text in (kept, result.all_messages_json().decode()):
        assert MASK in text
        assert [raw for raw in (RAW, "BAD_INPUT", "BAD_REPLY") if raw in text] == []


def test_a_prompt_at_the_end_of_the_history_is_input(agent, model):
    guarded = agent("rules", "pii")
    model.script([DONE])
    result = guarded.run_sync(message_history=[ModelRequest([UserPromptPart(f"I am {RAW}")])])
    assert RAW not in model.received() + repr([result.all_messages(), result.conversation])
    with pytest.raises(hookcell.Blocked, match="bad_input"):
        guarded.run_sync(message_history=[ModelRequest([UserPromptPart("BAD_INPUT")])])


def test_the_history_carries_a_budget_without_a_conversation_id(agent, model):
    def weather(city: str):
        return "Sunny"

    guarded, history = agent("budget", tools=[weather]), None
    for is_spent in (False, True):
        model.script([call("weather", city="Oslo"), DONE])
        history = guarded.run_sync("Go", message_history=history).all_messages()
        assert ("budget_exceeded" in model.received()) is is_spent


def test_rewritten_arguments_are_validated_again(agent, model):
    def deploy(stage: Literal["live"]):
        pytest.fail("it ran")

    model.script([call("deploy", stage="live"), DONE])
    agent("rules", tools=[deploy]).run_sync("Go")
    assert "they are not valid" in model.received()


def test_a_tool_that_takes_a_model_is_read_and_gets_a_model(agent, model):
    class Command(BaseModel):
        command: str

    class Release(BaseModel):
        stage: str

    got = []

    def bash(request: Command):
        got.append(request)

    def deploy(release: Release):
        got.append(release)

    model.script([call("bash", command="git reset --hard"), DONE])
    agent(host=hookcell.Host.default(), tools=[bash]).run_sync("Go")
    assert "git_discards_work" in model.received()
    model.script([call("deploy", stage="live"), DONE])
    agent("rules", tools=[deploy]).run_sync("Go")
    assert got == [Release(stage="test")]


def test_a_result_keeps_its_files(agent, model):
    image = BinaryContent(b"\x89PNG\x00\xff", media_type="image/png")

    def fetch():
        notes = BinaryContent(RAW.encode(), media_type="text/plain")
        return ToolReturn([f"Ask {RAW}", image], content=[notes])

    model.script([call("fetch"), DONE])
    result = agent("pii", tools=[fetch]).run_sync("Go")
    assert image.base64 in model.received()
    assert RAW not in model.received() + repr(result.all_messages())


def test_external_tools_are_judged_on_the_way_out_and_back(agent, model):
    external = ExternalToolset([ToolDefinition(name=name) for name in ("wire", "lookup")])
    guarded = agent("rules", "pii", toolsets=[external], output_type=[str, DeferredToolRequests])
    model.script([{"calls": call("wire")["calls"] + call("lookup")["calls"]}, DONE])
    paused = guarded.run_sync("Go")
    [wanted] = paused.output.calls
    assert wanted.tool_name == "lookup"
    results = paused.output.build_results(calls={wanted.tool_call_id: f"Ask {RAW}"})
    result = guarded.run_sync(message_history=paused.all_messages(), deferred_tool_results=results)
    assert "no_wires" in model.received()
    assert f"Ask {MASK}" in repr(result.all_messages())
    assert RAW not in repr(result.all_messages())


def test_the_applications_approval_does_not_lift_a_deny(agent, model):
    guarded = agent("rules", output_type=[str, DeferredToolRequests])

    @guarded.tool_plain(requires_approval=True)
    def wire():
        pytest.fail("it ran")

    model.script([call("wire"), DONE])
    paused = guarded.run_sync("Go")
    results = paused.output.build_results(approve_all=True)
    guarded.run_sync(message_history=paused.all_messages(), deferred_tool_results=results)
    assert "no_wires" in model.received()


def test_an_output_function_hands_off_in_the_same_session(agent, model, policy):
    records = []
    host = policy("rules", "pii", sink=records.append)

    async def expert(task: str) -> Contact:
        return Contact(name=(await agent(host=host).run(task)).output, email=RAW)

    def wire(amount: str) -> str:
        pytest.fail("it ran")

    model.script(
        [call("final_result_wire", amount="9"), call("final_result_expert", task="Go"), DONE]
    )
    result = agent(host=host, output_type=[expert, wire]).run_sync("Go")
    assert result.output == Contact(name="Done", email=MASK)
    assert "no_wires" in model.received()
    assert len({record["session_id"] for record in records}) == 1


def test_split_text_and_the_providers_own_tools_are_judged(policy):
    found = NativeToolReturnPart("web_search", [{"title": RAW}], "1")
    parts = [found, TextPart("Ask pat@"), TextPart("shop.org")]
    model = FunctionModel(lambda _messages, _info: ModelResponse(parts))
    result = Agent(model, capabilities=[HookcellCapability(policy("pii"))]).run_sync("Who?")
    assert (result.output, result.response.parts[0].content) == (f"Ask {MASK}", [{"title": MASK}])
