"""The owner's local page. Its pages read through ``api``, and its forms change through ``manage``."""
