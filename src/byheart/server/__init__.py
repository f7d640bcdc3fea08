"""The memory over MCP. A tool checks its arguments, calls ``api`` or ``manage``, and shapes the result."""
