"""The redacted words of every conversation, in SQLite. It is often the only copy."""
