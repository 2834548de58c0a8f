"""A model's stream of events, with only what the gate released.

Text goes out as it clears. Every other event that holds what the model wrote is dropped, and made
anew from the judged response at the end.
"""

import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from typing import Any

from openai._models import construct_type
from openai.types.responses import ResponseStreamEvent

from .._agent import Piece, Reply
from ._items import Item, Slot, as_item, slots
from ._response import Output, has_text

# The events that carry text, less `.delta` or `.done`, and the kind of that text.
_KINDS = {
    "response.output_text": "text",
    "response.refusal": "text",
    "response.reasoning_text": "thinking",
    "response.reasoning_summary_text": "thinking",
}
# An event that has only these members reports progress, as of a web search.
_PLACE = {"type", "sequence_number", "item_id", "output_index", "content_index", "summary_index"}


def _event_of(slot: Slot) -> str:
    if slot.kind == "thinking":
        return f"response.reasoning_{'summary_' if slot.field == 'summary' else ''}text"
    return "response.refusal" if slot.key == "refusal" else "response.output_text"


class GatedStream:
    """A structured answer is held until it is complete, since it is judged as data."""

    def __init__(self, reply: Reply, is_structured: bool) -> None:
        self._reply, self._is_structured = reply, is_structured
        self._has_pushed = False
        self._numbers = itertools.count()
        self._announced: set[int] = set()
        self._done: list[Any] = []

    async def events(self, raw: AsyncIterator[Any]) -> AsyncGenerator[Any]:
        async with self._reply:
            async for event in raw:
                name, _, stage = event.type.rpartition(".")
                if name in _KINDS and stage == "delta":
                    events = await self._push(_KINDS[name], event)
                elif event.type == "response.completed":
                    events = await self._finish(event)
                else:
                    events = self._harmless(event)
                for one in events:
                    yield one

    async def _push(self, kind: str, event: Any) -> Iterator[Any]:
        if self._is_structured or not event.delta:
            return iter(())
        self._has_pushed = True
        place = {key: value for key, value in event if key in _PLACE}
        return self._deltas(await self._reply.push(kind, event.delta, place))

    async def _finish(self, event: Any) -> Iterator[Any]:
        reply, output = self._reply, Output(event.response.output or self._done)
        finish = reply.finish_structured if self._is_structured else reply.finish
        blocks, calls, rest = await finish(output.blocks, output.calls, None)
        items = output.rebuild(blocks, calls)
        whole = list(_pieces(items))
        if self._has_pushed:
            # Text that no event of the model carried belongs to the last part of its kind.
            places = {piece.kind: piece.origin for piece in whole}
            whole = [it._replace(origin=it.origin or places.get(it.kind)) for it in rest]
        return itertools.chain(self._deltas(whole), self._ending(event, items))

    def _harmless(self, event: Any) -> Iterator[Any]:
        """What can go out of an event that is neither text nor the end."""
        members = as_item(event)
        if event.type == "response.output_item.done":
            self._done.append(event.item)
        elif event.type == "response.output_item.added" and has_text(item := members["item"]):
            self._announced.add(event.output_index)
            head = {key: item[key] for key in ("id", "type", "role", "status") if key in item}
            empty: Item = {"summary" if item["type"] == "reasoning" else "content": []}
            yield self._event(members | {"item": head | empty})
        elif event.type.endswith("_part.added"):
            blank = {"text": "", "refusal": "", "annotations": []}
            part = {key: value for key, value in blank.items() if key in members["part"]}
            yield self._event(members | {"part": part | {"type": members["part"]["type"]}})
        elif "response" in members:
            yield self._with_output(event, [])
        elif event.type in ("error", "response.error") or members.keys() <= _PLACE:
            yield self._event(members)

    def _deltas(self, pieces: list[Piece]) -> Iterator[Any]:
        for piece in pieces:
            if piece.text and piece.origin:
                yield self._event(piece.origin | {"delta": piece.text, "logprobs": []})

    def _ending(self, completed: Any, items: list[Any]) -> Iterator[Any]:
        for index, item in enumerate(map(as_item, items)):
            whole = {"output_index": index, "item": item}
            if index not in self._announced:
                opening = item | ({"arguments": ""} if item["type"] == "function_call" else {})
                yield self._event(whole | {"type": "response.output_item.added", "item": opening})
            yield from map(self._event, _closing_events(index, item))
            yield self._event(whole | {"type": "response.output_item.done"})
        yield self._with_output(completed, items)

    def _with_output(self, event: Any, items: list[Any]) -> Any:
        response = event.response.model_copy(update={"output": items})
        return event.model_copy(
            update={"response": response, "sequence_number": next(self._numbers)}
        )

    def _event(self, members: dict[str, Any]) -> Any:
        value = members | {"sequence_number": next(self._numbers)}
        return construct_type(type_=ResponseStreamEvent, value=value)


def _place(index: int, item: Item, slot: Slot) -> dict[str, Any]:
    return {"item_id": item.get("id"), "output_index": index, f"{slot.field}_index": slot.at}


def _pieces(items: list[Any]) -> Iterator[Piece]:
    """Each text of a whole response, as if it had been streamed in one piece."""
    for index, item in enumerate(map(as_item, items)):
        for slot in slots(item) if has_text(item) else ():
            place = _place(index, item, slot) | {"type": f"{_event_of(slot)}.delta"}
            yield Piece(slot.kind, slot.holder(item)[slot.key], place, ends_intact=False)


def _closing_events(index: int, item: Item) -> Iterator[dict[str, Any]]:
    if item["type"] == "function_call":
        call = {"item_id": item.get("id"), "output_index": index, "name": item["name"]}
        name, arguments = "response.function_call_arguments", item["arguments"]
        yield call | {"type": f"{name}.delta", "delta": arguments}
        yield call | {"type": f"{name}.done", "arguments": arguments}
    for slot in slots(item) if has_text(item) else ():
        place, block = _place(index, item, slot), slot.holder(item)
        yield place | {"type": f"{_event_of(slot)}.done", slot.key: block[slot.key], "logprobs": []}
        name = "reasoning_summary_part" if slot.field == "summary" else "content_part"
        yield place | {"type": f"response.{name}.done", "part": block}
