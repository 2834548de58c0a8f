"""Points OpenCode at the mock model, and runs it.

The script's `config` is added to its settings, and `flags` to its command line. With `export`, the
session is then written to that file. `shell` is a `!command` that the user runs before the prompt.
"""

import json
import os
import subprocess
import urllib.request
from pathlib import Path

from model import Model
from replies import Object

PATIENCE_SECONDS = 300
MODEL = {"providerID": "mock", "modelID": "mock"}


def set_up_opencode(model: Model, script: Object) -> None:
    # Each of these would wait for a network that is not there.
    for feature in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        os.environ[f"OPENCODE_DISABLE_{feature}"] = "true"
    os.environ["npm_config_offline"] = "true"  # noqa: SIM112
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": "made-up-key"},
        "models": {"mock": {}},
    }
    config = {"model": "mock/mock", "provider": {"mock": provider}, **script.get("config", {})}
    path = Path.home() / ".config/opencode/opencode.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def post(url: str, body: Object) -> Object:
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as reply:
        answer: Object = json.load(reply)
    return answer


def after_shell(program: str, script: Object) -> str:
    """Only the interface can run a `!command`, and it does so through the server."""
    with subprocess.Popen([program, "serve"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = next(line.split()[-1] for line in server.stdout if "listening" in line)
            session = f"{url}/session/{post(f'{url}/session', {'title': 'Test'})['id']}"
            post(f"{session}/shell", {"agent": "build", "model": MODEL, "command": script["shell"]})
            parts = [{"type": "text", "text": script["prompt"]}]
            return json.dumps(post(f"{session}/message", {"parts": parts}))
        finally:
            server.kill()


def opencode(program: str, script: Object) -> str:
    if "shell" in script:
        return after_shell(program, script)
    turn = run(program, "run", script["prompt"], *script.get("flags", []))
    if "export" in script:
        sessions = json.loads(run(program, "session", "list", "--format", "json").stdout)
        Path(script["export"]).write_text(run(program, "export", sessions[0]["id"]).stdout)
    return turn.stdout + turn.stderr
