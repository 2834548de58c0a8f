"""A model's response whose text comes in parts, such as its thinking and then its answer."""

import json
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

from .._outcome import Blocked
from .._stream import Released
from .run import Run
from .values import as_text


class Part(NamedTuple):
    kind: str
    """`text`, `thinking` or `refusal`."""
    text: str


def as_content(parts: Sequence[Part]) -> Any:
    """The parts as interceptors see them, which is also how the stream gate shows them."""
    if [part.kind for part in parts] == ["text"]:
        return parts[0].text
    return [{"type": kind, "text": text} for kind, text in parts] or None


def texts_of(content: Any, parts: Sequence[Part]) -> list[str]:
    """The text of each part in the judged `content`.

    Content of another shape goes into the last `text` part. If there is none, it follows the rest.
    """
    blocks = content if isinstance(content, list) else [] if content is None else [content]
    texts = [as_text(it.get("text", it) if isinstance(it, dict) else it) for it in blocks]
    if isinstance(content, list) and len(texts) == len(parts):
        return texts
    result = [""] * len(parts)
    places = [index for index, part in enumerate(parts) if part.kind == "text"]
    if places:
        result[places[-1]] = "".join(texts)
    elif any(texts):
        result.append("".join(texts))
    return result


async def judge_parts(
    run: Run,
    model: str,
    parts: Sequence[Part],
    calls: Sequence[Any],
    finish_reason: str | None = None,
    *,
    is_structured: bool = False,
) -> tuple[list[str], Sequence[Any]]:
    """Judges a whole response, and returns its texts and calls.

    A structured answer is judged at `output` as data, so that a rewrite cannot break its JSON.
    """
    content, calls = await run.response(
        model, as_content(parts), calls, finish_reason, is_output=not is_structured
    )
    texts = texts_of(content, parts)
    if is_structured:
        texts = [await _output_json(run, text) if text else text for text in texts]
    return texts, calls


async def _output_json(run: Run, text: str) -> str:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = text
    judged = await run.output(value)
    if judged is value:
        return text
    return as_text(judged) if value is text else json.dumps(judged, ensure_ascii=False)


class PartGate:
    """The stream gate for a framework that does not say when a part is over.

    Each method returns the text that may now be shown, as pairs of a part's key and its text.
    Leaving the `async with` block before `finish` records that the stream broke off.
    """

    def __init__(self, run: Run, model: str) -> None:
        self._gate = run.session.stream(model)
        # A part ends when another begins. If it goes on later, the gate sees a new one.
        self._keys: list[Hashable] = []
        self._pushed: dict[Hashable, int] = {}
        self._released: dict[Hashable, list[str]] = {}
        self._is_open = True

    async def push(self, key: Hashable, kind: str, chunk: str) -> list[tuple[Any, str]]:
        if not chunk:
            return []
        released: list[Released] = []
        if self._keys[-1:] != [key]:
            if self._keys:
                released += await self._gate.end_part_async(len(self._keys) - 1)
            self._keys.append(key)
        self._pushed[key] = self._pushed.get(key, 0) + len(chunk)
        released += await self._gate.push_part_async(len(self._keys) - 1, chunk, kind)
        return self._keep(released)

    async def push_rest(self, key: Hashable, part: Part) -> list[tuple[Any, str]]:
        """Takes whatever `part` has beyond the chunks that were pushed for it."""
        return await self.push(key, part.kind, part.text[self._pushed.get(key, 0) :])

    async def finish(
        self, calls: Sequence[Any], finish_reason: str | None = None
    ) -> tuple[list[tuple[Any, str]], Sequence[Any]]:
        """Also returns the judged calls."""
        self._is_open = False
        reason = finish_reason or ("tool_calls" if calls else "stop")
        end = await self._gate.finish_async(calls, reason)
        return self._keep(end.parts), end.response["tool_calls"]

    def text(self, key: Hashable) -> str:
        """All that has been released of a part."""
        return "".join(self._released.get(key, ()))

    def _keep(self, released: Iterable[Released]) -> list[tuple[Any, str]]:
        pairs = [(self._keys[int(one.part)], one.text) for one in released if one.text]
        for key, text in pairs:
            self._released.setdefault(key, []).append(text)
        return pairs

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        if self._is_open and not isinstance(error, Blocked):
            await self._gate.abort_async()
