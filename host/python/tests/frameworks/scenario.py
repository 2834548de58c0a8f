"""Turns the data in scenarios.json into what a driver needs."""

import inspect
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

DATA = json.loads(Path(__file__).with_name("scenarios.json").read_text())


class Contact(BaseModel):
    """A person to write to."""

    name: str
    email: str


@dataclass
class Setup:
    """The agent that a driver builds."""

    url: str
    tools: list[Callable] = field(default_factory=list)
    system: str | None = None
    structured: type[BaseModel] | None = None
    subagent: list[Callable] | None = None
    handoff: list[Callable] | None = None
    artifacts: frozenset[str] = frozenset()


class Deltas(list):
    def __init__(self):
        super().__init__()
        self.arrived = threading.Event()

    def append(self, text):
        super().append(text)
        if text:
            self.arrived.set()


class Shown:
    """All that the caller of one turn could see."""

    def __init__(self):
        self.deltas, self.events = Deltas(), []

    def __str__(self):
        return "".join(self.deltas) + repr(self.events)


def make_tool(name, ran):
    """The tool of that name as a typed function, which adds its calls to `ran`."""
    spec = DATA["tools"][name]
    parameters = [
        inspect.Parameter(it, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=str)
        for it in spec["parameters"]
    ]
    signature = inspect.Signature(parameters)

    def tool(*args, **kwargs):
        ran.append({"name": name, "args": dict(signature.bind(*args, **kwargs).arguments)})
        if "raises" in spec:
            raise ValueError(spec["raises"])
        return (spec["returns"], spec["artifact"]) if "artifact" in spec else spec["returns"]

    tool.__name__ = tool.__qualname__ = name
    tool.__doc__, tool.__signature__ = spec["description"], signature
    tool.__annotations__ = dict.fromkeys(spec["parameters"], str)
    return tool


def setup_for(scenario, url, ran):
    replies = [reply for turn in scenario["turns"] for reply in turn["replies"]]
    called = {call["name"] for reply in replies for call in reply.get("calls", [])}
    tools = [make_tool(name, ran) for name in DATA["tools"] if name in called]
    needs = scenario.get("needs", [])
    return Setup(
        url,
        tools,
        system=scenario.get("system"),
        structured=Contact if "structured" in needs else None,
        subagent=tools if "subagent" in needs else None,
        handoff=tools if "handoff" in needs else None,
        artifacts=frozenset(name for name, spec in DATA["tools"].items() if "artifact" in spec),
    )
