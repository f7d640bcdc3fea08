"""Matching names and making cards, with the standard library only.

Slow work is done when the index is written (``indexer``, ``cards``). The other modules are on
the hook's path, where even ``re`` and ``typing`` cost too much to import.
"""
