"""The memory over MCP."""
