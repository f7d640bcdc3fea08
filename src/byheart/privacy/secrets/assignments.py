"""Secrets that are given to a name: in settings, in code, in markup and on command lines."""

from typing import NamedTuple

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.judging import is_secret_data, looks_like_a_secret
from byheart.privacy.secrets.names import Kind, Name
from byheart.privacy.secrets.scanning import GAP, QUOTE, Span, line_before, regex
from byheart.privacy.secrets.values import JUDGED, Value, value_at, with_further_words

_TYPE = r"&?(?:'static[ ])?[A-Za-z][\w.]{1,30}+(?:[\[<(][\w ,.|\[\]]{1,40}[\]>)])?[?!]?(?:[ ]\|[ ]\w{1,12})?"
# What closes a name: a remark in brackets, then a quote, a subscript or emphasis.
_NAME_END = rf"(?:[ ]\([\w -]{{1,30}}\))?(?:`\*\*|{QUOTE}\]?|\]|\*\*?|__?|</(?:b|strong)>)?"
_SIGN = r"""(?:[:?]?=(?!=\s)(?:>(?=[\s"']))?|:(?!:[^\x00-\x7f]|:[A-Za-z_][a-z]{2}|:[A-Z]{2,4}[a-z]{3})|[：＝]|<-[ ]|->[ ]|→[ ])"""
# The end of a label's emphasis, and YAML's tags and anchors.
_AFTER_THE_SIGN = r"(?:(?:\*\*?|__?|</(?:b|strong)>)(?=\s))?[ \t\u3000]{0,80}+(?:(?:!!(?:str|binary)|&[a-z][\w-]{0,30})[ ](?=[^\s\#]))?"
_NEXT_LINE = rf"(?P<continued>[|>][-+]?|\\|\()?(?:\n|\\n(?=[ ]))(?:\n?```\w*\n)?{GAP}"

# What may lie between a name and its value, by the form's name. The first that matches counts.
_FORMS = {
    # password: str = "...", var password string = "...", char password[32] = "...", Password { get; } = "..."
    "typed": rf"(?:\??:[ ]?{_TYPE}|[ ]+(?:As[ ])?(?i:string|text|n?varchar\(\d+\))|\[\d*\]|[ ]\{{[ ]get;[\w; ]{{0,20}}\}})(?:[ ]++:?=[ ]*+|=[ ]?(?=[bfr]?{QUOTE}[^\n]{{0,200}}?{QUOTE}))",
    # env.PASSWORD || "...", password == "...", ${PASSWORD:-...}
    "fallback": rf"{QUOTE}?[)\]]?[ ](?:\|\|=?|\?\?|\?:|or(?![ ]`)|[!=]==?)[ ](?={QUOTE})|:-(?=[^\s}}]{{1,200}}\}})",
    # password = ..., "password": ..., **Password:** ...
    "sign": rf"{_NAME_END}(?:[ \t]|\\t){{0,80}}+{_SIGN}(?:\\t(?={QUOTE}))?{_AFTER_THE_SIGN}(?P<next_line>{_NEXT_LINE})?",
    # <password>...</password>
    "element": rf"""(?:{QUOTE}|[ ]\w{{1,20}}="[^"\n]{{0,40}}")?>(?:\n[ \t]*+)?(?:<!\[CDATA\[)?(?=[^\n]{{1,200}}?\s{{0,40}}</)""",
    # define("PASSWORD", "..."), setPassword("..."), getByLabel("Password").fill("...")
    "argument": rf"(?:{QUOTE}\)?(?:,{GAP}(?:default=)?|\.(?:fill|type|send_?[kK]eys)\()|[({{])(?={QUOTE}(?!\w{{1,40}}{QUOTE}:))",
    # --password ..., ENV PASSWORD ...
    "space": rf"{QUOTE}??[ \t]{{1,80}}+(?:\\\n{GAP}|\\\\\\n{GAP})?",
    # A heading, and the value in the paragraph below it.
    "heading": r"(?:\*\*)?\n\n?(?:```\w*\n)?(?=\S{6,100}(?:\n|$))",
}
_LINK = "|".join(f"(?P<{form}>{link})" for form, link in _FORMS.items())

