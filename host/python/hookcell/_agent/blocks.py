"""The text in a model's content blocks, whichever provider shaped them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

Block: TypeAlias = dict[str, Any]

TEXT, THINKING, DETAILS = "text", "thinking", "details"

# For each type of block that holds prose: its kind, and the member that the prose is in.
_PROSE = {
    "text": (TEXT, "text"),
    "thinking": (THINKING, "thinking"),
    "reasoning": (THINKING, "reasoning"),
    "text_reasoning": (THINKING, "text"),
}
# A provider refuses thinking that no longer matches its signature.
_SIGNATURES = ("signature", "protected_data")
# Members that are for the provider, and that a mask would only break.
_OPAQUE = frozenset(
    {"type", "id", "index", "status", "phase", "call_id", "tool_use_id", "file_id", *_SIGNATURES}
    | {"data", "base64", "mime_type", "media_type", "encrypted_content", "encrypted_index"}
)


def prose(block: Block) -> tuple[str, str] | None:
    """The kind of prose that a block holds, and the member that it is in."""
    found = _PROSE.get(block.get("type", ""))
    return found if found and isinstance(block.get(found[1]), str) else None


def texts_of(blocks: Sequence[Block]) -> dict[str, str]:
    """All the thinking, all the answer, and every other string as a JSON list, if there is any.

    Blocks of one kind are joined, so that a value is found even if it is split between two.
    """
    found: dict[str, list[str]] = {THINKING: [], TEXT: [], DETAILS: []}
    for block in blocks:
        kind, member = prose(block) or (None, "")
        if kind:
            found[kind].append(block[member])
        found[DETAILS] += _strings({key: it for key, it in block.items() if key != member})
    details = found.pop(DETAILS)
    texts = {kind: "".join(pieces) for kind, pieces in found.items()}
    texts[DETAILS] = json.dumps(details, ensure_ascii=False) if details else ""
    return {kind: text for kind, text in texts.items() if text}


def with_texts(blocks: Sequence[Block], judged: Mapping[str, str]) -> list[Block | None]:
    """What becomes of each block: None if it must go. An answer that had no block comes last."""
    raw = texts_of(blocks)
    changed = {kind for kind in (THINKING, TEXT, DETAILS) if raw.get(kind) != judged.get(kind)}
    unplaced = {kind: text for kind, text in judged.items() if kind in changed}
    details = iter(json.loads(judged.get(DETAILS, "[]")))
    result: list[Block | None] = []
    for block in blocks:
        kind, member = prose(block) or (None, "")
        if DETAILS in changed:
            others = {key: it for key, it in block.items() if key != member}
            block = block | _with_strings(others, details)
        if kind is not None and kind in changed:
            block = block | {member: unplaced.pop(kind, "")}
        is_signed = kind == THINKING and any(block.get(key) for key in _SIGNATURES)
        result.append(None if kind in changed and (is_signed or not block[member]) else block)
    if TEXT in unplaced:
        result.append({"type": "text", "text": unplaced[TEXT]})
    return result


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key not in _OPAQUE])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _with_strings(value: Any, strings: Iterator[str]) -> Any:
    """Replaces what `_strings` finds, in the same order."""
    if isinstance(value, str) and value:
        return next(strings, "")
    if isinstance(value, dict):
        return {k: it if k in _OPAQUE else _with_strings(it, strings) for k, it in value.items()}
    if isinstance(value, list):
        return [_with_strings(item, strings) for item in value]
    return value
