"""Gemini CLI's chats and hooks."""
