"""The guarded agent that the package's README opens with."""

import re
from pathlib import Path

from driver_langchain import chat_model


def test_the_readmes_agent_is_guarded(model):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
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
