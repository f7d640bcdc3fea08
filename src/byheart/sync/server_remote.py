"""Syncing with a library server. Every request can be repeated, so one that meets a restart is tried again."""

import hashlib
import http.client
import json
import time
import urllib.error
import urllib.request
from urllib.parse import quote, urlsplit

import msgspec

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.sync.exchange import MAX_MANIFESTS, Exchange, Fetched, Held
from byheart.sync.remotes import Remote, is_loopback
from byheart.text.quoting import one_line

# How long to keep trying: offline is told at once, and a server that has answered is waited for.
_AT_FIRST, _WHEN_LIMITED = 1.5, 130
_PASSING = (502, 503, 504)


class Entry(msgspec.Struct):
    member: str
    name: str
    version: str
    upload: str = ""  # of the caller's own: the SHA-256 of what was sent


class Listing(msgspec.Struct):
    member: str
    manifests: list[Entry]


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


class ServerRemote:
    def __init__(self, remote: Remote) -> None:
        self._remote, self._patience = remote, _AT_FIRST
        direct = [urllib.request.ProxyHandler({})] if is_loopback(urlsplit(remote.url).hostname or "") else []
        self._opener = urllib.request.build_opener(_NoRedirects, *direct)

    def exchange(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        status, body, head = self._ask("GET", "", headers={"If-None-Match": held.head} if held.head else {})
        if status == 304:
            return Exchange([], [], held.versions, {}, held.head)
        try:
            listing = msgspec.json.decode(body, type=Listing)
        except (msgspec.DecodeError, ValueError):
            raise ByheartError("That address isn't a byheart server's") from None
        if len(listing.manifests) > MAX_MANIFESTS:
            raise ByheartError(f"It has over {MAX_MANIFESTS:,} manifests, which is the limit")
        mine = {
            each.name: each.upload
            for each in listing.manifests
            if each.member == listing.member and each.name.endswith(f"-{machine}")
        }
        withdrawn = sorted(mine.keys() - ours.keys())
        sent = [name for name, data in ours.items() if hashlib.sha256(data).hexdigest() != mine.get(name)]
        for name in withdrawn:
            self._ask("DELETE", _path(listing.member, name))
        for name in sent:
            self._ask("PUT", _path(listing.member, name), ours[name])
        listed, fetched = {}, {}
        for each in (each for each in listing.manifests if not each.name.endswith(f"-{machine}")):
            if held.versions.get(key := f"{each.member}.{each.name}") != each.version:
                status, body, _ = self._ask("GET", _path(each.member, each.name))
                if status == 404:
                    continue  # withdrawn just now
                fetched[key] = Fetched(each.version, body, each.member.strip("-"))
            listed[key] = each.version
        former = {each.member for each in listing.manifests if each.name.endswith(f"-{machine}")} - {
            listing.member
        }
        problems = tuple(
            f"what this machine sent as the member {name} is still there, and only their token or byheart member revoke {name} --erase withdraws it"
            for name in sorted(one_line(each)[:64] for each in former)
        )
        return Exchange(
            sent, withdrawn, listed, fetched, "" if sent or withdrawn or problems else head, problems
        )

    def _ask(
        self, method: str, path: str, data: bytes | None = None, headers: dict[str, str] | None = None
    ) -> tuple[int, bytes, str]:
        """The status, the body and the ETag."""
        url = f"{self._remote.url.rstrip('/').removesuffix('/mcp')}/v1/manifests{path}"
        request = urllib.request.Request(
            url, data, {"Content-Type": "application/yaml", **(headers or {})}, method=method
        )
        request.add_unredirected_header("Authorization", f"Bearer {self._remote.token}")
        started, pause = time.monotonic(), 0.1
        while True:
            try:
                status, body, answer = self._once(request)
                cause = _cause(status, body)
            except (OSError, http.client.HTTPException) as error:
                status, cause = 0, f"Can't reach it: {getattr(error, 'reason', error)}"
            self._patience = deadlines.SERVER_OUTAGE if status else self._patience
            if status in (200, 204, 304) or (status == 404 and path and method != "PUT"):
                return status, body, answer.get("ETag", "")
            if status == 429 and answer.get("Retry-After", "").isdecimal():
                pause = min(int(answer["Retry-After"][:4]), 60)
            patience = _WHEN_LIMITED if status == 429 else self._patience if status in (0, *_PASSING) else 0
            if time.monotonic() + pause > started + patience:
                raise ByheartError(cause)
            time.sleep(pause)
            pause = min(2 * pause, 2)

    def _once(self, request: urllib.request.Request) -> tuple[int, bytes, http.client.HTTPMessage]:
        try:
            answer = self._opener.open(request, timeout=deadlines.SERVER_ANSWER)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            body = answer.read(2 * MAX_SHARED_BYTES)
            if len(body) < min(int(answer.headers.get("Content-Length") or 0), 2 * MAX_SHARED_BYTES):
                raise http.client.IncompleteRead(b"")
            return answer.status, body, answer.headers


def _path(member: str, name: str) -> str:
    return f"/{quote(member, safe='')}/{quote(name, safe='')}"


def _cause(status: int, body: bytes) -> str:
    if 300 <= status < 400:
        return "It redirects, and a token is never carried across that. Add the remote by its final address"
    try:
        return (
            f"It answered {status}: {one_line(str(json.loads(body)['error']))[:400]}" if status >= 400 else ""
        )
    except (ValueError, TypeError, KeyError):
        return f"It answered {status}"
