"""What is particular to OpenAI Agents. No tool here runs the command that it is given."""

import asyncio
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Literal
from unittest import mock

import httpx2
import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    Computer,
    ComputerTool,
    CustomTool,
    LocalShellTool,
    Model,
    ModelResponse,
    OpenAIResponsesModel,
    Runner,
    RunState,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    SQLiteSession,
    ToolOutputImage,
    ToolOutputText,
    Usage,
    function_tool,
    handoff,
    tracing,
)
from agents.mcp import MCPServerStdio
from agents.tracing.provider import DefaultTraceProvider
from driver_openai_agents import chat_model
from openai import AsyncOpenAI
from openai.types.responses import Response
from scenario import Contact

import hookcell
from hookcell.openai_agents import HookcellRunner

RAW, MASK = "pat@shop.org", "[REDACTED:email]"
SECRET = "postgres://app:correct-horse-7@db"
DONE = {"text": "Done"}


def call(name, /, **args):
    return {"calls": [{"name": name, "args": args}]}


@function_tool
def wire():
    pytest.fail("it ran")


@pytest.fixture
def agent(model):
    return lambda name="main", **options: Agent(name, model=chat_model(model.url), **options)


@pytest.fixture
def runner(policy):
    return HookcellRunner(policy("rules", "pii"))


@pytest.fixture
def spans():
    kept = []

    class Keeper(tracing.TracingProcessor):
        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = lambda *_: None

        def on_span_end(self, span):
            kept.append(json.dumps(span.export(), default=repr))

    before, provider = tracing.get_trace_provider(), DefaultTraceProvider()
    provider.set_disabled(False)
    provider.set_processors([Keeper()])
    tracing.set_trace_provider(provider)
    yield kept
    tracing.set_trace_provider(before)


async def streamed(runner, *args, **options):
    result = runner.run_streamed(*args, **options)
    return [event async for event in result.stream_events()], result


class ItemModel(Model):
    """Makes one call of a kind that only the Responses API has, and then answers."""

    def __init__(self, item):
        done = {"type": "message", "content": [{"type": "output_text", "text": "Done"}]}
        head = {"id": "1", "status": "completed"}
        self.replies = [head | {"call_id": "call"} | item, head | {"role": "assistant"} | done]

    async def get_response(self, system_instructions, input, **_):
        self.got = json.dumps(input[2:])
        return ModelResponse(Response.construct(output=[self.replies.pop(0)]).output, Usage(), None)

    stream_response = None


def play(tool, **item):
    """What the model gets back from the tool, under the default policy."""
    model = ItemModel(item)
    HookcellRunner(hookcell.Host.default()).run_sync(Agent("a", model=model, tools=[tool]), "Go")
    return model.got


@pytest.mark.parametrize("command", ["git reset --hard", "env"])
def test_the_shell_tools_are_judged(command):
    ran = []

    def executor(request):
        ran.append(request)
        return ShellResult([ShellCommandOutput(stdout=SECRET)])

    local = {"type": "exec", "command": command.split(), "env": {}}
    for got in [
        play(ShellTool(executor, "box"), type="shell_call", action={"commands": [command]}),
        play(LocalShellTool(lambda it: str(executor(it))), type="local_shell_call", action=local),
    ]:
        assert ("[REDACTED:url_password]" if command == "env" else "git_discards_work") in got
        assert "horse" not in got
    assert len(ran) == (2 if command == "env" else 0)


@pytest.mark.parametrize(("path", "edits"), [("notes.txt", 2), ("~/.ssh/authorized_keys", 0)])
def test_the_patch_tools_are_judged(path, edits):
    ran = []
    editor = SimpleNamespace(create_file=lambda it: ran.append(it) or "Patched")
    operation = {"type": "create_file", "path": path, "diff": "+a"}
    custom = CustomTool("patch_files", "Patches.", lambda _, text: editor.create_file(text))
    text = f"*** Begin Patch\n*** Add File: {path}\n+a\n*** End Patch"
    for got in [
        play(ApplyPatchTool(editor), type="apply_patch_call", operation=operation),
        play(custom, type="custom_tool_call", name="patch_files", input=text),
    ]:
        assert ("Patched" if edits else "This call was") in got
    assert len(ran) == edits


def test_mcp_tools_are_judged(agent, model, runner, spans):
    async def run():
        script = Path(__file__).with_name("mcp_notes.py")
        params = {"command": sys.executable, "args": [str(script)]}
        async with MCPServerStdio(params, client_session_timeout_seconds=120) as server:
            return await runner.run(agent(mcp_servers=[server]), "Go")

    model.script([call("wire"), call("lookup"), DONE])
    result = asyncio.run(run())
    assert "no_wires" in model.received()
    assert f"Ask {MASK}" in model.received()
    assert RAW not in repr([result.to_input_list(), spans])


