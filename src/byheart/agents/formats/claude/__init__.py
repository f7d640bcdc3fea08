"""Claude Code's transcripts. Its hooks' dialect and tools are the default ones, in ``agents/dialect.py``."""
