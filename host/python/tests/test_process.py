"""The program around a host: its signal handlers, its threads and its exit."""

import asyncio
import subprocess
import sys
import threading

import pytest

from hookcell import Step

TRAPS = """
import asyncio, faulthandler, signal
from hookcell import Host, Step

SIGNALS = signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE
{before}
session = Host.from_config("hookcell.toml").session()
{after}
for tool in "trap", "out_of_bounds", "divide_by_zero", "recurse":
    step = Step.pre_tool_call("1", tool, dict(n=10_000_000))
    for outcome in session.judge(step), asyncio.run(session.judge_async(step)):
        print(outcome.verdict["reason"])
print(session.judge(Step.pre_tool_call("1", "ls", dict())).proceeds)
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "faulthandler.enable()"),
        ("faulthandler.enable()", "faulthandler.disable()"),
        ("", "for number in SIGNALS: signal.signal(number, signal.SIG_DFL)"),
        ("", "for number in SIGNALS: signal.signal(number, print)"),
        ("signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)", ""),
    ],
)
def test_a_trap_is_a_deny_whoever_handles_signals(load, tmp_path, before, after):
    load("rogue")
    command = [sys.executable, "-c", TRAPS.format(before=before, after=after)]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == ["host_error:interceptor_failed"] * 8 + ["True"]


ASKING = """
import sys, threading, time
from hookcell import Host, Step

asked = threading.Event()

def resolver(request):
    asked.set()
    {wait}

session = Host.from_config("hookcell.toml", resolver=resolver).session()
step = Step.pre_tool_call("1", "pay", dict())
threading.Thread(target=session.judge, args=[step], daemon=True).start()
asked.wait()
assert not session.judge(step)
"""


@pytest.mark.parametrize("wait", ["input()", "sys.stdin.buffer.read()", "time.sleep(600)"])
def test_python_ends_cleanly_while_a_resolver_waits(load, tmp_path, wait):
    load("rules", top="approval.timeout_ms = 200")
    command = [sys.executable, "-c", ASKING.format(wait=wait)]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as program:
        assert program.wait(300) == 0


def test_an_async_emission_that_need_not_wait_never_suspends(load):
    session = load("rules").session()

    async def ends_at_once():
        emission = session.judge_async(Step.output("Done"))
        try:
            emission.send(None)
        except StopIteration as ended:
            return ended.value.proceeds
        emission.close()
        return False

    # A guest that is running when its time slice ends does move to another thread.
    assert any(asyncio.run(ends_at_once()) for _ in range(200))


def test_a_stuck_callable_holds_up_no_other(load):
    together = threading.Barrier(8, timeout=20)
    session = load("rules", sink=lambda record: together.wait()).session()

    async def main():
        return await asyncio.gather(*(session.judge_async(Step.output("Done")) for _ in range(8)))

    # The second round finds the threads of the first idle.
    assert all(asyncio.run(main())) and all(asyncio.run(main()))
