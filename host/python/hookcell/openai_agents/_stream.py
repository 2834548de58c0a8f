"""A model's stream of events, with only what the gate released.

Text goes out as it clears. Every other event that holds what the model wrote is dropped, and made
anew from the judged response at the end.
"""

import itertools
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, TypeAlias

from openai._models import construct_type
from openai.types.responses import ResponseStreamEvent

from .._agent import Run
from .._agent.parts import PartGate
from ._items import Item, Slot, as_item, parts, slots
from ._response import Output, has_text

# The events that carry text, less `.delta` or `.done`, and the kind of that text.
_KINDS = {
    "response.output_text": "text",
    "response.refusal": "refusal",
    "response.reasoning_text": "thinking",
    "response.reasoning_summary_text": "thinking",
}
# An event that has only these members reports progress, as of a web search.
_PLACE = {"type", "sequence_number", "item_id", "output_index", "content_index", "summary_index"}

Key: TypeAlias = tuple[str, int]
"""A part of the response: its kind of event, and how many such parts came before it."""


def _event_of(slot: Slot) -> str:
    if slot.kind == "thinking":
        return f"response.reasoning_{'summary_' if slot.field == 'summary' else ''}text"
    return "response.refusal" if slot.kind == "refusal" else "response.output_text"


class GatedStream:
    def __init__(self, run: Run, model: str, raw: AsyncIterator[Any]) -> None:
        self._run, self._model, self._raw = run, model, raw
        self._numbers = itertools.count()
        self._keys: dict[tuple[Any, ...], Key] = {}
        self._counts: Counter[str] = Counter()
        self._places: dict[Key, dict[str, Any]] = {}
        self._announced: set[int] = set()
        self._done: list[Any] = []

    async def gated(self) -> AsyncGenerator[Any]:
        async with PartGate(self._run, self._model) as gate:
            async for event in self._raw:
                name, _, stage = event.type.rpartition(".")
                if name in _KINDS and stage == "delta":
                    key = self._key(name, event)
                    events = self._deltas(await gate.push(key, _KINDS[name], event.delta))
                elif event.type == "response.completed":
                    events = await self._finish(gate, event)
                else:
                    events = self._harmless(event)
                for one in events:
                    yield one

    async def whole(
        self, judge: Callable[[list[Any]], Awaitable[list[Any]]]
    ) -> AsyncGenerator[Any]:
        """For a structured answer, which is judged as data once it is complete."""
        async for event in self._raw:
            if event.type == "response.completed":
                items = await judge(event.response.output or self._done)
                for key, place, text in _texts(items):
                    self._places[key] = place
                    for one in self._deltas([(key, text)]):
                        yield one
                events = self._ending(event, items)
            else:
                events = self._harmless(event)
            for one in events:
                yield one

    def _key(self, name: str, event: Any) -> Key:
        """Parts are matched with the response's by order: not every model numbers them alike."""
        place = {key: value for key, value in event if key in _PLACE - {"type", "sequence_number"}}
        identity = (name, *place.values())
        if identity not in self._keys and event.delta:
            self._keys[identity] = key = (name, self._counts[name])
            self._counts[name] += 1
            self._places[key] = place
        return self._keys.get(identity, (name, -1))

    async def _finish(self, gate: PartGate, event: Any) -> Iterator[Any]:
        originals = event.response.output or self._done
        output, keys, released = Output(originals), [], []
        for (key, place, _), part in zip(_texts(originals), output.parts, strict=True):
            keys.append(key)
            self._places.setdefault(key, place)
            released += await gate.push_rest(key, part)
        last, calls = await gate.finish(output.calls)
        items = output.rebuild([*map(gate.text, keys)], calls)
        return itertools.chain(self._deltas(released + last), self._ending(event, items))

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

    def _deltas(self, released: list[tuple[Key, str]]) -> Iterator[Any]:
        for key, text in released:
            members = {"type": f"{key[0]}.delta", "delta": text, "logprobs": []}
            yield self._event(self._places[key] | members)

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


def _texts(items: list[Any]) -> Iterator[tuple[Key, dict[str, Any], str]]:
    """The key, the place and the text of each part of a whole response."""
    counts: Counter[str] = Counter()
    for index, item in enumerate(map(as_item, items)):
        for slot, part in zip(slots(item), parts(item), strict=True) if has_text(item) else ():
            name = _event_of(slot)
            yield (name, counts[name]), _place(index, item, slot), part.text
            counts[name] += 1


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
