"""The owner's changes to the memory: remember, edit, forget, backup, repair and remotes."""
