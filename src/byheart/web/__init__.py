"""The owner's local page."""