@pytest.mark.parametrize("streams", [False, True])
def test_traces_hold_what_passed(agent, model, runner, spans, streams):
    @function_tool(failure_error_function=lambda _, error: f"Ask {error.owner}")
    def lookup(how: str):
        error = KeyError(RAW if how == "text" else "nobody")
        error.owner = RAW
        if how:
            raise error
        return RAW

    model.script([*(call("lookup", how=how) for how in ("", "text", "member")), {"text": RAW}])
    start = (agent(tools=[lookup], instructions=f"Ask {RAW}"), f"I am {RAW}")
    result = asyncio.run(streamed(runner, *start))[1] if streams else runner.run_sync(*start)
    assert f"I am {MASK}" in "".join(spans)
    assert RAW not in repr([spans, result.to_input_list(), result.to_state().to_json()])


def test_thinking_and_the_events_that_end_a_stream_are_judged(agent, model, runner):
    model.script([{"text": f"Ask {RAW}", "members": {"reasoning_content": f"It is {RAW}"}}])
    events, _ = asyncio.run(streamed(runner, agent(), "Who?"))
    data = [event.data for event in events if event.type == "raw_response_event"]

    def said(kind, member):
        return "".join(getattr(it, member) for it in data if it.type == f"response.{kind}")

    assert said("reasoning_summary_text.delta", "delta") == f"It is {MASK}"
    assert said("output_text.delta", "delta") == said("output_text.done", "text") == f"Ask {MASK}"
    assert [it.sequence_number for it in data] == list(range(len(data)))
    assert "pat@" not in repr(data)


def test_a_structured_answer_is_judged_as_data(agent, model, runner):
    model.script([{"structured": {"name": "Pat", "email": f"Mail:\n{RAW}"}}])
    result = runner.run_sync(agent(output_type=Contact), "Who?")
    assert result.final_output == Contact(name="Pat", email=f"Mail:\n{MASK}")


def test_rewritten_arguments_are_validated_again(agent, model, runner):
    @function_tool
    def deploy(stage: Literal["live"]):
        pytest.fail("it ran")

    model.script([call("deploy", stage="live"), DONE])
    runner.run_sync(agent(tools=[deploy]), "Go")
    assert "An error occurred" in model.received()


def test_a_result_keeps_its_images(agent, model, runner):
    image = ToolOutputImage(image_url="data:image/png;base64,iVBORw0KGgo=")
    tool = function_tool(lambda: [ToolOutputText(text=RAW), image], name_override="fetch")
    model.script([call("fetch"), DONE])
    text, kept, _notice = runner.run_sync(agent(tools=[tool]), "Go").to_input_list()[2]["output"]
    assert (text["text"], kept["image_url"]) == (MASK, image.image_url)


def test_a_result_that_ends_the_run_is_output(agent, model, runner):
    tool = function_tool(lambda: "BAD_OUTPUT", name_override="fetch")
    model.script([call("fetch")])
    with pytest.raises(hookcell.Blocked, match="bad_output"):
        runner.run_sync(agent(tools=[tool], tool_use_behavior="stop_on_first_tool"), "Go")


def test_a_denied_hand_off_is_an_error_and_the_agent_goes_on(agent, model, runner):
    main = agent(handoffs=[handoff(agent("bank"), tool_name_override="wire")])
    model.script([call("wire"), DONE])
    assert runner.run_sync(main, "Go").last_agent is main
    assert "no_wires" in model.received()


def test_a_run_that_a_tool_starts_is_guarded_and_a_later_one_is_not(agent, model, runner):
    @function_tool
    async def delegate():
        return (await Runner.run(agent(tools=[wire]), "Go")).final_output

    model.script([call("delegate"), call("wire"), DONE, DONE, {"text": RAW}])
    runner.run_sync(agent(tools=[delegate]), "Go")
    assert "no_wires" in model.received()
    assert Runner.run_sync(agent(), "Who?").final_output == RAW


@pytest.mark.parametrize("streams", [False, True])
def test_a_run_that_resumes_from_saved_state_is_guarded(agent, model, runner, streams):
    got = []

    async def needs_approval(*_):
        return True

    @function_tool(needs_approval=needs_approval)
    def deploy(stage: str):
        got.append(stage)

    async def run():
        main, session = agent(tools=[deploy]), SQLiteSession("chat")
        paused = await runner.run(main, "Go", session=session)
        state = await RunState.from_json(main, paused.to_state().to_json())
        state.approve(*state.get_interruptions())
        resume = streamed if streams else HookcellRunner.run
        await resume(runner, main, state, session=session)

    model.script([call("deploy", stage="live"), DONE])
    asyncio.run(run())
    assert got == ["test"]


