"""The errors that are meant for the user."""


class ByheartError(Exception):
    """A failure whose message is one line that names the cause and says what to do."""
