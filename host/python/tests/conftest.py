import os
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
