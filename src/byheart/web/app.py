"""The page's routes. Templates escape everything, and none marks anything as safe."""

import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import anyio
import jinja2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from byheart import folders
from byheart.api import lessons, overview
from byheart.api.reader import Reader
from byheart.cards.lesson_lines import in_brief
from byheart.cards.rendering import render_line
from byheart.errors import ByheartError
from byheart.model import day
from byheart.privacy import visibility
from byheart.privacy.redaction import redact_secrets
from byheart.rules.describing import limits, printable
from byheart.text.prose import prose
from byheart.web import actions, pages, rules_page, timeline
from byheart.web.guard import Guard
from byheart.web.visit import Page, Redirect, Visit

Handler = Callable[[Visit], Page | Redirect]
PageMaker = Callable[[Visit], Page]


class _Failure(NamedTuple):
    path: str  # that was asked for, which tells the form
    cause: str


def build(reader: Reader, token: str, port: int) -> ASGIApp:
    site = _Site(reader, token)
    routes = [
        site.route("GET", "/", pages.projects),
        site.route("GET", "/entity", pages.entity),
        site.route("GET", "/search", pages.search, pages.search_form),
        site.route("GET", "/conversation", pages.conversation, pages.search_form),
        site.route("GET", "/recognition", pages.recognition),
        site.route("GET", "/rules", rules_page.rules, rules_page.only_tabs),
        # What is typed there may hold anything, so it stays out of the browser's history.
        site.route("POST", "/recognition", pages.recognition),
        site.route("POST", "/recognised", pages.recognised),
        site.route("POST", "/forget/preview", actions.preview_forgetting, pages.origin_of_forgetting),
        site.route("POST", "/forget", actions.forget, pages.origin_of_forgetting),
        site.route("POST", "/edit", actions.edit, pages.entity),
        site.route("POST", "/merge", actions.merge, pages.entity),
        site.route("POST", "/split", actions.split, pages.entity),
        site.route("POST", "/remember", actions.remember, pages.entity),
        site.route("POST", "/remove-fact", actions.remove_fact, pages.entity),
        site.route("POST", "/lesson", actions.choose_lesson, pages.entity),
        site.route("POST", "/ratify", actions.ratify, rules_page.rules, rules_page.only_tabs),
        site.route("POST", "/turn-down", actions.turn_down, rules_page.rules, rules_page.only_tabs),
        _asset("page.css", "text/css"),
        _asset("page.js", "text/javascript"),
        _asset("icon.svg", "image/svg+xml"),
    ]
    app = Starlette(routes=routes, exception_handlers={404: site.not_found})
    return Guard(app, token, port)


class _Site:
    """Turns a request into a ``Visit``, and what its handler returns into a response."""

    def __init__(self, reader: Reader, token: str) -> None:
        self._reader = reader
        self._token = token
        self._user_home = folders.normal(reader.locations.user_home)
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
        self._templates.globals.update(
            url=self._url, token=token, levels=visibility.LEVELS, timeline=timeline
        )
        self._templates.filters.update(day=day, prose=_prose_or_all, rendered=render_line, tilde=self._tilde)
        # The command line's own wording.
        self._templates.filters.update(
            in_brief=in_brief, evidence=lessons.evidence, limits=limits, printable=printable
        )

    def route(self, method: str, path: str, handler: Handler, *with_the_form: PageMaker) -> Route:
        """If the handler fails, its error is shown on the first page of ``with_the_form`` that can be made."""

        async def endpoint(request: Request) -> Response:
            asked = await _query_and_form(request)
            return await anyio.to_thread.run_sync(self._respond, path, asked, handler, with_the_form)

        return Route(path, endpoint, methods=[method])

    async def not_found(self, request: Request, error: Exception) -> Response:
        return self._render_error("There is no such page.", 404)

    def _respond(
        self, path: str, asked: dict[str, str], handler: Handler, with_the_form: tuple[PageMaker, ...]
    ) -> Response:
        with self._lock:
            try:
                visit = Visit(self._reader, asked)
                result = handler(visit)
            except (ByheartError, OSError) as error:
                failure = _Failure(path, redact_secrets(str(error)))
                return self._show_failure(failure, asked, (*with_the_form, pages.unfiltered_projects))
            if isinstance(result, Redirect):
                self._message = result.message
                return RedirectResponse(self._url(result.path, uid=result.uid), 303)
            return self._render(_with_shared_values(result, visit, None))

    def _show_failure(
        self, failure: _Failure, asked: dict[str, str], makers: tuple[PageMaker, ...]
    ) -> Response:
        for make_page in makers:
            with suppress(ByheartError, OSError):
                visit = Visit(self._reader, asked)
                return self._render(_with_shared_values(make_page(visit), visit, failure), 400)
        # No page can be made, as with a mistake in config.toml.
        return self._render_error(failure.cause, 400)

    def _render_error(self, error: str, status: int) -> Response:
        return self._render(Page("error", {"error": error, "asked": {}, "is_missing": status == 404}), status)

    def _render(self, page: Page, status: int = 200) -> Response:
        message = self._message
        self._message = ""
        template = self._templates.get_template(f"{page.template}.html")
        return HTMLResponse(template.render(page.values, message=message, here=page.template), status)

    def _url(self, path: str, **query: object) -> str:
        """Make an address of the page, with the token. A value of None is left out."""
        given = {key: value for key, value in query.items() if value is not None}
        given["token"] = self._token
        return f"{path}?{urlencode(given)}"

    def _tilde(self, path: str) -> str:
        if folders.inside(path, self._user_home):
            return "~" + path[len(self._user_home) :]
        return path


def _with_shared_values(page: Page, visit: Visit, failure: _Failure | None) -> Page:
    agents = visit.present_agents()
    shared = {
        "asked": visit.asked,
        "agents": agents,
        "colours": timeline.colours(agents),
        "failure": failure,
        "is_empty": overview.is_empty(visit.view),
    }
    return Page(page.template, page.values | shared)


async def _query_and_form(request: Request) -> dict[str, str]:
    body = await request.body()
    asked = dict(request.query_params)
    asked.update(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True))
    return {key: value.replace("\0", "") for key, value in asked.items() if key != "token"}


def _prose_or_all(text: str) -> str:
    return prose(text) or text


def _asset(name: str, media_type: str) -> Route:
    content = (files("byheart.web") / "static" / name).read_bytes()

    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=media_type, headers={"cache-control": "private, max-age=86400"})

    return Route(f"/{name}", endpoint)
