import asyncio
import contextvars
import subprocess
import sys

import pytest

from hookcell import Step

PAY = Step.pre_tool_call("1", "pay", {"amount": 900})


def raises(request):
    raise ValueError(f"cannot take {request}")


@pytest.mark.parametrize(
    ("resolver", "expected"),
    [
        (lambda request: request.approve(), {"amount": 900}),
        (lambda request: request.replace(100, "$target.amount"), {"amount": 100}),
        (lambda request: request.reject("Not today"), "approver_rejected"),
        (lambda request: True, "host_error:approval_resolver_failed"),
        (raises, "host_error:approval_resolver_failed"),
    ],
)
def test_only_an_approval_lets_the_action_through(load, caplog, resolver, expected):
    outcome = load("rules", resolver=resolver).session().judge(PAY)
    assert (outcome.target if outcome else outcome.verdict["reason"]) == expected
    assert "cannot take" not in caplog.text


def test_a_coroutine_runs_on_the_callers_loop_with_its_context(load):
    user, seen = contextvars.ContextVar("user"), []

    async def resolver(request):
        seen.append((asyncio.get_running_loop(), user.get(), request.target))
        return request.approve()

    session = load("rules", resolver=resolver).session()

    async def main():
        user.set("pat")
        await session.emit_async(PAY)
        assert seen == [(asyncio.get_running_loop(), "pat", {"amount": 900})]

    asyncio.run(main())
    user.set("sam")
    assert session.judge(PAY)


def test_no_answer_is_a_deny_and_the_question_is_cancelled(load):
    cancelled = asyncio.Event()

    async def resolver(request):
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    session = load("rules", top="approval.timeout_ms = 1000", resolver=resolver).session()

    async def main():
        outcome = await session.judge_async(PAY)
        assert outcome.verdict["reason"] == "host_error:approval_resolver_failed"
        await asyncio.wait_for(cancelled.wait(), 60)

    asyncio.run(main())


def test_a_sink_that_raises_denies(load, caplog):
    outcome = load("rules", sink=raises).session().judge(Step.output("Done"))
    assert outcome.verdict["message"] == (
        "a record sink failed, so the record could not be written: repair the sink"
    )
    assert "a record sink failed: it raised ValueError" in caplog.text


LEAVING = """
import asyncio, threading, time
from hookcell import Host, Step

def stuck(request):
    while True:
        time.sleep(0.0001)

def emitting():
    while True:
        session.judge(Step.output("Done"))

async def main():
    await asyncio.gather(*(session.judge_async(Step.pre_tool_call("1", "pay", {})) for _ in "abc"))

session = Host.from_config("hookcell.toml", resolver=stuck, sink=id).session()
threading.Thread(target=emitting, daemon=True).start()
asyncio.run(main())
"""


def test_python_ends_cleanly_with_callables_and_emissions_under_way(load, tmp_path):
    load("rules", top="approval.timeout_ms = 20")
    for _ in range(8):
        run = subprocess.run([sys.executable, "-c", LEAVING], cwd=tmp_path, capture_output=True)
        assert run.returncode == 0, run.stderr
