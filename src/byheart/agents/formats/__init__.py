"""The formats that several agents share, or that a fork of an agent would share with it.

The modules here serve any agent. Each folder holds the formats that one agent began: its transcripts and
its hooks' dialect. None of them knows an agent's id, its home or its names for tools; those are passed in.
"""
