"""Codex's rollouts, memory files and ``config.toml``."""
