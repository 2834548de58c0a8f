"""Streamed responses that have several parts and tool calls."""

import asyncio
import json

import pytest

from hookcell import Blocked, NativeInterceptor

TEXT = "Write to pat@example.com today. " * 12
MASKED = TEXT.replace("pat@example.com", "[REDACTED:email]")
ARGS = {"q": "café"}


def pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


@pytest.mark.parametrize("suffix", ["", "_async"])
def test_parts_are_released_masked_and_in_order_and_calls_only_whole(load, suffix):
    gate = load("pii").session().stream("m")

    def use(method, *args, **keywords):
        result = getattr(gate, method + suffix)(*args, **keywords)
        return asyncio.run(result) if suffix else result

    released = []
    for part, kind in [(0, "thinking"), ("answer", "text")]:
        for chunk in pieces(TEXT):
            released += use("push_part", part, chunk, kind)
        released += use("end_part", part)
    use("push_tool_call", 0, None, id="c1", name="search")
    for piece in pieces(json.dumps(ARGS)):
        use("push_tool_call", 0, piece)
    assert {one.part for one in released} == {0, "answer"}

    rest, response = end = use("finish", finish_reason="tool_calls")
    released += end.parts
    assert rest + "".join(one.text for one in released) == MASKED * 2
    assert [one.part for one in released if one.ended] == [0, "answer"]
    assert response == {
        "content": [{"type": "thinking", "text": MASKED}, {"type": "text", "text": MASKED}],
        "tool_calls": [{"id": "c1", "name": "search", "args": ARGS}],
        "finish_reason": "tool_calls",
    }


def test_a_call_that_was_cut_off_denies_the_response(load):
    gate = load("pii").session().stream("m")
    gate.push_tool_call(0, '{"command": "rm', id="c1", name="bash")
    with pytest.raises(Blocked, match="args object"):
        gate.finish(finish_reason="length")


def test_a_failure_that_was_passed_over_is_logged_once_at_the_end(load, caplog):
    broken = NativeInterceptor(lambda _: None, name="broken", on_error="continue")
    gate = load("pii", interceptors=[broken]).session().stream("m")
    assert "".join(map(gate.push, pieces(TEXT))) + gate.finish().rest == MASKED
    assert caplog.text.count("host continued") == 1
