"""Finding the files and folders that a conversation touched, from its commands, tool calls and outputs."""
