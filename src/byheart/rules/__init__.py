"""Ratified decisions, and holding agents to them.

``places``, ``inforce``, ``globs``, ``shell``, ``actions``, ``patterns``, ``owners``, ``denial``, ``journal`` and
``attaching`` run in the hook, and import next to nothing.
"""
