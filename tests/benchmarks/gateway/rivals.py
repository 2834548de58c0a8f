"""Starts each proxy, and reads what its process uses."""

import ctypes
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from replies import MODEL, Object

# Made up for each run. LiteLLM takes it as its master key, and refuses to start with a weak one.
KEY = f"sk-{secrets.token_hex(32)}"
START_SECONDS = 300


@dataclass
class Rival:
    name: str
    port: int
    pid: int
    headers: dict[str, str] = field(default_factory=dict)

    def cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            sys.exit(f"{self.name} has ended")
        return time.clock_gettime(clock.value)

    def resident_mib(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 2**20


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(name: str, port: int, command: list[str], **variables: str) -> Iterator[Rival]:
    log = Path(f"{port}.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | variables
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{name} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield Rival(name, port, process.pid)
    finally:
        process.kill()
        process.wait()


def hookcell_command(program: str, upstream: str, port: int) -> list[str]:
    return [program, "gateway", "--listen", f"127.0.0.1:{port}", "--openai", f"{upstream}/v1"]


def relay_command(peers: Path, upstream: str, port: int) -> list[str]:
    return [
        *(str(peers / "nemo-relay"), "--bind", f"127.0.0.1:{port}"),
        *("--openai-base-url", f"{upstream}/v1", "--anthropic-base-url", upstream),
        *("--chatgpt-codex-base-url", upstream),
    ]


def litellm_command(peers: Path, upstream: str, port: int) -> list[str]:
    """With one regular expression, which masks requests and replies."""

    def guard(mode: str) -> Object:
        pattern = {"pattern_type": "prebuilt", "pattern_name": "github_token", "action": "MASK"}
        settings = {"guardrail": "litellm_content_filter", "default_on": True, "mode": mode}
        return {"guardrail_name": mode, "litellm_params": {**settings, "patterns": [pattern]}}

    model = {"model": f"openai/{MODEL}", "api_base": f"{upstream}/v1", "api_key": KEY}
    config = {
        "model_list": [{"model_name": MODEL, "litellm_params": model}],
        "general_settings": {"master_key": KEY},
        "guardrails": [guard("pre_call"), guard("post_call")],
    }
    Path("litellm.yaml").write_text(json.dumps(config))
    address = ["--host", "127.0.0.1", "--port", str(port)]
    return [str(peers / "litellm"), "--config", "litellm.yaml", *address]
