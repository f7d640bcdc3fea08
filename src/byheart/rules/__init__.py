"""Ratified decisions, and holding agents to them.

``places``, ``inforce``, ``globs``, ``shell``, ``actions``, ``patterns``, ``denial``, ``journal`` and ``attaching`` run in
every hook, and import next to nothing.
"""
