"""Asks the `hookcell` command what its catalogue of tools says of a call."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _json

# A resolver is shown the context as interceptors see it. This one only saves its question.
_POLICY = """\
[approval]
resolver = "command"
command = ["tee", "question.json"]

[[interceptor]]
source = "builtin:rules"
settings.rule = [{ verdict = { decision = "deny", approval = {} } }]
"""


def annotation(context: object, tools: Sequence[Mapping[str, object]]) -> Any:
    """Get the context's `extensions.hookcell.tool`, under these `[[tool]]` tables."""
    # Most tests never come here, and these imports are slow.
    import subprocess
    import tempfile

    program = os.environ.get("HOOKCELL_BIN") or "hookcell"
    policy = _POLICY
    for tool in tools:
        policy += "[[tool]]\n"
        policy += "".join(f"{json.dumps(key)} = {_json.dumps(tool[key])}\n" for key in tool)
    with tempfile.TemporaryDirectory() as scratch:
        config, question = Path(scratch, "hookcell.toml"), Path(scratch, "question.json")
        config.write_text(policy, encoding="utf-8")
        try:
            ended = subprocess.run(
                [program, "--config", config, "eval"],
                input=_json.dumps(context),
                capture_output=True,
                encoding="utf-8",
            )
        except OSError as error:
            raise RuntimeError(
                f"the tool's annotation comes from `{program}`, which cannot be run "
                f"({error.strerror}): put it on PATH, or name it in HOOKCELL_BIN"
            ) from None
        if not question.exists():
            said = (ended.stderr or ended.stdout).strip()
            raise RuntimeError(f"`{program}` gave no annotation for the tool: {said}")
        asked = _json.loads(question.read_text(encoding="utf-8"))
    return _json.find(asked, ["context", "extensions", "hookcell", "tool"])
