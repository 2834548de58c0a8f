"""One reply of a model, which arrives whole or as a stream."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from .._outcome import Blocked
from .._stream import Released, StreamGate
from .blocks import DETAILS, TEXT, THINKING, Block, texts_of, with_texts
from .run import Run
from .values import as_text, same


class Piece(NamedTuple):
    """Streamed text that may now be shown."""

    kind: str
    text: str
    origin: Any
    """What came with the latest chunk of this part."""
    ends_intact: bool
    """The part ends here, and nothing in it was rewritten."""


class JudgedReply(NamedTuple):
    """`blocks` and `tool_calls` are the objects that were given, unless they were rewritten."""

    blocks: Sequence[Block | None]
    tool_calls: Sequence[Any]
    rest: list[Piece]
    """What a stream has not shown yet."""


@dataclass
class _Part:
    kind: str
    origin: Any = None
    received: list[str] = field(default_factory=list)
    released: list[str] = field(default_factory=list)


class Reply:
    """Takes any chunks with `push`, then the whole reply with `finish`.

    As a context manager it records a stream that broke off.
    """

    def __init__(self, run: Run, model: str) -> None:
        self._run = run
        self._model = model
        self._gate: StreamGate | None = None
        self._parts: list[_Part] = []

    async def push(self, kind: str, chunk: str, origin: Any = None) -> list[Piece]:
        """Takes a chunk of thinking or of the answer. A change of kind begins a new part."""
        pieces: list[Piece] = []
        if not self._parts or self._parts[-1].kind != kind:
            if self._parts:
                pieces = self._pieces(await self._ask_gate("end_part", len(self._parts) - 1))
            self._parts.append(_Part(kind))
        self._parts[-1].origin = origin
        return pieces + await self._add(len(self._parts) - 1, chunk)

    async def finish(
        self, blocks: Sequence[Block], tool_calls: Sequence[Any], finish_reason: str | None
    ) -> JudgedReply:
        """Judges the reply at `post_model_call`, and its content at `output`."""
        raw = texts_of(blocks)
        reason = finish_reason or ("tool_calls" if tool_calls else "stop")
        rest: list[Piece] = []
        if self._parts:
            texts, calls, rest = await self._finish_stream(raw, tool_calls, reason)
        else:
            content, calls = await self._run.response(
                self._model, _content(raw), tool_calls, reason
            )
            texts = _texts(content)
        return JudgedReply(blocks if texts == raw else with_texts(blocks, texts), calls, rest)

    async def finish_structured(
        self, blocks: Sequence[Block], tool_calls: Sequence[Any], finish_reason: str | None
    ) -> JudgedReply:
        """As `finish`, for an answer in JSON, of which nothing was pushed.

        At `output` it is judged as data, so that no escape hides a value and no rewrite breaks it.
        """
        raw = texts_of(blocks)
        content, calls = await self._run.response(
            self._model, _content(raw), tool_calls, finish_reason, is_output=False
        )
        texts = {kind: await self._output(kind, text) for kind, text in _texts(content).items()}
        return JudgedReply(blocks if texts == raw else with_texts(blocks, texts), calls, [])

    async def _output(self, kind: str, text: str) -> str:
        try:
            value = text if kind == THINKING else json.loads(text)
        except (ValueError, RecursionError):
            value = text
        judged = await self._run.output(value)
        if judged is value:
            return text
        return as_text(judged) if value is text else json.dumps(judged, ensure_ascii=False)

    async def _finish_stream(
        self, raw: dict[str, str], tool_calls: Sequence[Any], reason: str
    ) -> tuple[dict[str, str], Sequence[Any], list[Piece]]:
        rest: list[Piece] = []
        for kind, text in raw.items():
            pushed = "".join("".join(it.received) for it in self._parts if it.kind == kind)
            if text != pushed and text.startswith(pushed):
                self._parts.append(_Part(kind))
                rest += await self._add(len(self._parts) - 1, text.removeprefix(pushed))
        end = await self._ask_gate("finish", tool_calls, reason)
        self._gate = None
        rest += self._pieces(end.parts)
        if end.rest:  # A transform gave an answer to a reply that had none.
            rest.append(Piece(TEXT, end.rest, None, ends_intact=False))
        calls = end.response["tool_calls"]
        texts = _texts(end.response["content"])
        return texts, tool_calls if same(tool_calls, calls) else calls, rest

    async def _add(self, index: int, chunk: str) -> list[Piece]:
        part = self._parts[index]
        part.received.append(chunk)
        return self._pieces(await self._ask_gate("push_part", index, chunk, part.kind))

    def _pieces(self, releases: Iterable[Released]) -> list[Piece]:
        pieces = []
        for index, text, ended in releases:
            part = self._parts[int(index)]
            part.released.append(text)
            is_intact = ended and "".join(part.released) == "".join(part.received)
            if part.kind != DETAILS:
                pieces.append(Piece(part.kind, text, part.origin, is_intact))
        return pieces

    async def _ask_gate(self, method: str, *arguments: Any) -> Any:
        self._gate = self._gate or self._run.session.stream(self._model)
        if self._run.blocking:
            return getattr(self._gate, method)(*arguments)
        return await getattr(self._gate, f"{method}_async")(*arguments)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        # A deny has its record already, and a gate that is cancelled records that itself.
        if self._gate and isinstance(error, Exception) and not isinstance(error, Blocked):
            await self._ask_gate("abort")


def show_blocks(blocks: Sequence[Block]) -> Any:
    """An earlier reply's content, as a message of `pre_model_call` has it."""
    return _content(texts_of(blocks))


def judged_blocks(blocks: Sequence[Block], content: Any) -> list[Block | None]:
    """What becomes of each block, given what interceptors made of `show_blocks`."""
    return with_texts(blocks, _texts(content))


def _content(texts: dict[str, str]) -> Any:
    """The form that the stream gate shows too, so that a rule fits both."""
    if texts.keys() <= {TEXT}:
        return texts.get(TEXT)
    return [{"type": kind, "text": text} for kind, text in texts.items()]


def _texts(content: Any) -> dict[str, str]:
    texts: dict[str, str] = {}
    for part in content if isinstance(content, list) else [content or ""]:
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            kind, text = part.get("type", TEXT), part["text"]
        else:
            kind, text = TEXT, as_text(part)
        if text:
            texts[kind] = texts.get(kind, "") + text
    return texts
