"""The places where the SDK hands over to the guard.

Its hooks and guardrails cannot rewrite. Wrapping each agent would miss an agent that a hand-off
picks at run time, a sandbox's tools and a run that resumes from saved state, and `last_agent` would
be a copy. So the SDK's functions that call a model or a tool are wrapped instead. Outside a guarded
run they do what they did. If the SDK no longer has one of them, importing this module fails.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from agents import tool
from agents.run_internal import run_loop, tool_actions, turn_preparation, turn_resolution

from .._agent import Run
from . import _local_tools, _tools
from ._model import GuardedModel

_run: ContextVar[Run | None] = ContextVar("hookcell.run", default=None)


@contextmanager
def guarding(run: Run) -> Iterator[None]:
    """Guards whatever the SDK does in this block, with the runs and tasks that it starts."""
    token = _run.set(run)
    try:
        yield
    finally:
        _run.reset(token)


def _when_guarded(original: Callable[..., Any], guarded: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def choose(*args: Any, **kwargs: Any) -> Any:
        run = _run.get()
        return original(*args, **kwargs) if run is None else guarded(run, original, *args, **kwargs)

    return choose


def _replace(original: Callable[..., Any], replacement: Callable[..., Any]) -> None:
    """Each module of the SDK that imported the function has a reference of its own."""
    for name, module in list(sys.modules.items()):
        if name.startswith("agents.") and vars(module).get(original.__name__) is original:
            setattr(module, original.__name__, replacement)


def _get_model(run: Run, original: Callable[..., Any], *args: Any, **kwargs: Any) -> GuardedModel:
    return GuardedModel(original(*args, **kwargs), run)


def install(start_streaming: Callable[..., Any]) -> None:
    _replace(run_loop.start_streaming, functools.partial(start_streaming, run_loop.start_streaming))
    functions: list[tuple[Any, Any]] = [
        (turn_preparation.get_model, _get_model),
        (tool._invoke_function_tool_with_metadata, _tools.invoke_function),
        (turn_resolution.execute_handoffs, _tools.execute_handoffs),
        (turn_resolution.check_for_final_output_from_tools, _tools.final_output_from_tools),
    ]
    for function, guarded in functions:
        _replace(function, _when_guarded(function, guarded))
    methods: list[tuple[type, str, Any]] = [
        (tool_actions.ShellAction, "execute", _local_tools.shell),
        (tool_actions.LocalShellAction, "execute", _local_tools.local_shell),
        (tool_actions.ApplyPatchAction, "execute", _local_tools.apply_patch),
        (tool_actions.CustomToolAction, "execute", _local_tools.custom),
        (tool_actions.ComputerAction, "_execute_action_and_capture", _local_tools.computer),
    ]
    for action, name, guarded in methods:
        setattr(action, name, staticmethod(_when_guarded(getattr(action, name), guarded)))
