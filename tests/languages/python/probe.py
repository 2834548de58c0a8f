"""Does what a case of ../sameness asks for, and reports the answers in the verdict's message."""

import json
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from hookcell_guest import Context, State, Verdict, files, log


def probe(context: Context) -> Verdict | None:
    text = context.text("/extensions/probe")
    if text is None:
        return None
    script = json.loads(text)
    answers = [act(context, *action) for action in script["actions"]]
    verdict = Verdict.allow()
    for method, *arguments in script["verdict"]:
        if method == "rewrite":
            verdict = context.rewrite_strings(lambda at, old: f"{at}={old}") or verdict
        else:
            verdict = getattr(verdict, method)(*arguments)
    return verdict.with_message(json.dumps(answers, ensure_ascii=False)) if answers else verdict


def state(context: Context, scope: str, ttl_ms: int | None) -> State:
    values = context.session_state if scope == "session" else context.global_state
    return values.expiring(timedelta(milliseconds=ttl_ms)) if ttl_ms else values


def act(context: Context, action: str, *arguments: Any) -> object:
    match action, arguments:
        case "header", ():
            return [context.point, context.session_id, context.sequence, context.tool]
        case "state", (scope, ttl_ms, method, *rest):
            return getattr(state(context, scope, ttl_ms), method)(*rest)
        case "file", (path,):
            try:
                return files.read_text(path)
            except OSError as error:
                return type(error).__name__
        case "log", (length,):
            log("x" * length)
        case "wait", (milliseconds,):
            end = time.monotonic() + milliseconds / 1000
            while time.monotonic() < end:
                pass
        case "repeat", (times, inner):
            for _ in range(times):
                act(context, *inner)
        case "catch", (inner,):
            with suppress(BaseException):
                act(context, *inner)
        case _:
            return getattr(context, action)(*arguments)
    return None
