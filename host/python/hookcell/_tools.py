"""Guards a plain function as a tool."""

from __future__ import annotations

import functools
import inspect
import json
import traceback
import uuid
from collections.abc import Callable
from inspect import Parameter
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._encoding import encode
from ._outcome import Outcome
from ._step import Step

if TYPE_CHECKING:
    from ._session import Session

Tool = TypeVar("Tool", bound=Callable[..., Any])


class ToolError(Exception):
    """Stands in for a guarded tool's exception whose text an interceptor rewrote."""


class _Call:
    """One call of a tool: its arguments by name, as interceptors see them."""

    def __init__(self, name: str, bound: inspect.BoundArguments) -> None:
        bound.apply_defaults()
        self._id, self._name, self.bound = uuid.uuid4().hex, name, bound
        parameters = bound.signature.parameters
        self._rest = next((p.name for p in parameters.values() if p.kind is p.VAR_KEYWORD), None)
        receiver = [name for name in list(parameters)[:1] if name in ("self", "cls")]
        self._named = [name for name in parameters if name not in (self._rest, *receiver)]

    def _args(self) -> dict[str, Any]:
        values = self.bound.arguments
        rest: dict[str, Any] = values[self._rest] if self._rest else {}
        if not rest.keys().isdisjoint(self._named):
            raise TypeError(f"{self._name}() got a keyword that would hide a positional argument")
        return {name: values[name] for name in self._named} | rest

    def before(self) -> Step:
        self._shown = self._args()
        return Step.pre_tool_call(self._id, self._name, self._shown)

    def admit(self, outcome: Outcome) -> None:
        """Takes in any rewrite. An argument that it left alone stays the object that it was."""
        target, self._shown, given = outcome.target, outcome.target, self._shown
        if not outcome.rewritten:
            return
        args = {
            name: given[name] if name in given and _is_same(given[name], value) else value
            for name, value in target.items()
        }
        for name in self._named:
            parameter = self.bound.signature.parameters[name]
            fallback = () if parameter.kind is Parameter.VAR_POSITIONAL else parameter.default
            self.bound.arguments[name] = args.pop(name, fallback)
            if self.bound.arguments[name] is Parameter.empty:
                raise TypeError(f"a transform removed the argument {name!r} of {self._name}()")
        if self._rest:
            self.bound.arguments[self._rest] = args
        elif args:
            raise TypeError(f"a transform added an argument that {self._name}() does not take")

    def after(self, result: Any, error: Exception | None) -> Step:
        value = result
        if error is not None:
            # With its causes, notes and members, which a traceback would show too.
            value = "".join(traceback.format_exception(error, limit=0)).strip()
        return Step.post_tool_call(self._id, self._name, self._shown, value, error is not None)


def _is_same(given: Any, seen: Any) -> bool:
    # Compared as text, since 1 == True and 1 == 1.0.
    return encode(json.loads(encode(given) or "null")) == encode(seen)


def _release(outcome: Outcome, result: Any, error: Exception | None) -> Any:
    """Runs outside any `except` block, so that nothing raised here refers to the tool's error."""
    target = outcome.target
    if error is not None:
        raise ToolError(target) if outcome.rewritten else error
    return target if outcome.rewritten else result


def guarded(tool: Tool, session_of: Callable[[], Session]) -> Tool:
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        raise TypeError("a generator cannot be guarded: return its items as a list")
    name, signature = tool.__name__, inspect.signature(tool)

    def blocking(*args: Any, **kwargs: Any) -> Any:
        session, call = session_of(), _Call(name, signature.bind(*args, **kwargs))
        call.admit(session.judge(call.before()))
        result = error = None
        try:
            result = tool(*call.bound.args, **call.bound.kwargs)
        except Exception as raised:
            error = raised
        return _release(session.judge(call.after(result, error)), result, error)

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        session, call = session_of(), _Call(name, signature.bind(*args, **kwargs))
        call.admit(await session.judge_async(call.before()))
        result = error = None
        try:
            result = await tool(*call.bound.args, **call.bound.kwargs)
        except Exception as raised:
            error = raised
        return _release(await session.judge_async(call.after(result, error)), result, error)

    wrapper = awaiting if inspect.iscoroutinefunction(tool) else blocking
    return cast(Tool, functools.wraps(tool)(wrapper))
