"""What a value looks like: words, code, a stand-in for a secret, or something that was made to be hard to guess."""

from functools import lru_cache

from byheart.privacy.secrets.scanning import regex

_RECENT = 256  # several finders ask about the same value

# The words and numbers in any spelling of a name: "getHTTPToken2" has four.
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+"
_PRONOUNCEABLE = (
    r"(?!.*[^aeiouy]{5}|.*q[^ul]|.*[jqxzvw][jqxzvk]|.*j[^aeiouws]|.*[bdfghkmpt][xzq])(?=.*[aeiouy]).{3,}"
)
_ABBREVIATIONS = (
    "db id os pw pwd cfg ctx str src dst tmp cmd msg http https smtp ssh ssl tls jwt sql xml html pg js ts py gh md rfc"
    " to of in is on by"
)
_SECRET_WORD = r"(?:db|my|api)?(?:pass|pwd?|secret|token|key|cred(?:ential)?|auth|hash(?:ed)?)s?|.*pass(?:word|wd|phrase).*"

_NAME = r"[A-Za-z_][\w-]*+"
_VARIABLE = rf"\$(?:env:)?{_NAME}(?:(?:\.|->|/){_NAME})*|%{_NAME}%|@{_NAME}@|[#$]?\{{[^{{}}]*\}}|<[^<>]*>|\[[^\[\]]*\]"
# These are stand-ins whatever is in them.
_TEMPLATE = r"""(?x)
    \$\d | \$[A-Z]{1,4} | \$?\{\w{0,3}\} | %[sdrvq] | %\(\w+\)s | \$?\{\{.*\}\} | \{%.*%\} | <%.*%>
  | \$\{[A-Z][A-Z0-9_]+\} | [\W_]{0,5} | (.)\1+ | .{0,12}(?:\*{3,}|[xX]{4,}|•{3,}|\.\.\.|…).{0,4}
"""
# A variable or a command amid other text, or one that was cut at a space.
_INTERPOLATION = r"(?:\$\{|\$\(|\{\{|#\{|<%=?) ?[A-Za-z_]{2}|^<[A-Za-z][a-z]+$"
_OPENED_COMMAND = r"""\$\([a-z][a-z_-]{1,12}(?: .*)?|\$\{["'].*"""
_LOCATION = r"(?:[a-z][a-z0-9+]{1,10}://|arn:|(?:\.{0,2}|~)/|[A-Z]:\\)[\w./\\:@?=&#%~${}-]*|[\w./-]+\.[a-z]{2,4}(?::\d+)*"
_SYSTEM_PATH = r"(?:~|\.{1,2}|\$HOME|/(?:home|Users|tmp|var|etc|run|usr|opt|mnt|private|root))/[\w./@-]*|(?:/[a-z][a-z0-9._-]*+){2,}/?"
_EXAMPLE_WORDS = "your here test fake dummy example sample mock placeholder replace insert invalid wrong"

_CALL = r"[&*!(\[{]{0,2}[$@]?[A-Za-z_]\w*+(?:(?:[?!]?\.|->|::)\w++)*+!?(?:[(\[]|<[A-Za-z]+[>,])"
_SIMPLE_CALL = r"[a-z][a-z0-9_.]{1,30}\([a-z_]{0,20}\d?(?:\)+[,;]?|,)"
_NUMBERED_VARIABLE = r"[a-z][a-z0-9]*+(?:_[a-z]++\d?|[A-Z][a-z]++\d?)+"
_IDENTIFIER = r"[&*!:$@]?[A-Za-z_]\w*+(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*+)*+[!?]?"
_KEYWORDS = (
    "true false yes no on off none null nil undefined empty unset not await async new self this function lambda typeof"
    " str string text varchar char bytes int integer number bool boolean any object optional required include omit"
    " value val input data result arg args flag option argument parameter field redacted hidden masked forgotten"
    " read write inherit default stdin prompt todo tbd n/a"
)

# The small words that make a sentence of some words. A passphrase has none, or they are few and far between.
_SMALL_WORDS = "a an the of to for in on at as by or and if it its via with from that this when used use"
_MESSAGE_WORDS = (
    "is are be was not no must should cannot can too your please enter required invalid incorrect least"
)

