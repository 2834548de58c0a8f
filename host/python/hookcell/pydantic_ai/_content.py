"""Prompts and tool results as interceptors see them, and the way back."""

from dataclasses import replace
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    FileUrl,
    TextContent,
    ToolReturn,
    UploadedFile,
)
from pydantic_core import to_jsonable_python

from .. import _values
from .._agent import rewrite_each, same
from .._agent.values import as_text

_RETURN_FIELDS = ("return_value", "content", "metadata")


def show(value: Any) -> Any:
    """A value as the model would get it. Of a file, only text is shown."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return _values.show(value)
    if isinstance(value, ToolReturn):
        return {name: show(getattr(value, name)) for name in _RETURN_FIELDS}
    if isinstance(value, TextContent):
        return value.content
    if isinstance(value, BinaryContent):
        text = {"text": _values.show(value.data)} if _is_text(value.media_type) else {}
        return {"type": "file", "media_type": value.media_type} | text
    if isinstance(value, FileUrl):
        return {"type": "file", "url": value.url}
    if isinstance(value, UploadedFile | CachePoint):
        return {"type": value.kind}
    if isinstance(value, list | tuple):
        return [show(item) for item in value]
    if isinstance(value, dict):
        return {str(key): show(member) for key, member in value.items()}
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


def _is_text(media_type: str) -> bool:
    return media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml", "toml"))


def rebuild(value: Any, seen: Any) -> Any:
    """`value` with the rewrites in `seen`. Files stay files, and other objects become data."""
    shown = show(value)
    if same(shown, seen):
        return value
    if isinstance(value, bytes):
        return _values.restore(value, seen)
    if isinstance(value, list | tuple) and isinstance(seen, list):
        return rewrite_each(value, shown, seen, rebuild)
    if not isinstance(seen, dict):
        return seen
    if isinstance(value, ToolReturn) and seen.keys() == set(_RETURN_FIELDS):
        return replace(value, **{key: rebuild(getattr(value, key), seen[key]) for key in seen})
    if isinstance(value, BinaryContent) and "text" in seen:
        return BinaryContent(_values.restore(value.data, seen["text"]), media_type=value.media_type)
    if isinstance(value, FileUrl) and "url" in seen:
        return replace(value, url=seen["url"])
    if isinstance(value, dict):
        return {key: rebuild(value.get(key), member) for key, member in seen.items()}
    return seen


def show_prompt(prompt: Any) -> Any:
    """Text, or a list of content blocks."""
    shown = show(prompt)
    if not isinstance(shown, list):
        return shown
    return [{"type": "text", "text": it} if isinstance(it, str) else it for it in shown]


def rebuild_prompt(prompt: Any, seen: Any) -> Any:
    if not isinstance(seen, list):
        return as_text(seen)
    items = list(prompt) if isinstance(prompt, list | tuple) else []
    return rewrite_each(items, show_prompt(items), seen, _rebuild_block)


def _rebuild_block(item: Any, block: Any) -> Any:
    if isinstance(block, dict) and block.get("type") == "text":
        return as_text(block.get("text", ""))
    rebuilt = rebuild(item, block)
    return rebuilt if isinstance(rebuilt, BinaryContent | FileUrl) else as_text(rebuilt)
