//! `hookcell mcp`, between real clients and servers.