# What has letters and digits and is no password: algorithms, versions, dates, tickets, quantities and addresses.
_TECHNICAL = r"""(?ix)
    (?:(?:sha|md|aes|rsa|hmac|pbkdf|argon|scram|blake|base|utf|oauth|ed|psk|ecdhe|dhe|ccm|ecdsa|hs|rs|es|pkcs|rfc|iso|cve|tls|ssl|http
         |ipv|x|u?int|float|fido|ntlm|chacha|poly|bcrypt|latin|wpa|python|log|i|k|s|ec|v|gcm|cbc)
       v?[-_\#]?\d*+(?:id|[a-z](?![a-z]))?[-_/.]?)++(?:[a-z]+ed|[a-z]{0,5})
  | (?-i:\d+-?(?:[a-z]{1,12}(?:-[a-z]+)*|[A-Z]{1,3})) | v?\d+(?:[-.:/T]\d+)+\w{0,4} | (?-i:[A-Z]{2,8})-\d{1,5} | \#\d+ | [\w.+-]+@[\w-]+\.[a-z.]+
  | (?-i:--?[a-z][a-z0-9-]+(?:=.*)? | [A-Za-z][a-z_]{3,}(?:[A-Z][a-z]{2,})*=.+ | [A-Z]{2,}_[A-Z0-9_]+(?:=.*)?) | .*(?:\]\(http|://).* | 1password(?:'s)? | (?:n?var)?char\(\d+\)
"""
# A number in hexadecimal, a flag's bit, or a constant's name.
_CONSTANT = r"\(?(?:0[xX][0-9A-Fa-f]{1,10}[uUlL]{0,3}|1<<\d+)\)?|\(?_{0,2}[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++){2,}"
_REGEX_OR_FORMAT = (
    r"\[[^\]]{0,12}(?:[aA]-[zZfF]|0-9)|\(\?(?::.{2,}[|)]|i\)|<[!=])|\\[dws][+*]|^\W*(?:%[sdr]\W*){2,}$"
)
_ISSUED = r"[A-Za-z0-9_+/-][A-Za-z0-9_+/=.~:|%-]*"
_TYPE_OF_KEY = r"[a-z](?:Key|Token)(?:[A-Z][a-z]+)?$|\.Auth"


def words(value: str) -> list[str]:
    """The words and numbers that a value is made of, in lower case."""
    return [piece.lower() for piece in regex(_PIECE).findall(value)]


@lru_cache(maxsize=_RECENT)
def reads_as_words(value: str) -> bool:
    """Whether most of its letters and digits are in something that a person could have meant as a word."""
    pieces = words(value)
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    in_all = sum(map(len, pieces))
    return in_words > 0.7 * in_all and in_all >= 2.9 * len(pieces)


@lru_cache(maxsize=4096)
def _is_word(piece: str) -> bool:
    return not piece.isascii() or _is_among(piece, _ABBREVIATIONS) or bool(regex(_PRONOUNCEABLE).match(piece))


def _is_among(word: str, listed: str) -> bool:
    return f" {word} " in f" {listed} "


def _has_any(value: str, listed: str) -> bool:
    return any(_is_among(word, listed) for word in regex(r"[^\W_]+").findall(value.lower()))


def has_digits(value: str) -> bool:
    return bool(regex(r"\d").search(value))


def mentions_a_secret(value: str) -> bool:
    """Whether it has a word such as "password", as the name of a variable that holds one does."""
    return any(map(regex(_SECRET_WORD).fullmatch, words(value)))


@lru_cache(maxsize=_RECENT)
def is_stand_in(value: str) -> bool:
    """Whether it only stands for a secret, or says where one is: a variable, a mask, an example or a path."""
    if regex(_TEMPLATE).fullmatch(value) or regex(_OPENED_COMMAND).fullmatch(value):
        return True
    if _is_among(value.lower().rstrip("?!"), _KEYWORDS) or regex(
        r"https?://\S*|\$[A-Z]+(?:_[A-Z0-9]+)+"
    ).fullmatch(value):
        return True
    if (
        regex(_SYSTEM_PATH).fullmatch(value)
        or regex(_CONSTANT).fullmatch(value)
        or regex(_REGEX_OR_FORMAT).search(value)
    ):
        return True
    if regex(r"[a-z]+(?:[_-][a-z]+)+").fullmatch(value) and _is_an_example(value):
        return True
    if not reads_as_words(value):
        return False
    if regex(_INTERPOLATION).search(value):
        return True
    if regex(_VARIABLE).fullmatch(value) and not is_passphrase(value[1:-1]):
        return not regex(r"[^_.]*[A-Za-z]\d\d+\W*").fullmatch(
            value
        )  # "$ummer24" and "{Summer24}" are passwords
    if regex(_LOCATION).fullmatch(value) and not is_passphrase(value):
        return True
    if has_digits(value):
        return False
    is_variables_name = value.isupper() and "_" in value and mentions_a_secret(value)
    return is_variables_name or _is_an_example(value)