# What only wraps a string, and any other call whose first argument is a string.
_WRAPPER = rf"(?:Secret(?:Str|String)?|Some|(?:new )?String(?:::from)?|\[\]byte|Buffer\.from|Field)?\((?:default=)?(?={QUOTE})"
_CALL_WITH_A_STRING = rf"(?:await )?[A-Za-z_][\w.:]{{2,60}}\((?={QUOTE})"
# The calls whose arguments are a setting's name and then its value.
_SETTER = r"""(?i)(?:define|env|environ\.get|setdefault|property|put|set|fetch|config)\w{0,12}\(\s?\\*["']$"""

_DECLARES_A_VARIABLE = r"(?:\b(?:ENV|setx|setenv|SetEnv)|set -[a-zA-Z]+) +$"
_SQL_ACCOUNT = r"(?i)\b(?:user|role|with|login|encrypted) .*$"
_NETRC_LOGIN = r"(?:\b(?:machine \S+|default)\s+login \S+\s+|\n[ \t]*login \S+\n\s*)$"
# The settings of Redis, OpenLDAP and Gradle that have no sign.
_SIGNLESS = ("requirepass", "masterauth", "rootpw", "bindpw", "storePassword", "keyPassword")

# What comes before a name that begins a line of settings, perhaps in a numbered listing, a diff or a comment.
_MARGIN = r"[\s\d→>#*+-]*(?:\S+:\d+:\s*)?"
_ENDS_THE_LINE = r"[^\w\s]{0,4}[ \t]*(?:\n|\\n|$|[ ]\#)"
_CODE_BEFORE = r"(?:\b(?:const|let|var|val|final|def|if|return|String|string)\s+|[(,{]\s*)$"
_CODE_AFTER = r"[,;)}:]| (?:[-+*%|&?}]+|if|or|and|as|else|[!=]=+)(?: |$)"
_OPENS_A_STRUCTURE = r"[(\[{]+(?:[A-Za-z_][a-z_.]{2,}\w*|\W*)[,:]?"
_MINIFIED = r"[!\w]\w?[})]{0,2},[a-z]{3}[A-Za-z]*[:(]"
_A_CLASS_OF_KEYS = r"[A-Za-z][\w.]{0,60}(?:Private|Public)Key(?:[A-Z][a-z]+)?(?:$|[.(])"
_END_OF_AN_OPERAND = r"[,;)}](?=[^\w\s]*$|[A-Za-z_][a-z_]{2})"
_OF_AN_OBJECT = r"\W*(?:self|this|cls|config|cfg|conf|settings|os|process|env|req|request|args|opts|options|params|ctx|user|data|form|var|local)(?:\.|->)"
_A_YEAR_OR_THE_LIKE = r"(?i)(?<!base)(?<!sha)(?<!aes)(?<![\d_]b)(?<!\d)\d\d"


class _Assignment(NamedTuple):
    """A name with the value that it seems to be given."""

    text: str
    before: str  # the name, on its line
    name: Name
    link: str  # between the name and the value
    value: Value


def assigned_secret(text: str, name: Name) -> Span | None:
    """The secret that is given to this name, if one is."""
    link = regex(_LINK).match(text, name.end)
    if not link:
        return None
    form = link.lastgroup
    before = line_before(text, name.start, 80)
    if not _is_a_link(text, before, name, link[0], form):
        return None
    value = _linked_value(text, link.end(), form)
    if not value or value.is_redacted():
        return None
    if name.kind is Kind.PASSWORD and name.is_sure and not value.quote:
        argument = _string_in_a_call(text, value.start)
        if argument:
            return argument.span(text)

    assignment = _Assignment(text, before, name, link[0], value)
    if name.kind is Kind.KEY:
        is_secret = form in ("sign", "typed") and _is_a_long_key(assignment)
    elif form == "argument":
        is_secret = _is_secret_argument(assignment)
    elif (
        not name.is_sure
        or form == "heading"
        or (link["next_line"] and not link["continued"] and not value.quote)
    ):
        is_secret = looks_like_a_secret(name, value.text) and not _is_code(assignment)
    elif value.quote or form not in ("sign", "typed") or _is_shell(assignment):
        is_secret = is_secret_data(name, value)
    else:
        is_secret = _is_secret_setting(assignment)
    return value.span(text) if is_secret else None


