"""Plays the other parties in the manual's examples: an agent, a person and a webhook's receiver."""

import json
import os
import pty
import subprocess
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from network import raise_loopback

EVENTS = Path(__file__).parents[1] / "cases/hook-events"
CLAUDE_SETTINGS = [
    Path("/etc/claude-code/managed-settings.json"),
    Path.home() / ".claude/settings.json",
]
TRANSCRIPT = Path.home() / ".claude/projects/shop/s1.jsonl"


def send(settings: Path, captured: str, **changes: Any) -> Any:
    """Gives the hook in `settings` an event that an agent really sent, and returns the reply."""
    event = json.loads((EVENTS / captured).read_text()) | {"cwd": os.getcwd()} | changes
    entry = json.loads(settings.read_text())["hooks"][event["hook_event_name"]][0]["hooks"][0]
    command = ["sh", "-c", entry["command"]]
    run = subprocess.run(command, input=json.dumps(event), text=True, stdout=subprocess.PIPE)
    return json.loads(run.stdout) if run.stdout or run.returncode else {}


def record(command: str) -> str:
    """Adds a shell call to Claude Code's transcript, and returns its id."""
    call_id = f"toolu_{uuid.uuid4().hex}"
    call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
    message = {"role": "assistant", "content": [call]}
    line = {"type": "assistant", "sessionId": "s1", "cwd": os.getcwd(), "message": message}
    TRANSCRIPT.parent.mkdir(parents=True, exist_ok=True)
    with TRANSCRIPT.open("a") as transcript:
        print(json.dumps(line), file=transcript)
    return call_id


def agent(command: str, output: str | None = None) -> None:
    """Claude Code is about to run `command`, or has run it and got `output`. Nothing is run."""
    settings = next(file for file in CLAUDE_SETTINGS if file.exists())
    call = {
        "session_id": "s1",
        "transcript_path": str(TRANSCRIPT),
        "tool_use_id": record(command),
        "tool_input": {"command": command},
    }
    if output is None:
        if reply := send(settings, "claude-code/PreToolUse.json", **call):
            print(reply["hookSpecificOutput"]["permissionDecisionReason"])
    else:
        result = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        reply = send(settings, "claude-code/PostToolUse.json", tool_response=result, **call)
        print(reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"])


def gemini(command: str) -> None:
    """Gemini CLI is about to run `command`."""
    settings = Path.home() / ".gemini/settings.json"
    event = "gemini-cli/BeforeTool-run_shell_command.json"
    print(send(settings, event, tool_input={"command": command})["reason"])


def yes(*command: str) -> None:
    """Runs `command` on a terminal, and answers its question with a yes."""
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(command[0], command)
    screen = b""
    with suppress(OSError):  # Reading fails once the command has ended.
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if screen.endswith(b"[y/N] "):
                os.write(terminal, b"y\n")
    print(screen.decode(), end="")
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def webhook(port: str, file: str) -> None:
    """Writes the body of one request to `file`."""

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204)
            self.end_headers()
            Path(file).write_bytes(body)

    server = HTTPServer(("127.0.0.1", int(port)), Receiver)
    server.timeout = 120
    print("listening", flush=True)
    server.handle_request()


ROLES: dict[str, Callable[..., object]] = {
    "agent": agent,
    "gemini": gemini,
    "loopback": raise_loopback,
    "record": record,
    "webhook": webhook,
    "yes": yes,
}

if __name__ == "__main__":
    ROLES[sys.argv[1]](*sys.argv[2:])