def _is_an_example(value: str) -> bool:
    return _has_any(value, _EXAMPLE_WORDS) and mentions_a_secret(value)


def is_call(value: str) -> bool:
    """Whether it begins as a call, a subscript or a generic type does."""
    call = regex(_CALL).match(value)
    if not call or regex(r"[#^~`]|[%@$]\W").search(value):
        return False
    if regex(_SIMPLE_CALL).fullmatch(value):
        return True
    is_short = bool(
        regex(r"[a-z_.]{1,12}[(\[](?:[\w:.-]{0,3}[)\]]*,?|[\"'][A-Za-z][a-z]+.*)").fullmatch(value)
    )
    return is_short or reads_as_words(value) or (len(call[0]) > 8 and reads_as_words(call[0]))


def is_identifier(value: str) -> bool:
    """Whether it could be a variable, or an attribute of one."""
    if not regex(_IDENTIFIER).fullmatch(value):
        return False
    if regex(_NUMBERED_VARIABLE).fullmatch(value) and mentions_a_secret(value):
        return True
    return reads_as_words(value) or bool(
        regex(r"[a-z_]{1,4}\d?(?:\.\w{1,6})?|[a-z]+(?:[._][a-z]+)+").fullmatch(value)
    )


def is_small_word(value: str) -> bool:
    return _is_among(value, _SMALL_WORDS) or _is_among(value, _MESSAGE_WORDS)


def is_message(value: str) -> bool:
    """Whether it is a label or a sentence about a secret, as a form's errors are."""
    if " " not in value:
        return False
    is_a_sentence = regex(r"[^\W\d_]+(?: [^\W\d_]+| \d\d?){2,}[.!?]?").fullmatch(value) and value[0].isupper()
    if (
        is_a_sentence
        and value[1:].islower()
        and (regex(r"[\d.!?]").search(value) or _has_any(value, _SMALL_WORDS))
    ):
        return True
    return _has_any(value, _MESSAGE_WORDS) or bool(
        regex(r"(?i)\b(?:password|token|api key)s?\b").search(value)
    )


def is_passphrase(value: str) -> bool:
    """Whether it is several unrelated words with one kind of mark between them."""
    phrase = regex(r"[^\W\d_]{3,}\d?([-_. ])(?:[^\W\d_]{3,}\d?\1)+[^\W\d_]{3,}\d?").fullmatch(value)
    if not phrase or not (value.islower() or value.istitle()) or mentions_a_secret(value):
        return False
    return value.count(phrase[1]) >= 3 and not _has_any(value, f"{_SMALL_WORDS} {_MESSAGE_WORDS}")


@lru_cache(maxsize=_RECENT)
def is_hard_to_guess(value: str) -> bool:
    """Whether it looks like a password with little else to say so: random, or words mixed with digits or symbols."""
    if is_passphrase(value):
        return True
    if len(value) < 6 or " " in value or not regex("[A-Za-z]").search(value):
        return False
    is_long_number = len(value) >= 12 and bool(regex("[0-9a-f]+").fullmatch(value))
    if (regex(_TECHNICAL).fullmatch(value) and not is_long_number) or is_stand_in(value) or is_call(value):
        return False
    if not reads_as_words(value):
        return (
            has_digits(value)
            or not (value.islower() or value.isupper() or value.istitle())
            or len(value) >= 12
        )
    if regex(r"[a-z]+(?:[_/.][a-z]+\d{0,3})+|.*/.*").fullmatch(value):
        return False
    return has_digits(value) or bool(regex(r"\w[!@#$%^&*]+\w").search(value))


def is_unmistakable(value: str) -> bool:
    """Whether it is hard to guess and has digits and both cases, which few other words of a sentence have."""
    is_mixed = has_digits(value) and not value.islower() and not value.isupper()
    is_a_name = is_identifier(value) and not regex(r"\d\d$").search(value)
    return len(value) >= 8 and is_mixed and not is_a_name and is_hard_to_guess(value)


def could_be_issued(value: str) -> bool:
    """Whether it has only the characters that services use in their keys, and isn't the name of a type of key."""
    return bool(regex(_ISSUED).fullmatch(value)) and not regex(_TYPE_OF_KEY).search(value)


def is_random(value: str, shortest: int) -> bool:
    """Whether it looks like a key that a machine has issued."""
    if len(value) < shortest or not could_be_issued(value) or not is_hard_to_guess(value):
        return False
    return not reads_as_words(value) or bool(regex(r"\d[A-Za-z]+\d+[A-Za-z]+\d").search(value))
