"""The slow work that happens when writing: the refresh, the purge and the sync."""
