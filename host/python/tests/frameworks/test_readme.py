"""The guarded agent that the project's README and the package's show."""

import re
from pathlib import Path

import pytest
from driver_langchain import chat_model

ROOT = Path(__file__).parents[4]


@pytest.mark.parametrize("page", ["README.md", "host/python/README.md"])
def test_the_readmes_agent_is_guarded(model, page):
    readme = (ROOT / page).read_text()
    example = re.findall(r"```py\n(.*?)```", readme, re.DOTALL)[0]
    ran = []

    def bash(command: str) -> str:
        """Runs a command."""
        ran.append(command)
        return "clean"

    commands = ["git reset --hard", "git status"]
    calls = [{"calls": [{"name": "bash", "args": {"command": one}}]} for one in commands]
    model.script([*calls, {"text": "Done."}])
    names = {"model": chat_model(model.url), "tools": [bash]}
    exec(example, names)
    assert ran == ["git status"] and "git_discards_work" in model.received()
    assert names["answer"]["messages"][-1].content == "Done."
