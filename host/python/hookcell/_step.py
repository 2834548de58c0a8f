"""One step of an agent: a context that has no session, number or time yet."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self


class Step:
    """There is a constructor for each of the eight points.

    Values are JSON's, or dataclasses, pydantic models, enums, dates, decimals, paths or UUIDs.
    A step with any other value is denied.
    """

    def __init__(self, point: str, **members: Any) -> None:
        self.point = point
        self._members: dict[str, Any] = {"optional": {}} | members

    @classmethod
    def agent_startup(cls, tools: Iterable[str] = ()) -> Self:
        """The session begins, with these tools on offer."""
        return cls("agent_startup", tools=list(tools))

    @classmethod
    def input(cls, content: Any, role: Literal["user", "system", "external"] = "user") -> Self:
        """A request arrives. The target is `{"content", "role"}`."""
        return cls("input", content=content, role=role)

    @classmethod
    def pre_model_call(cls, model: str, messages: Sequence[Any]) -> Self:
        """A model is about to get `messages`, a list of `{"role", "content"}`: the target."""
        return cls("pre_model_call", model=model, messages=messages)

    @classmethod
    def post_model_call(
        cls, model: str, content: Any, tool_calls: Sequence[Any] = (), finish_reason: str = "stop"
    ) -> Self:
        """A model has answered. The target is `{"content", "tool_calls", "finish_reason"}`."""
        return cls(
            "post_model_call",
            model=model,
            content=content,
            tool_calls=tool_calls,
            finish_reason=finish_reason,
        )

    @classmethod
    def pre_tool_call(cls, id: str, name: str, args: Mapping[str, Any]) -> Self:
        """A tool is about to run with `args`, which is the target."""
        return cls("pre_tool_call", id=id, name=name, args=args)

    @classmethod
    def post_tool_call(
        cls, id: str, name: str, args: Mapping[str, Any], value: Any, is_error: bool = False
    ) -> Self:
        """A tool ran with `args` and gave `value`, which is the target."""
        return cls("post_tool_call", id=id, name=name, args=args, value=value, is_error=is_error)

    @classmethod
    def output(cls, content: Any) -> Self:
        """The final response is about to go to the caller. The target is `{"content"}`."""
        return cls("output", content=content)

    @classmethod
    def agent_shutdown(
        cls, reason: Literal["completed", "error", "cancelled"] = "completed"
    ) -> Self:
        """The session ends, and its state is freed."""
        return cls("agent_shutdown", reason=reason)

    def with_members(self, **optional: Any) -> Self:
        """This step with optional members of a context, such as `trace` or `extensions`."""
        members = self._members | {"optional": self._members["optional"] | optional}
        return type(self)(self.point, **members)

    def __repr__(self) -> str:
        return f"Step({self.point!r})"
