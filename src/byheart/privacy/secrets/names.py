"""The names that secrets go by, in code and in people's languages, and how much each of them says."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.scanning import Cue, positions, regex


class Kind(Enum):
    """What may be kept under a name."""

    PASSWORD = "anything, as a person may have chosen it"
    SECRET = "anything that isn't short"
    TOKEN = "what a machine has issued; but parsers and language models have tokens too"
    KEY = "most often a dictionary's key, so only what is long and random"


class Name(NamedTuple):
    """A name in a text, such as DB_PASSWORD_PROD."""

    text: str
    start: int
    end: int
    kind: Kind
    is_sure: bool  # False if it may well name something else: "second_pass", "passwordPolicy"
    has_suffix: bool  # something follows its word for a secret


# Each of the words in _WORD begins with one of these.
CUES = (
    "pass", "pw", "secret", "token", "key", "cred", "auth", "psk", "_pat", "mdp:", "mdp=", "mdp ", "kennwort", "wachtwoord", "contrasen",
    "senha", "clave", "parol", "heslo", "haslo", "salasana", "adgangskode", "kata sandi", "lozinka", "sifre",
    "kodeord", "geslo", "parool",
)  # fmt: skip
_PASSWORD = r"""
    pass(?:[ _-]?(?:word|phrase|code)|wd|wort|ord) | psk | mdp | (?:(?<=de[ _-])|(?<=motde)|(?<=palavra[ -]))passe | kennwort
  | wachtwoord | contrasen[ay]a? | senha | parola(?:[ ]d'ordine|m)? | heslo | haslo | salasana | adgangskode | kata[ ]sandi
  | lozinka | sifrem? | kodeord | geslo | parool | (?<=require)pass | (?<=master)auth
"""
_WORD = rf"""(?x)
    (?i: (?P<password> {_PASSWORD} ) | (?P<passwords> passwords ) | (?P<secret> secret ) | (?P<key> key )
       | (?P<token> token | credentials? | creds? | auth(?:orization)? | _pat ) | (?P<short> pass | pwd? | clave ) )
    (?! [a-z] | (?<=[A-Z])[A-Z] )
    (?P<suffix> [A-Za-z0-9_-]{{0,40}}+ )
"""
_GROUPS = ("token", "key", "password", "passwords", "secret", "short")

# Words for a password that aren't in ASCII, with a stem in place of one that is inflected.
_OTHER_PASSWORDS = (
    "contraseña", "hasło", "lösenord", "jelszó", "şifre", "parolă", "mật khẩu", "slaptažodis", "парол", "лозинка", "κωδικό",
    "סיסמ", "كلمة المرور", "كلمة السر", "رمز عبور", "گذرواژه", "पासवर्ड", "รหัสผ่าน",
    "密码", "密碼", "口令", "パスワード", "パスフレーズ", "暗証番号", "비밀번호", "패스워드", "비번", "암호",
)  # fmt: skip
_OTHER_TOKENS = ("токен", "ключ", "секрет", "密钥", "密鑰", "秘钥", "令牌", "トークン", "シークレット", "apiキー", "토큰", "api 키")  # fmt: skip
# Each with a letter of it that isn't in ASCII, by which most texts can be passed over.
_OTHER_WORDS = [(word, max(word), Kind.PASSWORD) for word in _OTHER_PASSWORDS]
_OTHER_WORDS += [(word, max(word), Kind.TOKEN) for word in _OTHER_TOKENS]
_INFLECTION = "[a-zа-яёά-ώא-ת]{0,3}"
_FIRST_UNINFLECTED = "\u0600"  # the scripts from Arabic on have no such endings

# "Token", "key" and "pass" are on nearly every page of code. They get a closer look only before one of these.
_SIGN = r"""[\\"'`*\])]{0,9}+[ \t]*+(?:[:=>|│?：<—]++|[,(](?=\s?\\?["'])|,(?=\w))"""
_PLAIN_CODE = r"""[ \t]*+\\?["'`]?(?:[_.&*!$-]?(?:[A-Z]?[a-z]{1,15}+|[A-Z]{2,6}+(?![a-z]))){0,4}+(?:\\?["'`])?(?:[\s,.;(](?![^\n]{0,20}=)|:[ ])"""
_ARGUMENT = rf"""[ ](?!{_PLAIN_CODE})(?:["'\\]|\S{{6}})"""
_KEY_IN_THE_SENTENCE = r"""[ '’](?:[^\s\\]{0,40}+[ ]){0,12}?[*`"']{0,3}(?=[\w+/=.~-]{12})[A-Za-z_+/.~-]*+\d"""
_VALUE_FIELD = r"""[\\"',]{0,4}+(?:\s|\\n){1,40}+[\\"<]{0,3}(?i:value|default|type)"""
_BEFORE_A_TOKEN = f"[ ]+[|│]|{_SIGN}(?!{_PLAIN_CODE})|{_ARGUMENT}|{_KEY_IN_THE_SENTENCE}|{_VALUE_FIELD}"
_BEFORE_A_KEY = f"{_SIGN}|{_ARGUMENT}|{_KEY_IN_THE_SENTENCE}|{_VALUE_FIELD}"
_BEFORE_A_PASSWORD = f"{_SIGN}|{_ARGUMENT}| is |{_VALUE_FIELD}"

_IN_A_NAME = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_LONGEST_PREFIX = 60

# What makes a "pass" a password, or a "key" a secret one, if it comes just before.
_OWNERS = (
    "db|database|user|admin|root|smtp|mail|email|ftp|ssh|sql|pg|redis|mongo|ldap|wifi|vpn|login|auth|default"
    "|store|key|bind|new|old|sudo|become|secret"
)
_PURPOSES = (
    "api|secret|access|priv(?:ate)?|auth|account|encryption|signing|master|licen[cs]e|ssh|client|app|application|admin"
    "|service|subscription|shared|deploy|hmac|aes|jwt|role|stream|consumer"
)
_OPEN_KEYS = (
    "public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|host|gpg|page|next|continuation"
)
# A suffix that tells one secret from another.
_VARIANT = r"""(?x) (?: [_-]?(?: \d++ | v\d | prod(?:uction)? | stag(?:e|ing) | dev(?:elopment)? | test | qa | uat | live
    | local | old | new | admin | root | backup | primary | secondary | replica | ro | rw | value | plain(?:text)? | raw
    | b64 | base | hex | data | string | confirm(?:ation)? | again ) )+
"""
# A suffix that makes the name one for something about the secret.
_ABOUT = r"""(?x) file(?:name)? | path | dir | ur[il] | endpoint | name | ids? | arn | ref | type | kind | len(?:gth)?
    | count | size | usage | limit | field | label | header | prefix | suffix | pattern | regex | re | format | error | message
    | hint | policy | alg(?:orithm)? | method | mode | version | expir[a-z]+ | at | ttl | env | var | stdin | cmd | command
    | sha | digest | fingerprint | chars? | characters | provider | domain | host | server | class | test[a-z]+
"""
_A_USER = r"(?i)\b(?:user(?:name)?|login)\b"


def names_at(text: str, cues: list[Cue]) -> Iterator[Name]:
    """The names at these cues that a value might follow."""
    word_at = regex(_WORD).match
    for _, position in cues:
        word = word_at(text, position)
        if word and _may_have_a_value(word):
            name = _name_around(word)
            if name:
                yield name


def is_about_a_secret(word: str) -> bool:
    """Whether a name that ends in this word is for something else than the secret itself, such as its file."""
    return bool(regex(_ABOUT).fullmatch(word))


def is_a_label(value: str) -> bool:
    """Whether a value only says "password", in any language, as a form's texts do."""
    if regex(r"\d(?!\d? )").search(value):
        return False  # but a message may count characters
    lowered = value.lower()
    if not value.isascii() and any(word in lowered for word in _OTHER_PASSWORDS):
        return True
    return bool(regex(rf"(?x)(?:^|[ ])(?:{_PASSWORD})[.:?]?(?:[ ]|$)").search(lowered))


def _may_have_a_value(word: re.Match[str]) -> bool:
    text = word.string
    start, end = word.span()
    if word["token"]:
        return word[0].isupper() or bool(regex(_BEFORE_A_TOKEN).match(text, end))
    if word["key"]:
        return word[0].isupper() or bool(regex(_BEFORE_A_KEY).match(text, end))
    if word[0] == "PASS" and text[start - 1] != "_" and text[end : end + 1] in (":", " ", "\n"):
        # A test has passed, unless this is part of a login.
        return not text.startswith("--- ", start - 4) and _follows_a_user(text, start)
    if word["short"] in ("pass", "Pass") and text[start - 1 : start] in ("", " ", "\n", "("):
        return bool(regex(_BEFORE_A_PASSWORD).match(text, end))
    return True


def _follows_a_user(text: str, position: int) -> bool:
    return bool(regex(_A_USER).search(text, max(position - _LONGEST_PREFIX, 0), position))


def _name_around(word: re.Match[str]) -> Name | None:
    text = word.string
    before = text[max(word.start() - _LONGEST_PREFIX, 0) : word.start()]
    lead = before.rstrip(_IN_A_NAME)
    prefix = before[len(lead) :]
    if lead.endswith("\\") and prefix.startswith(("n", "t")):
        prefix = prefix[1:]  # the end of an escape
    previous_word = "" if prefix else lead[-14:].rstrip(" ").rpartition(" ")[2]
    group = next(group for group in _GROUPS if word[group])
    meaning = _meaning(previous_word, prefix, word[group], word["suffix"], group)
    if not meaning:
        return None
    kind, is_sure = meaning
    if word["short"] and not (is_sure or prefix or word["suffix"]):
        is_sure = _follows_a_user(text, word.start()) and text.startswith((":", "="), word.end())
    start = word.start() - len(prefix)
    return Name(text[start : word.end()], start, word.end(), kind, is_sure, has_suffix=bool(word["suffix"]))


@lru_cache(maxsize=4096)
def _meaning(previous_word: str, prefix: str, word: str, suffix: str, group: str) -> tuple[Kind, bool] | None:
    """A name's kind, and whether that is sure; None if it names no secret."""
    is_variant = not suffix or bool(regex(_VARIANT).fullmatch(suffix.lower()))
    if not is_variant and is_about_a_secret("".join(shapes.words(suffix)[-1:])):
        return None
    if group == "password":
        return Kind.PASSWORD, is_variant
    if group == "passwords":
        return Kind.PASSWORD, False
    if group == "secret":
        return Kind.SECRET, is_variant

    spelled = prefix + word
    is_variable = spelled.isupper() and "_" in spelled + suffix
    starts_a_word = not prefix[-1:].isalpha() or (prefix[-1].islower() and word[0].isupper())
    if group == "short":
        is_owned = _ends_with(prefix, _OWNERS)
        if not (starts_a_word or is_owned):
            return None  # "bypass"
        is_sure = is_owned or is_variable or prefix == "--" or spelled.lower() in ("pw", "pwd")
        return Kind.PASSWORD, is_sure and is_variant
    qualifier = prefix or previous_word
    if _ends_with(qualifier, _OPEN_KEYS):
        return None
    if word.lower() == "_pat":  # a personal access token, or a pattern
        return Kind.KEY, is_variant
    if group == "token":
        return Kind.TOKEN, is_variant
    if _ends_with(qualifier, _PURPOSES):
        return Kind.SECRET, is_variant
    if is_variable or spelled == "KEY":
        return Kind.TOKEN, is_variant
    return (Kind.KEY, is_variant) if starts_a_word else None  # "monkey"


def _ends_with(text: str, choices: str) -> bool:
    return bool(regex(f"(?:{choices})[_. -]?$").search(text[-14:].lower()))


def names_in_other_scripts(text: str, non_ascii: str) -> Iterator[Name]:
    """``non_ascii`` is the characters of the text that aren't in ASCII."""
    letters = non_ascii.lower()
    present = [(word, kind) for word, letter, kind in _OTHER_WORDS if letter in letters]
    if not present:
        return
    lowered = text.replace("İ", "i").lower()  # the one letter that would grow longer
    for word, kind in present:
        for start in positions(word, lowered):
            end = start + len(word)
            inflection = regex(_INFLECTION).match(lowered, end)
            if inflection and word[-1] < _FIRST_UNINFLECTED:
                end = inflection.end()
            yield Name(text[start:end], start, end, kind, is_sure=True, has_suffix=False)
