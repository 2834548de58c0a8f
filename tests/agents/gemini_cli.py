"""Points Gemini CLI at the mock model, and takes a turn with it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from replies import Object, Reply, frame

MODEL = "gemini-2.5-flash"
ROUTE = f"/v1beta/models/{MODEL}:streamGenerateContent"


def content(parts: list[Object], **more: str) -> Object:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **more}]}


def whole(reply: Reply) -> Object:
    return content([{"text": reply.answer}], finishReason="STOP")


def stream(reply: Reply) -> Iterator[bytes]:
    """An answer comes line by line, as the real model's does in pieces of some words."""
    if reply.call:
        call = {"name": reply.call["name"], "args": reply.call["input"]}
        parts: list[Object] = [{"text": "Next step. "}, {"functionCall": call}]
    else:
        *lines, last = reply.answer.splitlines(keepends=True)
        yield from (frame(content([{"text": line}])) for line in lines)
        parts = [{"text": last}]
    yield frame(content(parts, finishReason="STOP"))


def set_up(url: str, key: str) -> None:
    os.environ.update(GEMINI_API_KEY=key, GOOGLE_GEMINI_BASE_URL=url)
    os.environ.setdefault("GEMINI_CLI_TRUST_WORKSPACE", "true")
    path = Path.home() / ".gemini/settings.json"
    path.parent.mkdir(exist_ok=True)
    settings = json.loads(path.read_text()) if path.exists() else {}
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    settings["privacy"] = {"usageStatisticsEnabled": False}
    path.write_text(json.dumps(settings))


def command(program: str, script: Object) -> list[str]:
    flags = script.get("flags", ["--approval-mode", "yolo"])
    flags += ["--resume", "latest"] if script.get("resume") else []
    return [program, "-m", MODEL, "-p", script["prompt"], *flags]
