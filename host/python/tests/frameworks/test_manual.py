"""Runs the examples of docs/frameworks.md."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[4] / "docs/frameworks.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def scripted_openai(model, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")


def test_the_support_agent_prints_what_the_page_shows(model, capsys):
    Path("hookcell.toml").write_text(blocks("toml")[0])
    model.script(
        [
            {"calls": [{"name": "send_receipt", "args": {"order": "A17", "to": "$PLACEHOLDER"}}]},
            {"calls": [{"name": "refund", "args": {"order": "A17"}}]},
            {"text": "I sent the receipt to $PLACEHOLDER. A manager must make the refund."},
        ]
    )
    exec(blocks("py")[0], {})
    printed, shown = (
        re.sub(r"PII:email:\w+", "PII", text)
        for text in (capsys.readouterr().out, blocks("text")[0])
    )
    assert printed == shown
    assert "ann@" not in model.received()


@pytest.mark.parametrize(
    "example", blocks("py")[1:], ids=lambda it: re.search(r"hookcell\.(\w+)", it)[1]
)
def test_each_frameworks_example_masks_a_secret(model, capsys, example):
    model.script([{"text": "A token: ghp_" + "8f3kQz7LmN2xWv9RtB4yHc6JdP1sGa5UeK0o"}])
    exec(example, {})
    assert capsys.readouterr().out == "A token: [REDACTED:github]\n"
