"""OpenCode's database, and the plugin that gives it hooks."""
