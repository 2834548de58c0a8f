"""A server on the official SDK. Under 2026-07-28 it asks through `input_required` and a retry."""

from typing import Annotated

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


server.run()
