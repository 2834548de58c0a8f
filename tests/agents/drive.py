"""Runs one prompt through a real coding agent, against the mock model.

    unshare --map-root-user --net env -i HOME=… PATH=… python3 drive.py AGENT PROGRAM SCRIPT

SCRIPT is JSON: `prompt`, `calls`, `answer` and optionally `env`. Claude Code also takes `flags`,
and Codex `trust`, `interactive`, `built_in_provider` and, for its first run, `keep_config`. It
prints `shown`, all that the client wrote, and `requests`, all that the model was sent.

With `gateway`, the path of `hookcell`, the agent is routed through a gateway by `install`, whose
hook stays only with `hook`. `next_prompt` is then a second turn, after the gateway has restarted.
`server` is a command to run beside the client, such as an MCP server over HTTP.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import copilot_cli
import gemini_cli
from gateway import gateway
from model import Model
from network import raise_loopback
from opencode import opencode, set_up_opencode
from replies import Object

KEY = "made-up-key"
PATIENCE_SECONDS = 300

# Analytics and plugins would wait for a network that is not there. The sandbox makes and removes
# mount points in each writable root, so two runs that shared /tmp would break each other's
# commands.
CODEX_CONFIG = """
model = "gpt-5.5"
analytics.enabled = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true
{provider}
# The user's own settings follow.
"""
CODEX_PROVIDER = """
model_provider = "mock"
model_providers.mock.name = "mock"
model_providers.mock.base_url = "{url}/v1"
model_providers.mock.env_key = "MOCK_KEY"
model_providers.mock.wire_api = "responses"
"""


def run(*command: str) -> str:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    ).stdout


def set_up_claude_code(model: Model, _: Object) -> None:
    os.environ.update(
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY=KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )


def claude_code(program: str, script: Object) -> str:
    flags = script.get("flags", ["--allowedTools", "Bash,Read,Write,Edit,Grep,Glob"])
    output = ["--output-format", "stream-json", "--verbose"]
    output += ["--continue"] if script.get("resume") else []
    return run(program, "-p", script["prompt"], "--permission-mode", "default", *output, *flags)


@contextmanager
def app_server(program: str) -> Iterator[tuple[Callable[..., Object], Iterator[Object]]]:
    """Gives a function that calls a method of Codex, and the messages that it sends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "app-server"], text=True, **pipes) as server:
        messages = map(json.loads, server.stdout)

        def call(method: str, **params: Any) -> Object:
            request = {"id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = next(message for message in messages if message.get("id") == method)
            if "error" in reply:
                sys.exit(f"{method}: {reply['error']}")
            return reply["result"]

        try:
            call("initialize", clientInfo={"name": "test", "version": "1"})
            yield call, messages
        finally:
            server.terminate()


def trust_hooks(program: str) -> None:
    """What a user does in `/hooks`."""
    with app_server(program) as (call, _):
        hooks = call("hooks/list", cwds=[os.getcwd()])["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        call("config/batchWrite", edits=[edit])


def converse(program: str, prompt: str) -> str:
    """One turn, with the notifications that an interactive front end would show."""
    shown = []
    with app_server(program) as (call, messages):
        thread = call("thread/start", sandbox="workspace-write", approvalPolicy="never")["thread"]
        call("turn/start", threadId=thread["id"], input=[{"type": "text", "text": prompt}])
        for message in messages:
            shown.append(json.dumps(message))
            if message.get("method") == "turn/completed":
                break
    return "\n".join(shown)


def set_up_codex(model: Model, script: Object) -> None:
    home = Path.home() / ".codex"
    home.mkdir(exist_ok=True)
    config = home / "config.toml"
    own = config.read_text() if script.get("keep_config") else ""
    built_in = script.get("built_in_provider")
    os.environ["CODEX_API_KEY" if built_in else "MOCK_KEY"] = KEY
    provider = "" if built_in else CODEX_PROVIDER.format(url=model.url)
    config.write_text(CODEX_CONFIG.format(provider=provider) + own)


def codex(program: str, script: Object) -> str:
    if script.get("trust", True):
        trust_hooks(program)
    if script.get("interactive"):
        return converse(program, script["prompt"])
    flags = ["--skip-git-repo-check", "-s", "workspace-write"]
    flags += ["resume", "--last"] if script.get("resume") else []
    return run(program, "exec", *flags, script["prompt"])


# How each agent is pointed at the model, how it takes a turn, and the file that holds its hooks.
AGENTS = {
    "claude-code": (set_up_claude_code, claude_code, ".claude/settings.json"),
    "codex": (set_up_codex, codex, ".codex/hooks.json"),
    "copilot-cli": (
        lambda model, _: copilot_cli.set_up(model.url, KEY),
        lambda program, script: run(*copilot_cli.command(program, script)),
        ".copilot/hooks/hookcell.json",
    ),
    "gemini-cli": (
        lambda model, _: gemini_cli.set_up(model.url, KEY),
        lambda program, script: run(*gemini_cli.command(program, script)),
        ".gemini/settings.json",
    ),
    "opencode": (set_up_opencode, opencode, ".config/opencode/plugins/hookcell.js"),
}


def through_gateway(agent: str, program: str, model: Model, script: Object) -> str:
    hookcell, (_, take_turn, hooks_file) = script["gateway"], AGENTS[agent]
    with gateway(hookcell, model.url) as (url, _):
        shown = run(hookcell, "install", agent, "--gateway", url)
        if not script.get("hook"):
            path = Path.home() / hooks_file
            path.write_text(json.dumps(json.loads(path.read_text()) | {"hooks": {}}))
            script["trust"] = False
        shown += take_turn(program, script)
        if script.get("hook"):
            shown += run(hookcell, "doctor", agent)
    if prompt := script.get("next_prompt"):
        with gateway(hookcell, model.url, url.removeprefix("http://")):
            shown += take_turn(program, script | {"prompt": prompt, "resume": True})
    return shown


def main() -> None:
    agent, program, script = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
    signal.alarm(2 * PATIENCE_SECONDS)
    raise_loopback()
    os.environ.update(script.get("env", {}))
    if "server" in script:
        # It must be in this network namespace. It prints a line once it listens.
        server = subprocess.Popen(script["server"], stdout=subprocess.PIPE)
        atexit.register(server.kill)
        assert server.stdout and server.stdout.readline()
    model = Model(script["calls"], script["answer"])
    set_up, take_turn, _ = AGENTS[agent]
    set_up(model, script)
    if "gateway" in script:
        shown = through_gateway(agent, program, model, script)
    else:
        shown = take_turn(program, script)
    json.dump({"shown": shown, "requests": model.requests}, sys.stdout)


if __name__ == "__main__":
    main()
