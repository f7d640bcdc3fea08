"""The library that a server keeps for a team: its members, their manifests and the audit log."""
