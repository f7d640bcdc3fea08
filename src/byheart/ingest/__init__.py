"""Reading the agents' transcripts and memory files into the archive."""
