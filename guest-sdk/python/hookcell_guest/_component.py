"""The component's exports. `hookcell build` calls `world` while it takes the snapshot."""

import gc
import traceback
from importlib import import_module
from typing import Any

from . import _host
from ._context import Context
from ._description import Description, Need, Point
from ._diagnose import TRACE_SESSION, explain_import, trace_lines
from ._interceptor import Interceptor, checked, exported
from ._settings import SettingsError, parse_settings
from ._snapshot import keep_sources
from ._verdict import Decision, Verdict

_wit = _host.types


def world(name: str) -> type:
    """Import plugin.py, and return the class that componentize-py exports."""
    try:
        import_module("plugin")
    except Exception as error:
        if cause := explain_import(error):
            error.add_note(f"\n{cause}")
        raise
    kind = _the_interceptor()
    keep_sources()
    # The collector writes to what it visits, which would copy the snapshot's pages in each store.
    gc.collect()
    gc.freeze()

    # componentize-py makes an instance for each call, so this lives outside of it.
    interceptor: Interceptor

    class World:
        def configure(self, config: str) -> Any:
            nonlocal interceptor
            _host.connected = True
            try:
                interceptor = parse_settings(kind, config)
                return _description(interceptor.describe(), name)
            except SettingsError as error:
                problem = str(error)
            except BaseException as error:
                _host.log(_traceback(error))
                problem = f"{type(error).__name__}: {error}"
            raise _host.results.Err(_host.encodable(problem))

        def intercept(self, call: Any) -> Any:
            if call.session_id == TRACE_SESSION:
                trace_lines()
            try:
                point = Point[call.point.name]
                context = Context(point, call.session_id, call.sequence, call.tool_name)
                return _verdict(interceptor.intercept(context))
            except BaseException as error:  # Also `sys.exit`.
                problem = _traceback(error)
            raise _host.results.Err(_host.encodable(problem))

    return World


def _the_interceptor() -> type[Interceptor]:
    if len(exported) != 1:
        raise TypeError(f"plugin.py must mark one class with `@export`, and marks {len(exported)}")
    return checked(exported[0])


def _traceback(error: BaseException) -> str:
    own_frame = error.__traceback__
    frames = own_frame and own_frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _description(description: Description, name: str) -> Any:
    needs = _wit.Needs(0)
    for need in description.needs:
        needs |= _wit.Needs[Need(need).name]
    points = [_wit.Point[Point(point).name] for point in description.at]
    return _wit.Description(description.name or name, description.version, points, needs)


def _verdict(verdict: object) -> Any:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"`intercept` must return a Verdict, not {type(verdict).__name__}")
    match verdict.decision:
        case Decision.ALLOW:
            decision = _wit.Decision_Allow()
        case Decision.DENY:
            decision = _wit.Decision_Deny()
        case Decision.ESCALATE:
            decision = _wit.Decision_Escalate(verdict.approval or "{}")
        case Decision.TRANSFORM if verdict.rewrite:
            decision = _wit.Decision_Transform(_wit.Rewrite(*verdict.rewrite))
        case _:
            raise TypeError(
                "make a verdict with `Verdict.allow`, `deny`, `escalate` or `transform`"
            )
    warnings = [_wit.Warning(*warning) for warning in verdict.warnings]
    return _wit.Verdict(
        decision, verdict.reason, verdict.message, warnings, verdict.evidence, list(verdict.labels)
    )
