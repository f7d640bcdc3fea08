"""The page's routes. Templates escape everything, and none marks anything as safe."""

import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from urllib.parse import parse_qsl, urlencode

import anyio
import jinja2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from byheart import folders
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.model import day
from byheart.privacy import visibility
from byheart.privacy.redaction import redact_secrets
from byheart.text.prose import prose
from byheart.web import actions, pages, timeline
from byheart.web.actions import Done
from byheart.web.guard import Guard
from byheart.web.pages import Values, Visit

Work = Callable[[Visit], Values | Done]
_ROUTES: tuple[tuple[str, str, Work], ...] = (
    ("GET", "/", pages.projects),
    ("GET", "/entity", pages.entity),
    ("GET", "/search", pages.search),
    ("GET", "/conversation", pages.conversation),
    ("GET", "/recognition", pages.recognition),
    ("GET", "/rules", pages.rules),
    # What is typed there may hold anything, so it stays out of the browser's history.
    ("POST", "/recognition", pages.recognition),
    ("POST", "/recognised", pages.recognised),
    ("POST", "/forget/preview", actions.preview),
    ("POST", "/forget", actions.forget),
    ("POST", "/edit", actions.edit),
    ("POST", "/remember", actions.remember),
    ("POST", "/ratify", actions.ratify),
)
_ASSETS = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


class Site:
    def __init__(self, reader: Reader, token: str) -> None:
        self._reader, self._token = reader, token
        self._lock = threading.Lock()  # the reader's connection serves one thread at a time
        self._message = ""  # of the last form, for the page that it leads to
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("byheart.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        home = folders.normal(reader.locations.user_home)
        self._templates.globals |= {
            "url": self.url,
            "token": token,
            "levels": visibility.LEVELS,
            "timeline": timeline,
        }
        self._templates.filters |= {
            "day": day,
            "prose": lambda text: prose(text) or text,
            "tilde": lambda path: "~" + path[len(home) :] if folders.inside(path, home) else path,
        }

    def url(self, path: str, **query: object) -> str:
        return f"{path}?{urlencode({key: value for key, value in query.items() if value is not None} | {'token': self._token})}"

    def endpoint(self, work: Work) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            form = parse_qsl((await request.body()).decode("utf-8", "replace"), keep_blank_values=True)
            asked = {
                key: value.replace("\0", "")
                for key, value in (*request.query_params.items(), *form)
                if key != "token"
            }
            return await anyio.to_thread.run_sync(self._respond, work, asked)

        return respond

    def _respond(self, work: Work, asked: dict[str, str]) -> Response:
        with self._lock:
            try:
                visit = Visit(self._reader, asked)
                result = work(visit)
            except (ByheartError, OSError) as error:
                return self._render("error", {"error": redact_secrets(str(error)), "asked": {}}, 400)
            if isinstance(result, Done):
                self._message = result.message
                return RedirectResponse(self.url(result.path, **result.query), 303)
            return self._render(
                work.__name__, result | {"asked": asked, "agents": visit.agents, "colours": visit.colours}
            )

    def _render(self, name: str, values: Values, status: int = 200) -> Response:
        message, self._message = self._message, ""
        return HTMLResponse(
            self._templates.get_template(f"{name}.html").render(values, message=message, here=name), status
        )

    async def not_found(self, request: Request, error: Exception) -> Response:
        return self._render("error", {"error": "There is no such page.", "asked": {}}, 404)


def _asset(name: str) -> Route:
    content = (files("byheart.web") / "static" / name).read_bytes()

    async def respond(request: Request) -> Response:
        return Response(
            content, media_type=_ASSETS[name], headers={"cache-control": "private, max-age=86400"}
        )

    return Route(f"/{name}", respond)


def build(reader: Reader, token: str, port: int) -> ASGIApp:
    site = Site(reader, token)
    routes = [Route(path, site.endpoint(work), methods=[method]) for method, path, work in _ROUTES]
    return Guard(
        Starlette(routes=[*routes, *map(_asset, _ASSETS)], exception_handlers={404: site.not_found}),
        token,
        port,
    )
