"""Cline's tasks and hooks."""
