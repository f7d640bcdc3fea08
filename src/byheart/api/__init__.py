"""Reading the memory: what the hook, the commands, MCP, the page and programs call."""
