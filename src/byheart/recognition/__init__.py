"""Which known names a prompt means. It runs in the hook, so it imports neither ``re`` nor ``typing``."""
