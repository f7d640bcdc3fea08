"""The hot index: one SQLite file that holds everything the hook says, ready made."""
