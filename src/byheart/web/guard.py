"""What keeps other users, other sites and rebound names away from the page."""

import hmac

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 256 * 1024
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # with "no-referrer", browsers send a form's Origin as "null"
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """The token is in every address, and not in a cookie, which would also go to every other local port."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] += [
                    (name.encode(), value.encode())
                    for name, value in _HEADERS.items()
                    if name.encode() not in own
                ]
            await send(message)

        if scope["type"] == "http":
            refusal = self._refusal(Request(scope))
            await (PlainTextResponse(*refusal) if refusal else self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> tuple[str, int] | None:
        host, origin, length = (request.headers.get(name) for name in ("host", "origin", "content-length"))
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return "This page answers only to its own address.", 403
        if not hmac.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "Open the address that byheart ui printed. It changes at each launch.", 403
        if request.method == "POST" and not (length and length.isdecimal() and int(length) <= MAX_BODY):
            return f"A form holds at most {MAX_BODY // 1024} KiB.", 413
        return None
