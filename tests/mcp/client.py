"""Drives a server with the official client, and prints all that came back as JSON.

Usage: client.py MODE STEPS (COMMAND... | URL)

Each step is a method of `mcp.Client` and its arguments.
"""

import json
import os
import sys
from typing import Any

import anyio
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters


async def elicit(_context: Any, _params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"name": "Pat"})


async def sample(_context: Any, _params: Any) -> types.CreateMessageResult:
    content = types.TextContent(type="text", text="a sampled answer")
    return types.CreateMessageResult(role="assistant", content=content, model="mock")


async def take(client: Client, method: str, *arguments: Any) -> Any:
    progress = []

    async def note(done: float, _total: float | None, _message: str | None) -> None:
        progress.append(done)

    try:
        if method == "call_tool":
            result = await client.call_tool(*arguments, progress_callback=note)
        else:
            result = await getattr(client, method)(*arguments)
    except MCPError as error:
        return {"error": error.error.model_dump(mode="json")}
    members = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    # The last report may lose a race with the result.
    return members | {"progress": progress[:1]}


async def main(mode: str, steps: str, command: str, *args: str) -> None:
    local = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(
        command if command.startswith("http://") else local,
        mode=mode,
        read_timeout_seconds=300,
        elicitation_callback=elicit,
        sampling_callback=sample,
    ) as client:
        results = [await take(client, *step) for step in json.loads(steps)]
        print(json.dumps({"version": client.protocol_version, "results": results}))


anyio.run(main, *sys.argv[1:])
