"""Search by meaning, with the extra ``byheart[semantic]``. It is never on the hook's path."""
