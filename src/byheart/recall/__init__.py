"""What was said and done: episodes (L2), search (L3) and the words themselves (L4)."""
