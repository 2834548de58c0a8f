"""Python functions as interceptors, and what interceptors log."""

import asyncio
import contextvars
import json
import logging
import threading

import pytest

from hookcell import Host, LoadError, NativeInterceptor, Step

ALLOW = {"decision": "allow"}
PAYLOAD = "the-launch-code"


def call(tool="search", **args):
    return Step.pre_tool_call("1", tool, args)


def no_refunds(context):
    if context["tool_call"]["name"] == "refund":
        return {"decision": "deny", "reason": "no_refunds"}
    return ALLOW


async def no_refunds_async(context):
    await asyncio.sleep(0)
    return no_refunds(context)


def crashes(context):
    raise ValueError(context["target"]["q"])


@pytest.mark.parametrize("function", [no_refunds, no_refunds_async])
@pytest.mark.parametrize("profile", ["sequential/run_all", "parallel/strictest"])
def test_a_function_runs_beside_the_sandbox_under_its_profile_and_log(
    load, tmp_path, function, profile
):
    top = f"audit.path = 'audit.jsonl'\ncomposition.profile = '{profile}'"
    session = load("rules", top=top, interceptors=[function]).session()
    for judge in (session.judge, lambda step: asyncio.run(session.judge_async(step))):
        assert judge(call())
        assert judge(call("wire")).record["decided_by"] == 0
        record = judge(call("refund")).record
        assert (record["decided_by"], record["verdict"]["reason"]) == (1, "no_refunds")
        assert record["composition"]["profile"] == profile
    lines = (tmp_path / "audit.jsonl").read_text().splitlines()
    assert len(lines) == 6 and all(function.__name__ in line for line in lines)


def test_it_sees_earlier_rewrites_and_later_ones_see_its_own(load):
    seen = []

    def signs(context):
        seen.append(context["target"]["content"])
        value = seen[-1] + " (ann@example.com)"
        return {"decision": "transform", "transform": {"path": "$target.content", "value": value}}

    step = Step.output("pat@example.com")
    after = load("pii", interceptors=[signs]).session().emit(step)
    before = load("pii", interceptors=[NativeInterceptor(signs, before="pii")]).session().emit(step)
    assert seen == ["[REDACTED:email]", "pat@example.com"]
    assert after["content"] == "[REDACTED:email] (ann@example.com)"
    assert before["content"] == "[REDACTED:email] ([REDACTED:email])"


def test_it_is_bound_to_points_and_tools_and_outlasts_a_reload(load):
    def denies(context):
        return {"decision": "deny"}

    host = load(
        "rules", interceptors=[NativeInterceptor(denies, at="pre_tool_call", tools=["refund"])]
    )
    host.reload()
    session = host.session()
    assert not session.judge(call("refund"))
    assert session.judge(call()) and session.judge(Step.post_tool_call("1", "refund", {}, "ok"))


def test_a_coroutine_runs_on_the_callers_loop_with_its_variables(load):
    request, seen = contextvars.ContextVar("request"), []

    async def looks(context):
        seen.append((asyncio.get_running_loop(), request.get()))
        return ALLOW

    async def main():
        request.set(7)
        await session.emit_async(call())
        assert seen == [(asyncio.get_running_loop(), 7)]

    top = "composition.profile = 'parallel/strictest'"
    session = load("rules", top=top, interceptors=[looks]).session()
    asyncio.run(main())


def test_an_exception_denies_and_its_text_reaches_no_record_or_log(load, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    host = load("rules", top="audit.path = 'audit.jsonl'", interceptors=[crashes])
    outcome = host.session().judge(call(q=PAYLOAD))
    assert not outcome and outcome.verdict["reason"] == "host_error:interceptor_failed"
    assert "crashes raised ValueError" in caplog.text
    kept = json.dumps([outcome.verdict, outcome.record]) + (tmp_path / "audit.jsonl").read_text()
    assert PAYLOAD not in kept + caplog.text


@pytest.mark.parametrize("answer", [None, True, "allow", {}, {"decision": "ok"}, object()])
def test_an_answer_that_is_no_verdict_denies(load, answer):
    outcome = load("rules", interceptors=[lambda _: answer]).session().judge(call())
    assert not outcome and outcome.verdict["reason"] == "host_error:verdict_invalid"


def test_a_function_that_hangs_is_denied_at_its_deadline(load):
    released = threading.Event()
    hangs = NativeInterceptor(lambda _: released.wait(), timeout_ms=20)
    outcome = load("rules", interceptors=[hangs]).session().judge(call())
    released.set()
    assert outcome.verdict["reason"] == "host_error:interceptor_timeout"


def test_a_failure_can_be_passed_over_or_only_watched(load):
    passed = load("rules", interceptors=[NativeInterceptor(crashes, on_error="continue")]).session()
    outcome = passed.judge(call(q=""))
    assert outcome and len(outcome.notices) == 1
    watched = load(
        "rules", interceptors=[NativeInterceptor(no_refunds, mode="evaluate_only")]
    ).session()
    assert watched.judge(call("refund"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"at": ["pre_tool"]}, ValueError, "pre_tool_call"),
        ({"at": []}, ValueError, "never run"),
        ({"at": "input", "tools": "bash"}, ValueError, "never run"),
        ({"timeout_ms": 0}, ValueError, "timeout_ms"),
        ({"before": "secret"}, LoadError, "no interceptor called secret"),
        ({"name": "secrets"}, LoadError, "also called secrets"),
    ],
)
def test_a_mistake_in_its_options_is_named_at_load(options, error, message):
    with pytest.raises(error, match=message):
        Host.default(interceptors=[NativeInterceptor(no_refunds, **options)])


@pytest.mark.parametrize("wanted", [False, True])
def test_a_guests_output_and_error_are_logged_only_on_request(load, caplog, wanted):
    caplog.set_level(logging.DEBUG)
    session = load("rogue", guest_logs=wanted).session()
    assert session.judge(call("log", n=1))
    assert not session.judge(call("error", key=PAYLOAD))
    assert ("x" * 1000 in caplog.text, PAYLOAD in caplog.text) == (wanted, wanted)
    assert any(record.name == "hookcell.guest.rogue" for record in caplog.records) == wanted


def test_a_functions_traceback_is_logged_on_request(load, caplog):
    load("rules", interceptors=[crashes], guest_logs=True).session().judge(call(q=PAYLOAD))
    assert caplog.records[0].name == "hookcell.guest.crashes"
    assert "in crashes" in caplog.text and f"ValueError: {PAYLOAD}" in caplog.text