def _is_a_link(text: str, before: str, name: Name, link: str, form: str | None) -> bool:
    if form == "space":
        return _takes_a_value_after_a_space(text, before, name, name.end + len(link))
    if form == "heading":
        return name.kind is Kind.PASSWORD and before.startswith(("# ", "##", "**"))
    # After a path, grep prints a colon and the line. In a shell's expansion, ":?" leads to a message.
    is_a_path = before.endswith("/")
    is_a_check = before.endswith("${") and text.startswith(":?", name.end)
    return link != ":" or not (is_a_path or is_a_check)


def _takes_a_value_after_a_space(text: str, before: str, name: Name, start: int) -> bool:
    """Whether it is a flag, or a setting in one of the formats that have no sign."""
    if name.text.startswith("-"):
        is_flag = before[-1:] in ("", " ", "`", "[") and not name.text.startswith("--no-")
        is_removed_line = not name.text.startswith("--") and not before.strip()  # of a diff
        is_help = regex(r"(?:--?[A-Za-z][a-z-]*|[A-Z_]{3,12})(?![^\s=])|<[a-z_ -]+>").match(text, start)
        words = regex(r"[a-z]+ ([a-z]+) ").match(text, start)
        is_prose = words and shapes.is_small_word(words[1])
        return is_flag and not (is_removed_line or is_help or is_prose)
    if name.text.isupper() and regex(_DECLARES_A_VARIABLE).search(before):
        return True
    if before.endswith("#define "):
        return name.is_sure and text.startswith('"', start)
    if name.kind is not Kind.PASSWORD:
        return False
    if name.text in _SIGNLESS:
        return text.startswith(("'", '"'), start) or bool(
            regex(rf"\S+{_ENDS_THE_LINE}").match(text, start, start + 200)
        )
    if text.startswith("'", start) and regex(_SQL_ACCOUNT).search(before):
        return True
    return name.text == "password" and bool(
        regex(_NETRC_LOGIN).search(text[max(name.start - 200, 0) : name.start])
    )


def _linked_value(text: str, start: int, form: str | None) -> Value | None:
    if form == "element":
        content = regex(r"([^\n]{1,200}?)(?:\]\]>)?(?:\n[ \t]*+)?</[\w:.-]+>").match(text, start)
        if not content or regex(r"\s|<[A-Za-z][a-z]*[ >]|</[a-z]").match(content[1]):
            return None
        return Value(content[1], start, content.end(1), ">")
    wrapper = regex(_WRAPPER).match(text, start)
    value = value_at(text, wrapper.end()) if wrapper else None
    if not value or not value.quote:
        value = value_at(text, start)
    return with_further_words(text, value) if value and form == "sign" else value


def _string_in_a_call(text: str, start: int) -> Value | None:
    """The password in ``password = hash("...")``. In ``password = getenv("...")`` the string is a name."""
    call = regex(_CALL_WITH_A_STRING).match(text, start)
    value = value_at(text, call.end()) if call and shapes.is_call(call[0]) else None
    if not value or not value.quote or value.is_redacted() or shapes.mentions_a_secret(value.text):
        return None
    return value if shapes.is_hard_to_guess(value.text) else None


def _is_secret_argument(assignment: _Assignment) -> bool:
    text, before, name, link, value = assignment
    is_in_a_list = "\n" in link and not text[max(name.start - 80, 0) : name.start].rstrip(
        "\"' \t\n"
    ).endswith("(")
    if not value.quote or is_in_a_list:
        return False
    if name.text.startswith("--") or regex(_SETTER).search(before):
        return is_secret_data(name, value)
    return name.is_sure and looks_like_a_secret(name, value.text)


