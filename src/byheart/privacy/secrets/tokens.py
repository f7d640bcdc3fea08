"""Tokens that their own shape gives away, most often by the prefix of the service that issued them."""

from collections.abc import Iterator
from functools import lru_cache

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.scanning import Cue, Span, regex

_WORD = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/_-]"

# The prefixes that some random characters follow, by the fewest that they take.
_PREFIXES = (
    (10, "[sr]k_(?:live|test|prod)_ xox[abeoprs]- xoxe\\.xox[bp]- xapp-\\d- FLWSECK(?:_TEST)?-"),
    (16, "sk- gh[pousr]_ gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|agent|oas|soat)- sm_[aps]at_ NR(?:AK|II|JS)-"),
    (20, "github_pat_ whsec_ sbp_ sb_secret_ shp(?:at|ss|ca|pa)_ do[por]_v1_ lin_(?:api|oauth)_ glsa_ dckr_[op]at_"
         " pypi-Ag GOCSPX- ya29\\. hv[sbr]\\. AGE-SECRET-KEY- GR1348941 LTAI sq0(?:atp|csp)- tskey- tvly- dnkey-"),
    (28, "hf_ api_org_ npm_ gsk_ r8_ bdn_ ntn_ xai- pplx- AIza p8e- pnu_ pul- rdme_ rubygems_ sgp_ sq[upa]_ sntryu_ tfp_"
         " pscale_(?:tkn|oauth|pw)_ PMAK- HRKU- xkeysib- (?:shippo|duffel)_(?:live|test)_ CLOJARS_ fo1_ fio-u- tk-us-"
         " dp\\.(?:pt|st|sa|ct)\\.(?:[a-z]+\\.)? nvapi- pcsk_ lsv2_ figd_ nfp_ phx_ napi_ s-s4t2(?:ud|af)- sha256~"
         " pat-(?:na|eu)\\d- dt0c01\\. AQVN ico- 4b1d"),
    (40, "AKCp cmVmd EZ[AT]K ATATT3 ATCTT3 EAA[ACM] sl\\.(?:u\\.)?"),
)  # fmt: skip
_PREFIXED = "|".join(
    f"(?:{'|'.join(listed.split())})(?={_WORD}{{{fewest}}}|[A-Z0-9]{{24}}\\.)" for fewest, listed in _PREFIXES
)
# Some have further parts after a dot, and Atlassian's has a checksum after an equals sign.
_PREFIXED_TOKEN = (
    rf"(?:{_PREFIXED})(?P<body>{_WORD}++)(?:\.(?=[a-z]*+[A-Z0-9]){_WORD}{{7,}}+)*+(?:=[0-9A-F]{{8}})?"
)

_OTHER_TOKENS = (
    r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16,}+",  # AWS
    rf"(?:ABSK|bedrock-api-key-|ops_eyJ|sntrys_|glc_|fm[12][ar]?_|eyJrIjoi){_BASE64}{{40,}}+=*{_BASE64}*+",
    rf"byheart_(?=[a-z_]{{0,42}}[A-Z0-9]){_WORD}{{43}}(?!{_WORD})",
    rf"SG\.{_WORD}{{16,64}}+\.{_WORD}{{16,}}+",  # SendGrid
    rf"(?:sk\.)?eyJ{_WORD}{{6,}}+\.{_WORD}{{2,}}+(?:\.{_WORD}++)*+",  # a JSON Web Token
    rf"ZXlKaGJHY2lPaU{_BASE64}{{40,}}+=*",  # the same, in base64 once more
    # PEM's first line in base64, for each kind of private key
    rf"LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI|FTkNSWVBU|EU0EgUFJJ){_BASE64}++=*",
    r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",  # 1Password
    r"(?:dapi|SK|key-)[0-9a-f]{32}(?:-\d)?\b",  # Databricks, Twilio, Mailgun
    r"[0-9a-f]{32}-us\d{1,2}\b",  # Mailchimp
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    rf"[ps]at\.{_WORD}{{22}}\.[A-Za-z0-9]{{24}}\.[A-Za-z0-9]{{20}}",  # Harness
    rf"[A-Za-z0-9]{{14}}\.atlasv1\.{_WORD}{{40,}}+",  # Terraform
    r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}+",  # Cloudflare
    r"API-(?=[A-Z]*+\d)[A-Z0-9]{26,}+",  # Octopus
    r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",  # MaxMind
    r"[\w~.]{3}\dQ~[\w~.-]{31,}+",  # Microsoft Entra
    rf"[MNO][DTjz][A-Za-z0-9]{{21,26}}+\.{_WORD}{{6}}\.{_WORD}{{27,}}+",  # Discord
)
_TOKEN = f"{_PREFIXED_TOKEN}|{'|'.join(_OTHER_TOKENS)}"
# What a token may follow in a word: a mark, or the rest of an escape such as \n or %3D.
_AFTER = r"[_.-](?=[A-Za-z][\w.~-]{15})|(?<=\\)[nrt]|(?<=%)[0-9A-F]{2}"
# These are rare enough to count wherever they are in a word.
_DISTINCT_PREFIX = r"gh[pousr]_|github_pat_|sk_live_|sk_test_|glpat-|xox[bp]-|AKIA|AIza"
_MOST_STARTS = 12  # in one word
_TWO_PARTS = rf"\d{{8,10}}:AA{_WORD}{{30,}}|1//0{_WORD}{{40,}}"  # Telegram's, and Google's refresh token

