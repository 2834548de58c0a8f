"""Items of the Responses API as interceptors see them, and the way back."""

import copy
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._agent import Message, Run, message, rewrite_each, same, tool_call
from .._agent.values import as_text

Item: TypeAlias = dict[str, Any]

# For each kind of call that the application runs: its tool's name, and where its arguments are.
_CALLS = {
    "function_call": (None, "arguments"),
    "custom_tool_call": (None, "input"),
    "shell_call": ("shell", "action"),
    "local_shell_call": ("local_shell", "action"),
    "apply_patch_call": ("apply_patch", "operation"),
    "computer_call": ("computer", "action"),
}


class Slot(NamedTuple):
    """A place in an item that holds text."""

    kind: str
    """`text` or `thinking`."""
    field: str
    """The member of the item: `content`, `summary` or `output`."""
    at: int | None
    """The block in that member, unless the member is the text itself."""
    key: str

    def holder(self, item: Item) -> Item:
        holder: Item = item if self.at is None else item[self.field][self.at]
        return holder


def as_item(item: Any) -> Item:
    return item if isinstance(item, dict) else item.model_dump(exclude_unset=True, warnings=False)


def slots(item: Item) -> list[Slot]:
    return [slot for slot in _slots(item) if slot.holder(item)[slot.key]]


def _slots(item: Item) -> Iterator[Slot]:
    kind = "thinking" if item.get("type") == "reasoning" else "text"
    for field in ("summary", "content", "output"):
        value = item.get(field)
        if isinstance(value, str):
            yield Slot(kind, field, None, field)
        for at, block in enumerate(value if isinstance(value, list | tuple) else ()):
            for key in ("text", "refusal", "stdout", "stderr"):
                if isinstance(block.get(key), str):
                    yield Slot(kind, field, at, key)


def texts_in(item: Item) -> list[str]:
    return [slot.holder(item)[slot.key] for slot in slots(item)]


def _content(item: Item) -> Any:
    pairs = zip(slots(item), texts_in(item), strict=True)
    blocks = [{"type": slot.kind, "text": text} for slot, text in pairs]
    return blocks[0]["text"] if [it["type"] for it in blocks] == ["text"] else blocks or None


def _texts(content: Any, count: int) -> list[str]:
    """So many texts from judged content. If it has another number, all go into the last."""
    blocks = content if isinstance(content, list) else [content or ""]
    texts = [as_text(it.get("text", it) if isinstance(it, dict) else it) for it in blocks]
    return texts if len(texts) == count else [""] * (count - 1) + ["".join(texts)]


def with_texts(item: Item, texts: Sequence[str]) -> Item:
    """A copy of `item` with a text for each of its `slots`."""
    item = copy.deepcopy(item)
    for slot, text in zip(slots(item), texts, strict=False):
        holder = slot.holder(item)
        holder[slot.key] = text
        # These repeat the old text, or point into it.
        holder |= {key: [] for key in ("annotations", "logprobs") if key in holder}
    # Another provider's thinking is kept there too, with a signature that no longer matches.
    if item.pop("provider_data", None):
        item.pop("encrypted_content", None)
    return item


def show_call(item: Item) -> dict[str, Any] | None:
    """None if the item is no call of the application's tools."""
    if item.get("type") not in _CALLS:
        return None
    name, field = _CALLS[item["type"]]
    args = {field: item.get(field)} if field == "input" else item.get(field)
    return tool_call(item.get("call_id"), name or item["name"], args)


def with_call(item: Item | None, call: Any) -> Item:
    item = item or {"type": "function_call"}
    name, field = _CALLS[item["type"]]
    args = call["args"]
    if field in ("arguments", "input"):
        args = json.dumps(args) if field == "arguments" else as_text(args.get("input", ""))
    return item | {"call_id": call["id"], field: args} | ({} if name else {"name": call["name"]})


def _show(item: Item) -> Message:
    if call := show_call(item):
        return message("assistant", None, tool_calls=[call])
    role = item.get("role") or ("assistant" if item.get("type") == "reasoning" else "tool")
    role = "system" if role == "developer" else role
    return message(role, _content(item), tool_call_id=item.get("call_id"))


def _rebuild(item: Item | None, seen: Message) -> Item:
    if seen.get("tool_calls"):
        return with_call(item if item and show_call(item) else None, seen["tool_calls"][0])
    if item is not None and slots(item):
        return with_texts(item, _texts(seen.get("content"), len(slots(item))))
    [text] = _texts(seen.get("content"), 1)
    if "tool_call_id" in seen:
        return {"type": "function_call_output", "call_id": seen["tool_call_id"], "output": text}
    return {"role": seen["role"], "content": text}


async def judge_request(
    run: Run, model: str, instructions: str | None, input: Any
) -> tuple[str | None, Any]:
    """The instructions and the input that the model may get."""
    items = [{"role": "user", "content": input}] if isinstance(input, str) else map(as_item, input)
    system = [{"role": "system", "content": instructions}] if instructions else []
    given = [*system, *items]
    shown = [_show(item) for item in given]
    judged = await run.request(model, shown)
    if judged is shown:
        return instructions, input
    result = rewrite_each(given, shown, judged, _rebuild)
    if system and result and result[0].get("role") == "system":
        return "".join(texts_in(result[0])), result[1:]
    return None, result


async def judge_input(run: Run, input: Any, *, is_all_new: bool) -> Any:
    """Judges the new messages of a run's input.

    An application that keeps the history itself sends all of it. What is new then follows the last
    item of the model or of a tool.
    """
    if isinstance(input, str):
        return as_text(await run.input(input))
    items = [as_item(item) for item in input]
    is_request = [item.get("role") in ("user", "system", "developer") for item in items]
    start = 0 if is_all_new or all(is_request) else len(items) - is_request[::-1].index(False)
    for index in range(start, len(items)):
        if is_request[index]:
            shown = _show(items[index])
            content = await run.input(shown["content"], shown["role"])
            if not same(shown["content"], content):
                items[index] = _rebuild(items[index], shown | {"content": content})
    return items
