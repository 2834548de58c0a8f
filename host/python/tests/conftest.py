import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import hookcell

ROOT = Path(__file__).parents[3]
ROGUE = ROOT / "target/guests/wasm32-unknown-unknown/release/rogue.wasm"
os.environ["HOOKCELL_CACHE_DIR"] = str(ROOT / "target/test-cache")

PIECES = {
    "pii": "source = 'builtin:pii'",
    "rogue": f"source = '{ROGUE}'\ntimeout_ms = 60000",
    "rules": """source = 'builtin:rules'
        [[interceptor.settings.rule]]
        when = 'tool == "wire"'
        verdict = { decision = 'deny', reason = 'no_wires' }
        [[interceptor.settings.rule]]
        when = 'point == "pre_tool_call" && tool == "pay"'
        verdict = { decision = 'deny', reason = 'ask', approval = {} }
        [[interceptor.settings.rule]]
        when = 'point == "pre_tool_call" && tool == "deploy"'
        verdict = { decision = 'transform', transform = { path = '$target.dry', value = true } }
    """,
}


@pytest.fixture
def load(tmp_path):
    def load(*names, top="", **options):
        tables = "".join(f"\n[[interceptor]]\n{PIECES[name]}" for name in names)
        (tmp_path / "hookcell.toml").write_text(top + tables)
        return hookcell.Host.from_config(tmp_path / "hookcell.toml", **options)

    return load


@pytest.fixture(params=["sqlite", "valkey"])
def store(request, tmp_path):
    """The line of a policy that names a state store."""
    if request.param == "sqlite":
        yield f"state.url = 'sqlite:{tmp_path}/state.db'\n"
        return
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as directory:
        socket = Path(directory, "valkey.sock")
        command = [ROOT / ".tools/bin/valkey-server", "--port", "0", "--unixsocket", socket]
        with subprocess.Popen([*command, "--save", ""], stdout=subprocess.DEVNULL) as server:
            while not socket.exists():
                assert server.poll() is None
                time.sleep(0.01)
            yield f"state.url = 'redis+unix://{socket}'\n"
            server.terminate()
