"""Windsurf, which gets the memory through MCP."""
