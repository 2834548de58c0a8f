"""What only LangChain has: other middleware, interrupts, commands, and providers' own blocks."""

import asyncio
import subprocess
from pathlib import Path

import pytest
from driver_langchain import LOOP, chat_model, stored_text
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    dynamic_prompt,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy
from langchain.chat_models import init_chat_model
from langchain.tools import ToolRuntime, tool
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from openai import BadRequestError
from scenario import Contact, make_tool

from hookcell import Blocked, Host
from hookcell.langchain import HookcellMiddleware

PAT, MASK = "pat@shop.org", "[REDACTED:email]"
THREAD = {"configurable": {"thread_id": "chat"}}
GO, DONE = {"messages": "Go"}, {"text": "Done"}


def call(tool, **args):
    return {"calls": [{"name": tool, "args": args}]}


def streamed(agent, given=GO, modes=("messages", "updates", "tools")):
    return list(agent.stream(given, THREAD, stream_mode=list(modes), subgraphs=True))


@pytest.fixture
def build(model, policy):
    def build(policies, *tools, before=(), after=(), chat=None, sink=None, **options):
        middleware = [*before, HookcellMiddleware(policy(*policies.split(), sink=sink)), *after]
        options = {"checkpointer": InMemorySaver()} | options
        return create_agent(chat or chat_model(model.url), tools, middleware=middleware, **options)

    return build


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_prompt_from_other_middleware_is_masked(build, model, place):
    prompt = dynamic_prompt(lambda request: f"Escalate to {PAT}")
    model.script([DONE])
    build("pii", **{place: [prompt]}).invoke(GO, THREAD)
    assert f"Escalate to {MASK}" in model.received()


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_fallback_model_is_guarded(build, model, place):
    agent = build("pii", **{place: [ModelFallbackMiddleware(chat_model(model.url))]})
    model.script([{"error": "down"}, {"text": f"Ask {PAT}"}])
    chunks = repr(streamed(agent))
    assert MASK in chunks
    assert "pat@" not in chunks


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_deny_is_not_retried(build, model, place):
    agent = build("rules", **{place: [ModelRetryMiddleware(initial_delay=0)]})
    model.script([{"text": "BAD_REPLY"}, DONE])
    with pytest.raises(Blocked, match="bad_reply"):
        agent.invoke(GO, THREAD)
    with pytest.raises(Blocked, match="bad_prompt"):
        agent.invoke({"messages": "BAD_PROMPT"}, THREAD)
    assert len(model.requests) == 1
    assert agent.invoke(GO, THREAD)["messages"][-1].text == "Done"


def test_a_reply_from_later_middleware_is_masked(build):
    cache = wrap_model_call(lambda request, handler: AIMessage(f"Ask {PAT}"))
    assert build("pii", after=[cache]).invoke(GO, THREAD)["messages"][-1].text == f"Ask {MASK}"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda url: chat_model(url).bind(temperature=0),
        lambda url: chat_model(url).with_fallbacks([chat_model(url)]),
        lambda url: chat_model(url, streaming=True),
        lambda url: chat_model(url, output_version="v1"),
        lambda url: init_chat_model(
            "openai:scripted", configurable_fields=["model"], base_url=url, api_key="made-up"
        ),
    ],
)
def test_every_kind_of_model_object_is_guarded(build, model, wrap):
    model.script([{"text": f"Ask {PAT}"}] * 2)
    agent = build("pii", chat=wrap(model.url))
    assert agent.invoke(GO, THREAD)["messages"][-1].text == f"Ask {MASK}"
    assert "pat@" not in repr(streamed(agent))


def test_usage_is_counted_once(build, model):
    model.script([{"text": f"Ask {PAT}"}])
    with get_usage_metadata_callback() as usage:
        build("pii").invoke(GO, THREAD)
    assert usage.usage_metadata["scripted"]["total_tokens"] == 5


@pytest.mark.parametrize("stream_mode", ["values", ["values", "messages"]])
def test_a_structured_answer_in_the_providers_format_is_masked(build, model, stream_mode):
    agent = build("pii", response_format=ProviderStrategy(Contact))
    model.script([{"structured": {"name": "Pat", "email": PAT}}])
    chunks = list(agent.stream(GO, THREAD, stream_mode=stream_mode))
    assert agent.get_state(THREAD).values["structured_response"] == Contact(name="Pat", email=MASK)
    assert "pat@" not in repr(chunks) + stored_text(agent.checkpointer)


