"""Learning: from the agents' files, git and notes to the archive, the entities and the hot index."""