# The beginnings of the tokens in base64, whose "+" and "/" may cut them into short words.
CUES = ("ops_eyj", "glc_", "fm1", "fm2_", "zxlka")
# Every other token is a word of at least this many characters, and most text has few such words.
_LONG_WORD = b"w" * 16
_IN_A_WORD = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.~-"
_WORD_BYTES = b"".join(b"w" if byte in _IN_A_WORD else b" " for byte in range(256))  # for bytes.translate
# Most of those are names in code, of files or of commits: short words and numbers, or only hexadecimal digits.
_PLAIN_NAME = r"""(?x)
    (?: [_.-]*+ (?:[A-Z]?[a-z]{2,15}+|[A-Z]{2,12}+)(?![a-z]) | [_.-]++\d{1,8}+(?![A-Za-z]) )++ [_.-]*+
  | [0-9a-f-]++ (?:\.[a-z]{1,5})?
"""
_LONGEST_CACHED = 200  # characters


def tokens_at(text: str, cues: list[Cue]) -> Iterator[Span]:
    done = 0
    for position in sorted(position for cue, position in cues if cue in CUES):
        token = regex(_TOKEN).match(text, position) if position >= done else None
        if not token:
            continue
        done = token.end()
        is_amid_other_base64 = text[position - 1 : position].isalnum()
        if not is_amid_other_base64:
            yield token.span()


def tokens_in(text: str, in_ascii: bytes) -> Iterator[Span]:
    """``in_ascii`` is the text with one byte for each character."""
    shape = in_ascii.translate(_WORD_BYTES)
    start = shape.find(_LONG_WORD)
    while start >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        if end - start > _LONGEST_CACHED or not _is_plain(in_ascii[start:end]):
            for token_start, token_end in _in_word(text, start, end):
                yield token_start, token_end
                end = max(end, token_end)
        start = shape.find(_LONG_WORD, end)


@lru_cache(maxsize=8192)
def _is_plain(word: bytes) -> bool:
    return bool(regex(_PLAIN_NAME).fullmatch(word.decode()))


def _in_word(text: str, start: int, end: int) -> Iterator[Span]:
    if text.startswith((":AA", "/0"), start - 1):
        token = regex(_TWO_PARTS).search(text, max(start - 11, 0), end)
        if token:
            yield token.span()
    for offset in _starts(text[start - 1 : start], text[start : min(end, start + _LONGEST_CACHED)]):
        token = regex(_TOKEN).match(text, start + offset)
        # "sk-learn-compatible-estimator" is a name.
        if token and not (token["body"] and _is_a_name(token["body"])):
            yield token.span()


@lru_cache(maxsize=4096)
def _starts(before: str, word: str) -> list[int]:
    """Where in a word a token may begin. ``before`` is the character in front of it."""
    starts = [found.end() - len(before) for found in regex(_AFTER).finditer(before + word, len(before))]
    starts += (found.start() for found in regex(_DISTINCT_PREFIX).finditer(word))
    return [0, *starts[:_MOST_STARTS]]


def _is_a_name(body: str) -> bool:
    return bool(regex(r"[_-]").search(body)) and len(body) < 80 and shapes.reads_as_words(body)
