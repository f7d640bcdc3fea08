"""Secrets that their place gives away: in an address, a header, a statement, or after a user's name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.scanning import MARK, QUOTE, Cue, Span, positions, regex
from byheart.privacy.secrets.values import JUDGED, value_at


class _Place(NamedTuple):
    # It is matched where its cue begins. Without a group "secret", it ends where the secret's string or word begins.
    pattern: str
    is_sure: bool = True  # False if ordinary words may stand there too


_SCHEMES = "basic|token|bearer|bot|api-?key|key|ssws|ntlm|negotiate"
_USER = rf"""(?:{QUOTE}[^\s"']{{1,80}}{QUOTE}|(?i:[\w$.]{{0,30}}(?:user|name|mail|login)))"""
_LAST_ARGUMENT = rf", ?(?={QUOTE}[^\n]{{1,200}}?{QUOTE}[)\]])"
# auth=("ana", "..."), NetworkCredential("ana", "..."), smtp.login(user, "...")
_USER_THEN_PASSWORD = _Place(rf"(?i:auth|credentials?|login)(?: ?[=:] ?[(\[]|\(){_USER}{_LAST_ARGUMENT}")
# "login: ana / ...", "the credentials are ana:...", "log in with ana / ..."
_USER_AND_PASSWORD = _Place(
    r"(?i:credentials?|creds|log ?in)(?: for(?: [\w.-]{1,30}){1,3})?(?:\*\*)?(?: is| are| with| as|:)(?::|\*\*)? `?[\w.@+-]{2,60}+(?:`? / |:)",
    is_sure=False,
)
_PLACES = {
    "bearer ": (
        _Place(r"(?i:bearer) +(?P<secret>(?=[A-Za-z._~+/-]{0,200}\d|[A-Za-z]{24})[A-Za-z0-9._~+/-]{12,}=*)", is_sure=False),
    ),
    "auth": (
        _Place(rf"(?i:authorization)(?:{QUOTE}\]?)? ?[:=,] *{QUOTE}?(?i:{_SCHEMES}) +(?P<secret>[\w.~+/:-]{{6,}}=*)", is_sure=False),
        _USER_THEN_PASSWORD,
    ),
    "cred": (_USER_THEN_PASSWORD, _USER_AND_PASSWORD),
    "login": (_USER_THEN_PASSWORD, _USER_AND_PASSWORD),
    "log in": (_USER_AND_PASSWORD,),
    "getconnection(": (_Place(rf"\w+\([^\s,]{{1,200}}, ?{_USER}{_LAST_ARGUMENT}"),),
    "cookie": (
        _Place(rf"""(?i:cookie){QUOTE}?:? *{QUOTE}?(?<=[: "'])(?P<secret>[\w.-]{{1,80}}=(?=[\w%.:+/-]{{8}}|\S{{1,40}}; \S)[^\n"'\\]{{8,}})"""),
    ),
    "sig=": (_Place(r"(?<=[?&])sig=(?P<secret>[A-Za-z0-9%+/=]{16,})"),),
    "signature=": (_Place(r"\w{9}=(?P<secret>[A-Za-z0-9%+/=]{16,})", is_sure=False),),
    "hooks.slack.com/": (_Place(r"[\w.]+/[a-z]+/(?P<secret>[\w/-]{20,})"),),
    "/webhook": (_Place(r"(?:(?<=/api)/webhooks|(?<=office\.com)/webhookb2)/(?P<secret>[\w/@-]{20,})", is_sure=False),),
    "securestring ": (_Place(rf"(?i:(?<=to-)securestring (?:-string )?)(?={QUOTE})"),),
    "pass": (_Place(r"(?i:(?<=set )password for) \S{1,100} ?= ?(?:PASSWORD\()?(?=')"),),
    "oracle:thin:": (_Place(r"[\w:]{12}\w{1,40}/(?P<secret>\S{1,100})@"),),
    "sqlplus ": (_Place(r"\w+ (?:-\w )?\w{1,40}/(?P<secret>\S{1,100}(?=@)|[^\s@]{1,100})"),),
    ":5432:": (_Place(r":5432:[\w*-]{1,64}:[\w*.-]{1,64}:"),),  # a line of .pgpass
}  # fmt: skip
CUES = (*_PLACES, "identified ")

# What follows the colon is no password if it is a port, and the address ends there.
_A_PORT = r"""\d{2,5}(?:/|\?\w+=|["')]+[,;)]|\\n)"""
_URL_PASSWORD = _Place(
    rf"""://[^\s/:"'<>\[]{{0,100}}+:(?!{_A_PORT})(?P<secret>(?:(?!://|",\\?"|\\n\W)\S){{1,200}})@(?=[\w\[$<{{/%])"""
)
_URL_TOKEN = _Place(r"://(?<!ssh://)(?P<secret>[A-Za-z0-9_-]{20,400}+)@")
_GO_ADDRESS = r"""(?<![^\s"'`=→+\\])[\w.-]{1,64}+:(?P<secret>\S{1,100})$"""  # before "@tcp("
_IDENTIFIED = r"(?i:identified (?:with \w{1,40} )?(?:by|as)(?: password)?) +(?!RANDOM)"
_SQL_USER = r"""(?i)(?:create|alter) user |\bgrant .{1,100} to |['"`]@\S+\s+$"""
# The word itself in an example, or a piece of a regular expression.
_NO_PASSWORD = r"(?i)pass(?:word)?|pwd|token|\W*[\]\[^+*]+\W*"


def placed_secrets(text: str, cues: list[Cue]) -> Iterator[Span]:
    done = dict.fromkeys(CUES, 0)  # so that a long secret isn't read again from each cue inside it
    for cue, position in cues:
        if cue == "identified ":
            yield from _in_sql(text, position)
        elif cue in _PLACES and position >= done[cue]:
            for place in _PLACES[cue]:
                found = regex(place.pattern).match(text, position)
                if found:
                    done[cue] = found.end()
                    for start, end in _in_place(found, place):
                        done[cue] = end
                        yield start, end


def secrets_in_addresses(text: str) -> Iterator[Span]:
    for place in (_URL_PASSWORD, _URL_TOKEN):
        for found in regex(place.pattern).finditer(text):
            yield from _in_place(found, place)
    for position in positions("@tcp(", text):
        address = regex(_GO_ADDRESS).search(text, max(position - 170, 0), position)
        if address and _is_secret(address["secret"]):
            yield address.span("secret")


def secret_at(text: str, start: int) -> Iterator[Span]:
    """The string or the word that begins here, where a password belongs, unless it only stands for one."""
    value = value_at(text, start)
    if not value or value.is_redacted() or not _is_secret(value.text):
        return
    is_prose = not value.quote and (shapes.is_small_word(value.text) or value.text.startswith("--"))
    if not is_prose:
        yield value.span(text)


def _in_place(found: re.Match[str], place: _Place) -> Iterator[Span]:
    text = found.string
    if found.lastgroup:
        secret = found["secret"][:JUDGED]
        is_words = shapes.reads_as_words(secret) and not shapes.has_digits(secret)
        if _is_secret(secret) and (place.is_sure or not is_words):
            yield found.span("secret")
        return
    for start, end in secret_at(text, found.end()):
        if place.is_sure or shapes.is_hard_to_guess(text[start:end][:JUDGED]):
            yield start, end


def _is_secret(value: str) -> bool:
    return value != MARK and not shapes.is_stand_in(value) and not regex(_NO_PASSWORD).fullmatch(value)


def _in_sql(text: str, position: int) -> Iterator[Span]:
    """In lower case, "identified by" is more often prose."""
    clause = regex(_IDENTIFIED).match(text, position)
    if not clause:
        return
    if text.startswith("IDENTIFIED", position) or regex(_SQL_USER).search(
        text[max(position - 160, 0) : position]
    ):
        yield from secret_at(text, clause.end())
