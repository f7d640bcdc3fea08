"""Finding things in the archive: the word index, ranking, and what to recall for a prompt."""