def _is_a_long_key(assignment: _Assignment) -> bool:
    value = assignment.value.text
    is_an_id = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch(value)
    if is_an_id or not regex(r"[\w+/=-]+").fullmatch(value):
        return False
    is_in_an_address = assignment.before.endswith(("?", "&"))
    return shapes.is_random(
        value, 20 if is_in_an_address or not value.islower() else 32
    ) and shapes.has_digits(value)


def _is_shell(assignment: _Assignment) -> bool:
    """Whether it is a variable of the environment, a flag or a part of an address, where no code can follow."""
    _, before, name, link, _ = assignment
    if link != "=":
        return False
    if name.text.isupper():
        return not regex(r"[(,]\s*$").search(before)
    return name.text.startswith("-") or before.endswith((";", "?", "&", "export ", "literal="))


def _is_secret_setting(assignment: _Assignment) -> bool:
    """Whether a value without quotes, which may be code or the next word of a sentence, is a secret."""
    text, before, name, link, value = assignment
    if _is_code(assignment) or not is_secret_data(name, value):
        return False
    if name.kind is Kind.TOKEN:
        return shapes.is_hard_to_guess(value.text)
    if shapes.has_digits(value.text) or looks_like_a_secret(name, value.text):
        is_a_quantity = len(value.text) <= 12 and regex(r"\d+-\w+").fullmatch(value.text)
        return not is_a_quantity
    if link == "=":
        return True
    if link == ":" and before.endswith(("'", '"')):
        return False  # a script's or an event's name, such as "password:reset"
    if (
        name.kind is Kind.SECRET
        and shapes.mentions_a_secret(value.text)
        and regex(r"[a-z]+(?:-[a-z]+)+").fullmatch(value.text)
    ):
        return False  # the name under which it is kept
    # "password: correcthorse" is a setting, but "the password: it is never stored" is prose.
    if len(value.text) < JUDGED and not regex(_ENDS_THE_LINE).match(text, value.end):
        return False
    return value.text.isascii() or bool(regex(_MARGIN).fullmatch(before))


def _is_code(assignment: _Assignment) -> bool:
    """Whether the value is an expression."""
    value = assignment.value
    if value.quote:
        return False
    if shapes.is_call(value.text) or regex(rf"{_OPENS_A_STRUCTURE}|-?\d{{1,3}}").fullmatch(value.text):
        return True
    if regex(_MINIFIED).match(value.text):
        return True
    operand = regex(_END_OF_AN_OPERAND).split(value.text, 1)[0].removesuffix(":")
    if regex(_A_CLASS_OF_KEYS).match(operand):
        return True
    return shapes.is_identifier(operand) and _is_a_variable(assignment, operand)


def _is_a_variable(assignment: _Assignment, operand: str) -> bool:
    """Whether a value that could be a variable is one, and not a password that is made of words."""
    text, before, name, link, value = assignment
    is_a_secrets_name = shapes.mentions_a_secret(operand)
    if regex(_OF_AN_OBJECT).match(operand) or regex(_OF_AN_OBJECT).match(name.text):
        return is_a_secrets_name or "." in operand or not shapes.has_digits(operand)
    if is_a_secrets_name and regex(r"[a-z]\w+(?:\.[a-z]+)+").fullmatch(operand):
        return True
    if shapes.is_passphrase(operand) or regex(_A_YEAR_OR_THE_LIKE).search(operand):
        return False
    end = value.start + len(operand)
    in_code = bool(regex(_CODE_AFTER).match(text[end : end + 12]) or regex(_CODE_BEFORE).search(before))
    is_spaced = " =" in link
    if shapes.has_digits(operand):
        return is_a_secrets_name and not operand[0].isupper() and (in_code or is_spaced)
    if in_code or "." in operand or ":=" in link:
        return True
    is_compound = len(shapes.words(operand)) > 1
    if is_a_secrets_name:
        return is_compound or "=" in link
    is_indented = before.endswith(("    ", "\t"))
    return is_spaced and not operand[0].isupper() and (is_compound or is_indented)
