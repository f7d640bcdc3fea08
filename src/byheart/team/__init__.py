"""The server that keeps a library for a team: its members, its database, its routes and its tools."""
