"""Cursor: its editor and its CLI."""
