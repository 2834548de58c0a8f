"""A model's response as content blocks and calls, and the way back."""

import uuid
from collections.abc import Sequence
from itertools import islice
from typing import Any

from openai.types.responses import Response

from .._agent import rewrite_each
from .._agent.blocks import Block
from ._items import Item, as_item, show_call, slots, with_call, with_texts

# These say what the provider's own tools did and found.
_HOSTED = ("web_search_call", "file_search_call", "code_interpreter_call", "mcp_call")


def has_text(item: Item) -> bool:
    return item["type"] in ("message", "reasoning")


def typed(item: Item) -> Any:
    """The item as an object of the `openai` package, which also takes members that it lacks."""
    return Response.construct(output=[item]).output[0]


def _blocks(item: Item) -> list[Block]:
    if not has_text(item):
        return [item] if item["type"] in _HOSTED else []
    holders = [(slot, slot.holder(item)) for slot in slots(item)]
    return [
        {"type": slot.kind, slot.kind: it[slot.key], "annotations": it.get("annotations")}
        for slot, it in holders
    ]


def _with_blocks(item: Item, blocks: list[Block | None]) -> Item | None:
    if blocks == _blocks(item):
        return item
    if not has_text(item):
        return blocks[0]
    return with_texts(item, [block[block["type"]] if block else "" for block in blocks])


class Output:
    """The items of one response."""

    def __init__(self, originals: Sequence[Any]) -> None:
        self._originals = originals
        self._items = [as_item(item) for item in originals]
        self._call_items = [item for item in self._items if show_call(item)]
        self.blocks = [block for item in self._items for block in _blocks(item)]
        self.calls = [show_call(item) for item in self._call_items]

    def rebuild(self, blocks: Sequence[Block | None], calls: Sequence[Any]) -> list[Any]:
        """The items with the judged blocks and calls."""
        rest = iter(blocks)
        judged = iter(rewrite_each(self._call_items, self.calls, calls, with_call))
        result = []
        for original, item in zip(self._originals, self._items, strict=True):
            if show_call(item):
                new = next(judged, None)
            else:
                new = _with_blocks(item, list(islice(rest, len(_blocks(item)))))
            if new is not None:
                result.append(original if new is item else typed(new))
        added = [_message(block["text"]) for block in rest if block]
        return result + [typed(item) for item in (*added, *judged)]


def _message(text: str) -> Item:
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "status": "completed"}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return head | {"role": "assistant", "content": content}
