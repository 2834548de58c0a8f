"""A model's response as texts and calls, and the way back."""

import uuid
from collections.abc import Sequence
from itertools import islice
from typing import Any

from openai.types.responses import Response

from .._agent import rewrite_each
from .._agent.parts import Part
from ._items import Item, as_item, parts, show_call, with_call, with_texts


def has_text(item: Item) -> bool:
    """Other items are calls, or say what the provider's own tools did."""
    return item["type"] in ("message", "reasoning")


def typed(item: Item) -> Any:
    """The item as an object of the `openai` package, which also takes members that it lacks."""
    return Response.construct(output=[item]).output[0]


class Output:
    """The items of one response."""

    def __init__(self, originals: Sequence[Any]) -> None:
        self._originals = originals
        self.items = [as_item(item) for item in originals]
        self.parts: list[Part] = [p for item in self.items if has_text(item) for p in parts(item)]
        self._call_items = [item for item in self.items if show_call(item)]
        self.calls = [show_call(item) for item in self._call_items]

    def rebuild(self, texts: Sequence[str], calls: Sequence[Any]) -> list[Any]:
        """The items with a text for each of `parts`, and with the judged calls."""
        rest = iter(texts)
        judged = iter(rewrite_each(self._call_items, self.calls, calls, with_call))
        result = []
        for original, item in zip(self._originals, self.items, strict=True):
            new: Item | None = item
            if has_text(item):
                new = with_texts(item, list(islice(rest, len(parts(item)))))
            elif show_call(item):
                new = next(judged, None)
            if new is not None:
                result.append(original if new is item else typed(new))
        return result + [typed(item) for item in (*map(_message, rest), *judged)]


def _message(text: str) -> Item:
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "status": "completed"}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return head | {"role": "assistant", "content": content}
