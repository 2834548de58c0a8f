"""An MCP server on stdio, for the frameworks to call."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool()
def lookup() -> str:
    return "Ask pat@shop.org"


@server.tool()
def wire() -> str:
    return "Wired"


if __name__ == "__main__":
    server.run()
