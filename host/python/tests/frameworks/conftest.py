import os

import pytest
from scenario import DATA
from scripted_model import ScriptedModel

import hookcell

os.environ |= {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def policy(tmp_path):
    """Loads a host from the named policies of scenarios.json. Its state outlasts it."""

    def load(*names, mode="enforce", **options):
        lines = [f"mode = '{mode}'", f"state.url = 'sqlite:{tmp_path / 'state.db'}'"]
        for name in names:
            lines += ["[[interceptor]]", f"name = '{name}'", *DATA["policies"][name]]
        (tmp_path / "hookcell.toml").write_text("\n".join(lines))
        return hookcell.Host.from_config(tmp_path / "hookcell.toml", **options)

    return load
