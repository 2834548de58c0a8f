import asyncio
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest

from hookcell import Blocked, Host, LoadError, Step


def call(tool, **args):
    return Step.pre_tool_call("1", tool, args)


def test_the_readme_examples_print_what_it_says(tmp_path):
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", readme, re.DOTALL)
    assert len(examples) == readme.count("```python") >= 5
    for code, shown in examples:
        run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
        assert (run.stdout.decode(), run.stderr) == (shown, b"")


def test_every_point_is_emitted_in_order(load):
    records = []
    with load("pii", sink=records.append).session("run-1", tools=["ls"]) as session:
        message = session.emit(Step.input("I am pat@example.com"))
        assert message == {"content": "I am [REDACTED:email]", "role": "user"}
        session.emit(Step.pre_model_call("m", [message]))
        session.emit(Step.post_model_call("m", None, [{"id": "1", "name": "ls", "args": {}}]))
        session.emit(call("ls").with_members(trace={"trace_id": "a" * 32}))
        assert session.emit(Step.post_tool_call("1", "ls", {}, ["é", 2**64])) == ["é", 2**64]
        session.emit(Step.output("Done"))
    assert [record["sequence"] for record in records] == list(range(8))
    assert len({record["interception_point"] for record in records}) == 8
    assert records[4]["trace"] == {"trace_id": "a" * 32}
    assert "pat@" not in repr(records)


def test_a_blocked_action_raises_and_has_no_target(load):
    session = load("rules").session()
    with pytest.raises(Blocked, match=r"^blocked by rules \(no_wires\)$") as raised:
        session.emit(call("wire"))
    assert pickle.loads(pickle.dumps(raised.value)).verdict["reason"] == "no_wires"
    outcome = session.judge(call("wire", amount=900))
    assert not outcome
    with pytest.raises(Blocked):
        _ = outcome.target


def test_common_types_are_data_and_others_are_denied(load):
    @dataclass
    class Trip:
        day: date
        stops: set

    session = load("rules").session()
    trip = Trip(date(2030, 1, 2), {"Oslo"})
    assert session.emit(call("book", trip=trip)) == {
        "trip": {"day": "2030-01-02", "stops": ["Oslo"]}
    }
    cycle = []
    cycle.append(cycle)
    for value in (object(), float("nan"), cycle, {1: 1, "1": 2}):
        outcome = session.judge(call("book", value=value))
        assert outcome.verdict["reason"] == "host_error:context_invalid"


def test_half_of_a_surrogate_pair_is_judged_and_passed_on(load):
    session = load("rules").session()
    args = {"cut \ud83d": "\ude00 é", "dry": False}
    assert session.emit(call("book", **args)) == args
    assert session.emit(call("deploy", **args)) == args | {"dry": True}
    gate = session.stream("model")
    assert gate.push("cut \ud83d") + gate.finish().rest == "cut \ufffd"


def test_a_streams_response_has_the_text_as_output_left_it(tmp_path):
    policy = tmp_path / "hookcell.toml"
    policy.write_text(
        "interceptor = [{ source = 'builtin:allow' }, { source = 'builtin:pii', at = ['output'] }]"
    )
    gate = Host.from_config(policy).session().stream("model")
    assert gate.push("Write to pat@example.com") == ""
    assert gate.finish().response["content"] == "Write to [REDACTED:email]"


def test_a_bad_policy_names_its_line_and_a_failed_reload_keeps_the_old_one(load, tmp_path):
    host = load("rules")
    (tmp_path / "hookcell.toml").write_text("\nmoed = 1")
    for attempt in (host.reload, lambda: Host.from_config(tmp_path / "hookcell.toml")):
        with pytest.raises(LoadError, match=r"hookcell\.toml:2: moed"):
            attempt()
    assert not host.session().judge(call("wire"))
    with pytest.raises(Blocked, match="no_interceptor"), Host.from_dir(tmp_path).session():
        pytest.fail("a session that is denied at start-up does not begin")


def test_python_runs_while_a_guest_does_and_ctrl_c_ends_the_wait(load):
    session = load("rogue").session()
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        session.emit(call("spin"))
    assert session.judge(call("count"))


def test_async_emissions_overlap_and_can_be_cancelled(load):
    records = []
    session = load("rogue", sink=records.append).session()

    async def main():
        stuck = asyncio.create_task(session.emit_async(call("spin")))
        quick = (session.emit_async(call("count", n=n)) for n in range(50))
        assert await asyncio.gather(*quick) == [{"n": n} for n in range(50)]
        assert stuck.cancel()

    asyncio.run(main())
    assert len({record["sequence"] for record in records}) == 50


def test_a_stream_releases_masked_text(load):
    session = load("pii").session()
    gate = session.stream("m", hold_back=0, step=1)
    assert [gate.push(chunk) for chunk in ("To pat@exa", "mple.com now")] == [
        "To ",
        "[REDACTED:email] ",
    ]
    assert gate.finish().rest == "now"
    with pytest.raises(RuntimeError, match="ended"):
        gate.push("more")
    assert session.stream("m").abort().verdict["reason"] == "host_error:streaming_unsupported"
