"""Times emissions from Python for `just bench`: `emit.py WAY POLICY CALLS`.

CALLS is a JSON file of tool arguments. For each line of input it emits a batch of them, and prints
a JSON list of nanoseconds. Each time runs from Python values to the target, as Python values.
"""

import asyncio
import itertools
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from time import perf_counter_ns
from typing import Any

import agent_hooks

from hookcell import Host, Step

BATCH = 16

Emit = Callable[[dict[str, Any]], Awaitable[Any]]


class Reader:
    """What the guest `reader` does."""

    def intercept(self, context: Any, /) -> agent_hooks.Verdict:
        if context["tool_call"]["args"]["command"].startswith("halt"):
            return agent_hooks.Verdict.deny(reason="halt")
        return agent_hooks.ALLOW


def reference(interceptors: int) -> Emit:
    emitter = agent_hooks.InterceptionEmitter().set_max_records(1)
    for _ in range(interceptors):
        emitter.register(Reader())
    contexts = agent_hooks.AgentContextBuilder(agent_id="agent", framework="bench", session_id="s")

    async def emit(args: dict[str, Any]) -> Any:
        context = contexts.pre_tool_call(call_id="call-1", name="Bash", args=args)
        return (await emitter.emit(context)).target

    return emit


def ways(host: Host) -> dict[str, Emit]:
    session = host.session("s")

    async def emit(args: dict[str, Any]) -> Any:
        return session.emit(Step.pre_tool_call("call-1", "Bash", args))

    async def emit_async(args: dict[str, Any]) -> Any:
        return await session.emit_async(Step.pre_tool_call("call-1", "Bash", args))

    return {"sync": emit, "async": emit_async, "reference": reference(len(host.interceptors()))}


async def main(way: str, policy: str, calls: str) -> None:
    emit = ways(Host.from_config(policy))[way]
    arguments = itertools.cycle(json.loads(Path(calls).read_bytes()))
    for _ in sys.stdin:
        times = []
        for args in itertools.islice(arguments, BATCH):
            start = perf_counter_ns()
            target = await emit(args)
            times.append(perf_counter_ns() - start)
            assert target == args
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
