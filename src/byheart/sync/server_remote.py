"""Syncing with a team's server. Every request can be repeated, so one that meets a restart is tried again."""

import hashlib
import http.client
import json
import time
import urllib.error
import urllib.request
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import msgspec

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.sync.exchange import Exchange, Fetched, Held, check_manifest_count
from byheart.sync.remotes import Remote, is_loopback
from byheart.text.quoting import one_line

# How many seconds to keep trying. Being offline is told at once; once a server has answered, its outage is waited out.
_PATIENCE_AT_FIRST = 1.5
_PATIENCE_WHEN_LIMITED = 130
_PASSING_STATUSES = (502, 503, 504)
_MOST_BYTES = 2 * MAX_SHARED_BYTES  # of an answer


class _Entry(msgspec.Struct):
    member: str
    name: str
    version: str
    upload: str = ""  # of the caller's own: the SHA-256 of what was sent


class _Listing(msgspec.Struct):
    member: str  # whose token we have
    manifests: list[_Entry]


class _Answer(NamedTuple):
    status: int
    body: bytes
    headers: http.client.HTTPMessage


class ServerRemote:
    def __init__(self, remote: Remote) -> None:
        self._client = _Client(remote)

    def exchange(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        """Make ``ours`` this machine's manifests on the server, and fetch the others' that are new to us."""
        conditions = {"If-None-Match": held.head} if held.head else {}
        answer = self._client.request("GET", "", headers=conditions)
        if answer.status == 304:
            return Exchange.unchanged(held)
        listing = _parse_listing(answer.body)
        from_here = [entry for entry in listing.manifests if entry.name.endswith(f"-{machine}")]
        from_others = [entry for entry in listing.manifests if not entry.name.endswith(f"-{machine}")]

        uploads = {entry.name: entry.upload for entry in from_here if entry.member == listing.member}
        withdrawn = sorted(uploads.keys() - ours.keys())
        for name in withdrawn:
            self._client.request("DELETE", _path(listing.member, name))
        sent = [name for name, data in ours.items() if hashlib.sha256(data).hexdigest() != uploads.get(name)]
        for name in sent:
            self._client.request("PUT", _path(listing.member, name), ours[name])

        listed = {}
        fetched = {}
        for entry in from_others:
            name = f"{entry.member}.{entry.name}"
            if held.versions.get(name) != entry.version:
                manifest = self._fetch(entry)
                if manifest is None:
                    continue
                fetched[name] = manifest
            listed[name] = entry.version

        problems = _left_behind(from_here, listing.member)
        # Our own changes have outdated the listing's tag, and a problem has to be reported again next time.
        head = "" if sent or withdrawn or problems else answer.headers.get("ETag", "")
        return Exchange(sent, withdrawn, listed, fetched, head, problems)

    def _fetch(self, entry: _Entry) -> Fetched | None:
        """None if it was withdrawn just now."""
        answer = self._client.request("GET", _path(entry.member, entry.name))
        if answer.status == 404:
            return None
        return Fetched(entry.version, answer.body, entry.member.strip("-"))  # "-" is the host, and no member


def _parse_listing(body: bytes) -> _Listing:
    try:
        listing = msgspec.json.decode(body, type=_Listing)
    except (msgspec.DecodeError, ValueError):
        raise ByheartError("That address isn't a byheart server's") from None
    check_manifest_count(len(listing.manifests))
    return listing


def _left_behind(from_here: list[_Entry], member: str) -> tuple[str, ...]:
    """A warning for each other member whose token this machine has used."""
    former = {entry.member for entry in from_here} - {member}
    return tuple(
        f"what this machine sent as the member {name} is still there, "
        f"and only their token or byheart member revoke {name} --erase withdraws it"
        for name in sorted(one_line(other)[:64] for other in former)
    )


def _path(member: str, name: str) -> str:
    return f"/{quote(member, safe='')}/{quote(name, safe='')}"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


class _Client:
    """Makes requests to a server's routes for manifests."""

    def __init__(self, remote: Remote) -> None:
        self._base_url = remote.url.rstrip("/").removesuffix("/mcp") + "/v1/manifests"
        self._token = remote.token
        self._outage_patience: float = _PATIENCE_AT_FIRST
        handlers: list[urllib.request.BaseHandler] = [_NoRedirects()]
        if is_loopback(urlsplit(remote.url).hostname or ""):
            handlers.append(urllib.request.ProxyHandler({}))  # that is, through no proxy
        self._opener = urllib.request.build_opener(*handlers)

    def request(
        self, method: str, path: str, data: bytes | None = None, headers: dict[str, str] | None = None
    ) -> _Answer:
        """Repeat a request until it succeeds, or a manifest turns out not to be there. Raises ``ByheartError``."""
        all_headers = {"Content-Type": "application/yaml"} | (headers or {})
        request = urllib.request.Request(self._base_url + path, data, all_headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        may_be_missing = bool(path) and method != "PUT"
        started = time.monotonic()
        pause = 0.1
        while True:
            try:
                answer = self._send(request)
            except (OSError, http.client.HTTPException) as error:
                cause = f"Can't reach it: {getattr(error, 'reason', error)}"
                patience = self._outage_patience
            else:
                self._outage_patience = deadlines.SERVER_OUTAGE
                if answer.status in (200, 204, 304) or (answer.status == 404 and may_be_missing):
                    return answer
                cause = _cause(answer)
                patience = self._patience_after(answer.status)
                retry_after = answer.headers.get("Retry-After", "")
                if answer.status == 429 and retry_after.isdecimal():
                    pause = min(int(retry_after[:4]), 60)
            if time.monotonic() + pause > started + patience:
                raise ByheartError(cause)
            time.sleep(pause)
            pause = min(2 * pause, 2)

    def _patience_after(self, status: int) -> float:
        if status == 429:
            return _PATIENCE_WHEN_LIMITED
        if status in _PASSING_STATUSES:
            return self._outage_patience
        return 0

    def _send(self, request: urllib.request.Request) -> _Answer:
        try:
            response = self._opener.open(request, timeout=deadlines.SERVER_ANSWER)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            body = response.read(_MOST_BYTES)
            announced = int(response.headers.get("Content-Length") or 0)
            if len(body) < min(announced, _MOST_BYTES):
                raise http.client.IncompleteRead(b"")
            return _Answer(response.status, body, response.headers)


def _cause(answer: _Answer) -> str:
    """Why a request failed, for the user."""
    if answer.status < 300:
        return ""
    if answer.status < 400:
        return "It redirects, and a token is never carried across that. Add the remote by its final address"
    try:
        message = str(json.loads(answer.body)["error"])
    except (ValueError, TypeError, KeyError):
        return f"It answered {answer.status}"
    return f"It answered {answer.status}: {one_line(message)[:400]}"