class Thinker(BaseChatModel):
    """Streams blocks in the form of Anthropic's client."""

    thought: str
    _llm_type = "thinker"

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        for block in [
            {"type": "thinking", "thinking": self.thought, "index": 0},
            {"type": "thinking", "signature": "signed", "index": 0},
            {"type": "text", "text": "Ask pat@", "index": 1},
            {"type": "text", "text": "shop.org now", "index": 2},
            {"type": "web_search_result", "title": f"Page of {PAT}", "index": 3},
        ]:
            yield ChatGenerationChunk(message=AIMessageChunk([block]))

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return generate_from_stream(self._stream(messages))


@pytest.mark.parametrize("modes", [["values"], ["messages"]])
@pytest.mark.parametrize("thought", ["Let me see", f"It is {PAT}"])
def test_blocks_are_masked_and_only_intact_thinking_stays_signed(build, modes, thought):
    agent = build("pii", chat=Thinker(thought=thought))
    assert "pat@" not in repr(streamed(agent, modes=modes))
    signed = {"type": "thinking", "thinking": thought, "signature": "signed", "index": 0}
    assert agent.get_state(THREAD).values["messages"][-1].content == [
        *([] if PAT in thought else [signed]),
        {"type": "text", "text": f"Ask {MASK} now", "index": 1},
        {"type": "web_search_result", "title": f"Page of {MASK}", "index": 3},
    ]


def test_a_refusal_is_masked(build, model):
    model.script([{"members": {"refusal": f"Not for {PAT}"}}])
    reply = build("pii").invoke(GO, THREAD)["messages"][-1]
    assert reply.additional_kwargs["refusal"] == f"Not for {MASK}"


def test_a_call_with_broken_arguments_is_judged(build, model):
    model.script([{"calls": [{"name": "weather", "raw_args": "{BAD_REPLY"}]}])
    with pytest.raises(Blocked, match="bad_reply"):
        build("rules", make_tool("weather", [])).invoke(GO, THREAD)


def test_streamed_chunks_add_up_to_the_reply(build, model):
    model.script([{"text": "Looking"} | call("weather", city="Oslo"), DONE])
    chunks = [
        data[0] for _, _, data in streamed(build("pii", make_tool("weather", [])), GO, ["messages"])
    ]
    first, *others = [it for it in chunks if it.id == chunks[0].id]
    whole = sum(others, first)
    assert (whole.text, whole.tool_calls[0]["args"]) == ("Looking", {"city": "Oslo"})
    assert [it.text for it in chunks if it.id != first.id and it.text] == ["Sunny", "Done"]


def test_tool_events_show_the_judged_result(build, model):
    model.script([call("lookup", name="Pat"), DONE])
    started, finished = (
        it[2] for it in streamed(build("pii", make_tool("lookup", [])), GO, ["tools"])
    )
    assert started["input"] == {"name": "Pat"}
    assert finished["output"].text.startswith(f"Write to {MASK}")


def test_a_direct_result_is_judged_as_output(build, model):
    @tool(return_direct=True)
    def quote() -> str:
        """Answers the user."""
        return "BAD_OUTPUT"

    model.script([call("quote")])
    agent = build("rules", quote)
    assert "bad_output" in agent.invoke(GO, THREAD)["messages"][-1].text
    assert "BAD_OUTPUT" not in stored_text(agent.checkpointer)


def test_a_masked_artifact_keeps_its_type(build, model):
    @tool(response_format="content_and_artifact")
    def search():
        """Finds documents."""
        return "One hit", [Document(f"By {PAT}")]

    model.script([call("search"), DONE])
    result = build("pii", search).invoke(GO, THREAD)["messages"][2]
    assert result.artifact == [Document(f"By {MASK}")]


def test_the_messages_in_a_command_are_masked(build, model):
    @tool
    def note(runtime: ToolRuntime) -> Command:
        """Adds a note."""
        result = {"role": "tool", "content": PAT, "tool_call_id": runtime.tool_call_id}
        return Command(update={"messages": [result, HumanMessage(f"From {PAT}")]})

    model.script([call("note"), DONE])
    agent = build("pii", note)
    agent.invoke(GO, THREAD)
    assert f"From {MASK}" in model.received()
    assert PAT not in stored_text(agent.checkpointer)


def test_an_exception_that_passes_is_raised_as_without_the_guard(build, model):
    model.script([call("crash", name="Pat")])
    with pytest.raises(ValueError, match="no account"):
        build("rules", make_tool("crash", [])).invoke(GO, THREAD)


