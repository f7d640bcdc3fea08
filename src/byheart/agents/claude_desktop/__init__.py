"""Claude Desktop, which gets the memory through MCP."""
