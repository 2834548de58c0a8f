"""The host's checks of a verdict, and its transforms."""

import re
from typing import Any

from .._description import Point
from .._verdict import Decision, Verdict
from . import _json
from ._errors import HostError
from ._steps import target_fault

__tracebackhide__ = True

_MAX_CODE = 256
_MAX_TEXT = 16 * 1024
_MAX_LIST = 64
_MAX_EVIDENCE = 10_240
_MAX_PATH = 1024
_LEAST_REWRITE_LIMIT = 16 << 20

_ROOT = re.compile(r"\$(?:policy_)?target")
_STEP = re.compile(r'\.([\w-]+)|\["([\w-]+)"\]|\[(\d{1,19})\]', re.ASCII)


def check_sizes(verdict: Verdict, context: object) -> None:
    """Raise if a part of the verdict is too long for the host to take in."""
    path, value = verdict.rewrite or (None, "")
    parts = [
        ("the reason", verdict.reason, _MAX_CODE),
        ("the message", verdict.message, _MAX_TEXT),
        ("the escalation's details", verdict.approval, _MAX_TEXT),
        ("the transform's path", path, _MAX_PATH),
        *(("a label", label, _MAX_CODE) for label in verdict.labels),
        *(("a warning's reason", reason, _MAX_CODE) for reason, _ in verdict.warnings),
        *(("a warning's message", message, _MAX_TEXT) for _, message in verdict.warnings),
    ]
    if len(value.encode()) > _LEAST_REWRITE_LIMIT:
        parts.append(("the transform's value", value, 2 * len(_json.dumps(context).encode())))
    for what, text, limit in parts:
        if text and len(text.encode()) > limit:
            raise HostError("verdict_invalid", f"{what} is over the limit of {limit} bytes")
    if max(len(verdict.labels), len(verdict.warnings)) > _MAX_LIST:
        raise HostError("verdict_invalid", f"it has over {_MAX_LIST} labels or warnings")
    for text in filter(None, [value, verdict.approval, verdict.evidence]):
        parsed = _json.loads(text)
        if _json.depth(parsed) > _json.MAX_DEPTH:
            raise HostError("verdict_invalid", f"a value is over {_json.MAX_DEPTH} levels deep")
        if re.search("[\ud800-\udfff]", _json.dumps(parsed)):
            raise HostError("verdict_invalid", "a string holds half of a surrogate pair")


def check_rules(verdict: Verdict) -> None:
    """Raise if the verdict breaks the contract."""
    reserved = ("host_error:", "host_warning:")
    if (verdict.reason or "").startswith(reserved[0]) or any(
        reason.startswith(reserved) for reason, _ in verdict.warnings
    ):
        raise HostError("verdict_invalid", "it used a reason that is reserved for the host")
    if verdict.evidence is not None:
        evidence = _json.loads(verdict.evidence)
        if not all(_is_evidence(*member) for member in evidence.items()):
            raise HostError(
                "verdict_invalid",
                "evidence holds only a string `artefact` and a table of `verification_pointers`",
            )
        if len(_json.dumps(evidence).encode()) > _MAX_EVIDENCE:
            raise HostError("verdict_invalid", f"the evidence is over {_MAX_EVIDENCE} bytes")


def _is_evidence(key: str, value: object) -> bool:
    if key == "verification_pointers" and isinstance(value, dict):
        return all(isinstance(uri, str) for uri in value.values())
    return key == "artefact" and isinstance(value, str | None)


def _parse_path(path: str) -> list[str | int]:
    form = f'`{path}` is no path: write `$target`, then `.name`, `["name"]` or `[0]` steps'
    root = _ROOT.match(path)
    if not root:
        raise HostError("transform_target_forbidden", form)
    rest = path[root.end() :]
    if _STEP.sub("", rest):
        raise HostError("transform_invalid", form)
    return [name or quoted or int(index) for name, quoted, index in _STEP.findall(rest)]


def transformed(point: Point, target: Any, verdict: Verdict) -> Any:
    """Apply the verdict's transform, if it has one. `target` itself may be changed."""
    if verdict.decision is not Decision.TRANSFORM or not verdict.rewrite:
        return target
    path, value = verdict.rewrite
    steps = _parse_path(path)
    if point in (Point.AGENT_STARTUP, Point.AGENT_SHUTDOWN):
        raise HostError("transform_target_forbidden", f"nothing can be rewritten at {point}")
    root = [target]
    holder: Any = root
    place: str | int = 0
    for step in steps:
        holder, place = holder[place], step
        kind = list if isinstance(step, int) else dict
        if not isinstance(holder, kind) or _json.find(holder, [str(step)]) is _json.ABSENT:
            raise HostError(
                "transform_invalid",
                f"`{path}` leads nowhere: to add a member, replace the object that will hold it",
            )
    holder[place] = _json.loads(value)
    if fault := target_fault(point, root[0]):
        raise HostError("transform_invalid", fault)
    if _json.wide_integers(root[0]):
        raise HostError("context_invalid", "write an integer beyond ±(2⁵³ - 1) as a string")
    return root[0]