def test_a_result_that_gets_a_request_denied_does_not_block_later_turns(build, model):
    model.script([call("echo"), DONE])
    agent = build("rules", tool("echo", description="Echoes.")(lambda: "BAD_PROMPT"))
    with pytest.raises(Blocked, match="bad_prompt"):
        agent.invoke(GO, THREAD)
    messages = agent.invoke(GO, THREAD)["messages"]
    assert [type(it) for it in messages[2:]] == [ToolMessage, HumanMessage, AIMessage]


def test_an_interrupt_in_a_tool_pauses_the_run(build, model):
    model.script([call("ask"), DONE])
    agent = build("pii", tool("ask", description="Asks.")(lambda: interrupt("Who?")))
    assert agent.invoke(GO, THREAD)["__interrupt__"][0].value == "Who?"
    assert agent.invoke(Command(resume=PAT), THREAD)["messages"][2].text.startswith(MASK)


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("edited", "runs"),
    [
        ({"name": "deploy", "args": {"stage": "live"}}, [{"stage": "test"}]),
        ({"name": "wire", "args": {"amount": "9"}}, []),
    ],
)
def test_a_call_that_a_person_edited_is_judged(build, model, place, is_async, edited, runs):
    ran, review = [], HumanInTheLoopMiddleware({"deploy": True})
    model.script([call("deploy", stage="test"), DONE])
    agent = build("rules", make_tool("deploy", ran), make_tool("wire", ran), **{place: [review]})
    agent.invoke(GO, THREAD)
    resume = Command(resume={"decisions": [{"type": "edit", "edited_action": edited}]})
    if is_async:
        LOOP.run_until_complete(agent.ainvoke(resume, THREAD))
    else:
        agent.invoke(resume, THREAD)
    assert [it["args"] for it in ran] == runs


@pytest.mark.parametrize(
    "given",
    [
        lambda: {"messages": [HumanMessage(PAT)]},
        lambda: {"messages": [("system", PAT), ("user", "Go")]},
        lambda: {"messages": HumanMessage(PAT)},
        lambda: Command(update={"messages": [PAT]}),
    ],
)
def test_each_form_of_input_is_masked_in_a_copy(build, model, given):
    model.script([DONE])
    agent, original = build("pii"), given()
    agent.invoke(original, THREAD)
    assert PAT in repr(original)
    assert MASK in model.received()
    assert PAT not in stored_text(agent.checkpointer)


def test_only_guarded_agents_stream_from_inside_a_tool(model, policy):
    guards = [HookcellMiddleware(policy("pii"))]
    helper = create_agent(chat_model(model.url), middleware=guards)

    @tool
    def research() -> str:
        """Asks two models."""
        chat_model(model.url).invoke("Go")
        helper.invoke(GO)
        return "Found"

    model.script([call("research"), {"text": PAT}, {"text": f"Helper {PAT}"}, DONE])
    chunks = streamed(
        create_agent(chat_model(model.url), [research], middleware=guards), GO, ["messages"]
    )
    assert "".join(data[0].text for _, _, data in chunks) == f"Helper {MASK}FoundDone"


def test_a_sub_agents_deny_is_an_error_that_its_caller_reads(model, policy):
    records = []
    host = policy("rules", sink=records.append)
    helper = create_agent(chat_model(model.url), middleware=[HookcellMiddleware(host)])
    delegate = tool("delegate", description="Delegates.")(lambda: helper.invoke(GO))
    agent = create_agent(chat_model(model.url), [delegate], middleware=[HookcellMiddleware(host)])
    model.script([call("delegate"), {"text": "BAD_REPLY"}, DONE])
    assert "bad_reply" in agent.invoke(GO)["messages"][2].text
    assert [it["sequence"] for it in records] == list(range(len(records)))


def test_an_agent_as_a_node_judges_each_message_once(build, model):
    records = []
    graph = StateGraph(MessagesState).add_edge(START, "agent")
    graph.add_node("agent", build("pii", sink=records.append, checkpointer=None))
    graph = graph.compile(checkpointer=InMemorySaver())
    model.script([DONE, DONE])
    for _ in range(2):
        graph.invoke({"messages": [("user", PAT)]}, THREAD)
    assert [it["interception_point"] for it in records].count("input") == 2
    assert PAT not in stored_text(graph.checkpointer)


