"""Which folders are one project, and what that project is."""