def test_a_history_that_the_application_keeps_lasts_by_group_id(agent, model, policy):
    records, history = [], []
    runner = HookcellRunner(policy("budget", sink=records.append))
    main = agent(tools=[function_tool(lambda: "Sunny", name_override="weather")])
    for is_spent in (False, True):
        model.script([call("weather"), DONE])
        history.append({"role": "user", "content": "Go"})
        history = runner.run_sync(main, history, run_config={"group_id": "chat"}).to_input_list()
        assert ("budget_exceeded" in model.received()) is is_spent
    assert [record["interception_point"] for record in records].count("input") == 2


@pytest.mark.parametrize("turns", [1, 6])
def test_a_denied_request_takes_only_its_own_turn_out_of_the_history(agent, model, runner, turns):
    session = SQLiteSession("chat")
    model.script([DONE] * turns)
    for _ in range(turns):
        runner.run_sync(agent(), "Yes", session=session)
    before = asyncio.run(session.get_items())
    with pytest.raises(hookcell.Blocked, match="bad_prompt"):
        runner.run_sync(agent(instructions="BAD_PROMPT"), "Yes", session=session)
    assert asyncio.run(session.get_items()) == before


def test_a_denied_computer_action_ends_the_run(tmp_path):
    (tmp_path / "hookcell.toml").write_text("""[[interceptor]]
        source = 'builtin:rules'
        [[interceptor.settings.rule]]
        when = 'point == "pre_tool_call" && target.action.type == "type"'
        verdict = { decision = 'deny', reason = 'no_typing' }""")
    runner = HookcellRunner(hookcell.Host.from_config(tmp_path / "hookcell.toml"))
    screen = mock.create_autospec(Computer, instance=True)
    screen.screenshot.return_value = "iVBORw0KGgo="

    def act(**action):
        model = ItemModel({"type": "computer_call", "action": action, "pending_safety_checks": []})
        return runner.run_sync(Agent("a", model=model, tools=[ComputerTool(screen)]), "Go")

    assert act(type="wait").final_output == "Done"
    with pytest.raises(hookcell.Blocked, match="no_typing"):
        act(type="type", text="hello")
    assert (screen.wait.call_count, screen.type.call_count) == (1, 0)


def test_a_stream_of_the_responses_api_shows_nothing_raw(runner):
    cited = {"type": "url_citation", "url": "u", "title": RAW, "start_index": 0, "end_index": 3}
    part = {"type": "output_text", "text": f"Ask {RAW}", "annotations": [cited]}
    search = {"id": "ws", "type": "web_search_call", "action": {"type": "search", "query": RAW}}
    answer = {"id": "msg", "type": "message", "role": "assistant", "content": [part]}
    at = {"item_id": "msg", "output_index": 1, "content_index": 0}
    sent = [
        ("created", {"response": {"id": "r", "output": []}}),
        ("web_search_call.searching", {"item_id": "ws", "output_index": 0}),
        ("output_item.done", {"output_index": 0, "item": search}),
        ("output_item.added", {"output_index": 1, "item": answer}),
        ("content_part.added", at | {"part": part}),
        ("output_text.delta", at | {"delta": "Ask pat@", "logprobs": [{"token": "pat@"}]}),
        ("output_text.delta", at | {"delta": "shop.org"}),
        ("output_text.annotation.added", at | {"annotation": cited}),
        ("output_text.done", at | {"text": part["text"]}),
        ("output_item.done", {"output_index": 1, "item": answer}),
        ("completed", {"response": {"id": "r", "output": [search, answer]}}),
    ]
    body = "".join(
        f"data: {json.dumps(it | {'type': f'response.{kind}'})}\n\n" for kind, it in sent
    )
    http = httpx2.AsyncClient(
        transport=httpx2.MockTransport(lambda _: httpx2.Response(200, text=body))
    )
    client = AsyncOpenAI(base_url="http://127.0.0.1/v1", api_key="made-up", http_client=http)
    main = Agent("a", model=OpenAIResponsesModel("scripted", client))
    events, result = asyncio.run(streamed(runner, main, "Who?"))
    data = [event.data for event in events if event.type == "raw_response_event"]
    assert "".join(getattr(it, "delta", "") for it in data) == result.final_output == f"Ask {MASK}"
    assert "response.web_search_call.searching" in [it.type for it in data]
    assert result.to_input_list()[1]["action"]["query"] == MASK
    assert "pat@" not in repr([data, result.to_input_list()])