@pytest.mark.parametrize(("given", "kept"), [([PAT], [MASK]), ([{"text": 1}], [{"text": 1}])])
def test_a_graph_with_its_own_kind_of_messages_keeps_their_form(build, model, given, kept):
    agent = build("pii", checkpointer=None)

    def answer(state):
        return state | {"answer": agent.invoke(GO)["messages"][-1].text}

    graph = StateGraph(dict).add_node(answer).add_edge(START, "answer").compile()
    model.script([DONE])
    assert graph.invoke({"messages": given}) == {"messages": kept, "answer": "Done"}


def test_conversations_that_run_at_once_keep_their_own_budgets(policy):
    class Caller(BaseChatModel):
        _llm_type = "caller"

        def bind_tools(self, tools, **kwargs):
            return self

        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            calls = [{"id": id, "name": "weather", "args": {"city": id}} for id in "abc"]
            reply = AIMessage("", tool_calls=calls if len(messages) == 1 else [])
            return ChatResult(generations=[ChatGeneration(message=reply)])

    ran, guard = [], HookcellMiddleware(policy("budget"))
    agent = create_agent(Caller(), [make_tool("weather", ran)], middleware=[guard])
    states = agent.batch([GO] * 4, [{"configurable": {"thread_id": it}} for it in range(4)])
    assert [[it.text for it in state["messages"]].count("Sunny") for state in states] == [1] * 4


@pytest.mark.parametrize("ending", ["error", "closed", "closed async"])
def test_a_run_with_no_thread_is_shut_down_however_it_ends(build, model, ending):
    records = []
    agent = build("pii", sink=records.append, checkpointer=None)

    async def leave_early():
        chunks = agent.astream(GO)
        await anext(chunks)
        await chunks.aclose()

    if ending == "error":
        with pytest.raises(BadRequestError):
            agent.invoke(GO)
    elif ending == "closed":
        chunks = agent.stream(GO)
        next(chunks)
        chunks.close()
    else:
        asyncio.run(leave_early())
    assert records[-1]["interception_point"] == "agent_shutdown"


def test_a_mistake_in_the_one_line_is_named(policy):
    with pytest.raises(TypeError, match=r"hookcell\.Host"):
        HookcellMiddleware("hookcell.toml")
    with pytest.raises(TypeError, match="unknown option: usr"):
        HookcellMiddleware(policy("pii"), usr="pat")


DEFERRED = """
state.url = 'sqlite:state.db'
approval.resolver = 'deferred'
[[interceptor]]
source = 'builtin:rules'
[[interceptor.settings.rule]]
when = 'point == "pre_tool_call"'
verdict = { decision = 'deny', reason = 'review', approval = {} }
"""


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_deferred_question_pauses_the_run_until_it_is_answered(model, tmp_path, verb, is_async):
    (tmp_path / "hookcell.toml").write_text(DEFERRED)
    ran, guard = (
        [],
        HookcellMiddleware(Host.from_config(tmp_path / "hookcell.toml"), interrupt=True),
    )
    agent = create_agent(
        chat_model(model.url),
        [make_tool("wire", ran)],
        middleware=[guard],
        checkpointer=InMemorySaver(),
    )

    def run(given):
        if is_async:
            return LOOP.run_until_complete(agent.ainvoke(given, THREAD))
        return agent.invoke(given, THREAD)

    model.script([call("wire", amount="9"), DONE])
    paused = run(GO)["__interrupt__"][0].value
    assert run(Command(resume=True))["__interrupt__"][0].value == paused
    assert ran == []

    binary = Path(__file__).parents[4] / "target/debug/hookcell"
    command = [binary, "approvals", verb, paused["question"]]
    subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True)
    result = run(Command(resume=True))["messages"][2].text
    assert (len(ran), "rejected" in result) == ((1, False) if verb == "approve" else (0, True))


def test_the_model_is_told_of_each_guards_mask(model, tmp_path):
    guards = [f"[[interceptor]]\nsource = 'builtin:{name}'\n" for name in ("secrets", "pii")]
    (tmp_path / "hookcell.toml").write_text("".join(guards))
    leak = tool("read", description="Reads.")(lambda: f"{PAT} postgres://app:hunter2x9Q@db/app")
    guard = HookcellMiddleware(Host.from_config(tmp_path / "hookcell.toml"))
    model.script([call("read"), DONE])
    agent = create_agent(chat_model(model.url), [leak], middleware=[guard])
    told = agent.invoke(GO)["messages"][2].text
    assert "secrets (secret_masked)" in told
    assert "pii (pii_masked)" in told
