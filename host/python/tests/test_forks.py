"""A host that is loaded before a fork, used in the children and still in the parent."""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ROGUE, ROOT

import hookcell
from hookcell import Step

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PATIENCE = 120
COUNTING = f"""
audit.path = 'audit.jsonl'
[[interceptor]]
source = '{ROGUE}'
tools = ['increment', 'draw', 'trap']
timeout_ms = 60000
grant.state = true
settings = {{ needs = ['state'], start = 'draw' }}
[[interceptor]]
name = 'hasty'
source = '{ROGUE}'
tools = ['spin', 'sleep']
timeout_ms = 500
"""


def call(tool, **args):
    return Step.pre_tool_call("1", tool, args)


def reason(session, tool, **args):
    """The rogue guest answers in its verdict's reason."""
    return session.judge(call(tool, **args)).record["verdicts"][0]["reason"]


@pytest.fixture
def policy(tmp_path):
    def write(text):
        (tmp_path / "hookcell.toml").write_text(text)
        return tmp_path / "hookcell.toml"

    return write


def fork(work):
    """Starts `work` in a child, and gives a function that waits for its result."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()), daemon=True)
    child.start()
    sender.close()

    def result():
        assert receiver.poll(PATIENCE)
        value = receiver.recv()
        child.join()
        return value

    return result


def verified_lines(log):
    command = [ROOT / "target/debug/hookcell", "audit", "verify", log]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return len(log.read_text().splitlines())


def test_deadlines_and_callables_work_in_a_child_and_in_its_child(policy):
    records = []
    session = hookcell.Host.from_config(policy(COUNTING), sink=records.append).session()

    def overrun():
        records.clear()
        outcomes = [
            session.judge(call("spin")),
            asyncio.run(session.judge_async(call("spin"))),
            session.judge(call("sleep", n=600_000)),
        ]
        assert len(records) == 3
        return {outcome.verdict["reason"] for outcome in outcomes}

    expected = {"host_error:interceptor_timeout"}
    assert overrun() == expected

    def overrun_and_fork():
        multiprocessing.current_process().daemon = False
        return overrun(), fork(overrun)()

    assert fork(overrun_and_fork)() == (expected, expected)


def test_children_of_a_busy_parent_share_its_state_and_its_log(policy, store, tmp_path):
    # With two hosts, a child inherits two connections to the one store.
    host, other = (hookcell.Host.from_config(policy(store + COUNTING)) for _ in range(2))
    stop = threading.Event()

    def count(times):
        session = host.stored_session("s")
        return [int(reason(session, "increment")) for _ in range(times)]

    def keep_counting():
        counts = []
        while not stop.is_set():
            counts.append(int(reason(other.stored_session("s"), "increment")))
            counts += count(1)
        return counts

    counts = count(1)
    with ThreadPoolExecutor() as threads:
        busy = [threads.submit(keep_counting) for _ in range(2)]
        try:
            for result in [fork(lambda: count(10)) for _ in range(8)]:
                counts += result()
        finally:
            stop.set()
    counts += busy[0].result() + busy[1].result()
    assert sorted(counts) == list(range(1, len(counts) + 1))
    assert verified_lines(tmp_path / "audit.jsonl") == len(counts)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc/locks")
def test_a_child_takes_sqlites_locks_for_itself(policy, tmp_path):
    hosts = [
        hookcell.Host.from_config(policy("state.url = 'sqlite:state.db'" + COUNTING))
        for _ in range(2)
    ]
    assert [reason(host.session("s"), "increment") for host in hosts] == ["1", "2"]

    def holds_lock():
        assert reason(hosts[0].session("s"), "increment") == "3"
        inode = (tmp_path / "state.db-shm").stat().st_ino
        with open("/proc/locks") as locks:
            return any(f" {os.getpid()} " in lock and f":{inode} " in lock for lock in locks)

    assert fork(holds_lock)()


def test_guests_in_different_children_draw_different_numbers(policy):
    host = hookcell.Host.from_config(policy(COUNTING))
    draws = [fork(lambda: int(reason(host.session(), "draw"))) for _ in range(3)]
    assert len({draw() for draw in draws}) == 3


def test_a_child_does_not_use_its_parents_http_connection(policy):
    clients = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            clients.append(self.client_address)
            self.send_response(204)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    host = hookcell.Host.from_config(
        policy(f"""[[interceptor]]
        source = '{ROGUE.with_name("caller.wasm")}'
        timeout_ms = 60000
        grant.http = ['{origin}']""")
    )

    def send():
        return host.session().judge(call("send", url=origin)).proceeds

    try:
        assert send() and fork(send)() and send()
    finally:
        server.shutdown()
    assert clients[1] not in (clients[0], clients[2])


def test_an_idle_child_keeps_watching_the_policy(policy, caplog):
    caplog.set_level("INFO", "hookcell")
    text = f"[[interceptor]]\nsource = '{ROGUE}'\ntimeout_ms = 60000\n"
    host = hookcell.Host.from_config(policy(text), watch=True)

    def after_a_change():
        policy(text + "settings.calm = true")
        while "the policy was reloaded" not in caplog.text:
            time.sleep(0.01)
        return host.session().judge(call("trap")).proceeds

    assert not host.session().judge(call("trap"))
    assert fork(after_a_change)()


APPLICATION = """
import json, os
from hookcell import Host, Step

host = Host.from_config("hookcell.toml")
host.stored_session("s").emit(Step.pre_tool_call("1", "increment", {}))

def application(environ, respond):
    outcome = host.stored_session("s").judge(Step.pre_tool_call("1", environ["PATH_INFO"][1:], {}))
    respond("200 OK", [])
    return [json.dumps({"worker": os.getpid(), **outcome.record}).encode()]
"""


def test_gunicorn_serves_a_preloaded_host_from_every_worker(policy, store, tmp_path):
    policy(store + COUNTING)
    (tmp_path / "guarded.py").write_text(APPLICATION)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, descriptor = listener.getsockname(), listener.fileno()
        # Workers are replaced as it runs, so some are forked long after the load.
        flags = f"--preload --workers 3 --max-requests 8 --timeout 0 --bind fd://{descriptor}"
        server = subprocess.Popen(
            [sys.executable, "-B", "-m", "gunicorn", *flags.split(), "guarded"],
            cwd=tmp_path,
            env=os.environ | {"HOME": str(tmp_path)},
            pass_fds=[descriptor],
        )

    def get(tool):
        connection = HTTPConnection(*address, timeout=PATIENCE)
        connection.request("GET", f"/{tool}")
        return json.load(connection.getresponse())

    try:
        with ThreadPoolExecutor(6) as clients:
            spin, trap, *counted = clients.map(get, ["spin", "trap", *["increment"] * 40])
    finally:
        server.terminate()
    assert server.wait(PATIENCE) == 0
    assert spin["verdict"]["reason"] == "host_error:interceptor_timeout"
    assert trap["verdict"]["reason"] == "host_error:interceptor_failed"
    assert sorted(int(one["verdicts"][0]["reason"]) for one in counted) == list(range(2, 42))
    assert len({one["worker"] for one in counted}) > 3
    assert verified_lines(tmp_path / "audit.jsonl") == 43


def test_the_manuals_example_prints_what_it_says(tmp_path):
    page = (ROOT / "docs/processes.md").read_text()
    ((code, shown),) = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", page, re.DOTALL)
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == shown
