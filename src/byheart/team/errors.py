"""The two ways in which a request to a team's server fails."""

from byheart.errors import ByheartError

TRY_AGAIN = "the library is unavailable; try again"


class Unavailable(ByheartError):
    """The database can't be reached just now. The request may be repeated."""


class HttpRefusal(ByheartError):
    """The request is refused with an HTTP status. Its message is for the member."""

    def __init__(self, status: int, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after  # seconds
