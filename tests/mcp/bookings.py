"""A server on the official SDK. Under 2026-07-28 it asks through `input_required` and a retry."""

import sys
from typing import Annotated

from loopback import serve
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("bookings")


class Traveller(BaseModel):
    name: str


def ask() -> Elicit[Traveller]:
    return Elicit("Who travels?", Traveller)


@server.tool()
def book(city: str, traveller: Annotated[Traveller, Resolve(ask)]) -> dict[str, str]:
    """Books a trip."""
    return {"city": city, "name": traveller.name, "contact": "pat@example.com"}


@server.resource("bookings://agent")
def agent() -> str:
    return "Write to pat@example.com"


if "--http" in sys.argv:
    serve(lambda _origin: server.streamable_http_app(json_response="--json" in sys.argv))
else:
    server.run()
