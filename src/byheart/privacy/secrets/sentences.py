"""Secrets that are told in a sentence. The value's look decides, so the language matters little."""

from byheart.privacy.secrets import names, shapes
from byheart.privacy.secrets.names import Kind, Name
from byheart.privacy.secrets.scanning import Span, line_before, regex
from byheart.privacy.secrets.values import Value, value_at

_REACH = 120  # characters after the name
_MOST_WORDS = 12
# A question doesn't end it, as its answer may follow, and nor does a full stop before "It is".
_SENTENCE_END = r"[^\W\d_][.!](?! It(?:'s| is) )(?:\s|$)|。|\n(?! {0,8}[a-z]+ )|\\n"
_CODE_FOLLOWS = r"""[(=_>/]|\.\w|\\?["'][:,]\S"""
_ASSIGNED = r"""["']?[ ]*[:=][ ]*"""
_CODE_BETWEEN = r"""[=({;|]\S*[({=]|[{;|]| = .* |",\s?\\?"|\]\("""
# A word that could be a value: it has a quote, a digit, a symbol or a capital inside, or several hyphens.
_CANDIDATE = r"""(?x) (?<![!-~]) (?: [“‘«„「『] | (?=[!-~]{5})
    (?! [(*]{0,2}[A-Za-z][a-z]*+(?:[-'/][a-z]++){0,2}[*)]{0,2}[.,;:!?]?(?![!-~]) ) [!-~] )
"""
_HAS_A_KEY = r"\d(?:(?<=\S{6})|(?=\S{6}))(?:(?<=[A-Za-z]\d)|[A-Za-z])"
# What a value follows when it is being told. After these, a plainer one counts.
_TELLING = r"""(?ix)
    (?: (?<![^\W\d_]) (?: is | are | was | be | to | now | still | just | being | remains | becomes | it'?s | ist | lautet | war | auf
        | es | era | est | é | è | är | er | je | jest | adalah | là | это | был | будет | на | είναι | הוא | היא | هي )
      | [=：—–→是为為成はをが는은] | \s->? | 's ) \s{0,3}[*:：]{0,3}\s{0,3} $
"""
# A password is changed to a value, but passed to a library.
_CHANGING = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|switch|default)"
# The rest of a label: " for the staging database: ". In English it begins with a preposition.
_LABEL = r"(?: (?:for|of|to|on|für|de|du|del|do|da|di|voor|[^\x00-\x7f]+)(?: [^\s:]{1,40}){0,5}) ?:(?:\*\*)?\s{1,3}"
# "... as the password", "... is my password", "... == password"
_TOLD_BEFORE = r"""(?i)(?<![^\s(])(?!\([\x22'])(\S{6,100})(?:,? (?:as|is|was|for|als|ist|como|comme|как) (?:[^\W\d]{1,12} ){0,3}| [!=]==? )$"""
_ENDS_THE_PHRASE = r"[.,;:!)\n]|$| (?:for|of|to|on|and|when|if)\b"


def told_secret(text: str, name: Name) -> Span | None:
    """The secret that the sentence around this name tells, if it does."""
    if name.has_suffix and not name.text.isupper():
        return None
    if text[name.start - 1 : name.start] == "/" or regex(_CODE_FOLLOWS).match(text, name.end):
        return None
    if name.kind is Kind.PASSWORD and name.is_sure:
        return _told_after(text, name) or _told_before(text, name)
    return _told_after(text, name)


def _told_after(text: str, name: Name) -> Span | None:
    if name.kind is not Kind.PASSWORD and not regex(_HAS_A_KEY).search(text, name.end, name.end + 2 * _REACH):
        return None
    sentence = text[name.end : name.end + _REACH]
    end = regex(_SENTENCE_END).search(sentence)
    reach = end.start() + 1 if end else len(sentence)
    for candidate in regex(_CANDIDATE).finditer(sentence):
        between = sentence[: candidate.start()]
        if len(between) > reach or between.count(" ") > _MOST_WORDS or regex(_CODE_BETWEEN).search(between):
            return None
        if name.text.isascii() and (not between or regex(_ASSIGNED).fullmatch(between)):
            continue  # it is joined to the name, or has been judged as an assignment
        start = name.end + candidate.start()
        value = value_at(text, start)
        if value and value.is_redacted():
            return None
        if value and _is_told(line_before(text, name.start, 40), name, between, value):
            return value.span(text)
    return None


def _is_told(before: str, name: Name, between: str, value: Value) -> bool:
    is_announced = _announces(before, name, between)
    is_adjacent = between.strip(" :") == ""
    if between.endswith("\n") and not is_announced:
        return False
    if name.kind is not Kind.PASSWORD:
        return (is_announced or is_adjacent) and _is_a_key(name, between, value.text)
    if not name.is_sure:
        if len(between.split()) > 3 or not (is_announced or is_adjacent):
            return False
        # "Pass" is most often a verb, but not in "the pass is".
        if name.text.lower() == "passwords" or between == " is ":
            return _may_be_a_password(value, is_announced=False)
        return shapes.is_unmistakable(value.text)
    if is_announced or is_adjacent:
        return _may_be_a_password(value, is_announced=is_announced)
    # Many languages need no verb here.
    if not name.text.isascii() and len(between.split()) <= 3:
        return _may_be_a_password(value, is_announced=False)
    return shapes.is_unmistakable(value.text)


def _announces(before: str, name: Name, between: str) -> bool:
    """Whether the words between the name and a value say that this is its value."""
    if not (regex(_TELLING).search(between[-16:]) or regex(_LABEL).fullmatch(between)):
        return False
    next_word = "".join(between.split()[:1])
    if len(next_word) > 3 and names.is_about_a_secret(next_word):
        return False  # "the password policy is ..."
    if between.endswith(" to ") and name.text.lower().startswith("pass"):
        return bool(regex(_CHANGING).search(before + between))
    return True


def _is_a_key(name: Name, between: str, value: str) -> bool:
    if regex(r"""[:=,"]\s*\S""").search(between):
        return False
    may_be_chosen = name.kind is Kind.SECRET or (name.kind is Kind.TOKEN and between == " is ")
    if may_be_chosen and len(value) >= 12 and shapes.is_unmistakable(value):
        return True
    # A short one in lower case is more often a commit's hash.
    shortest = 20 if value.islower() or name.kind is Kind.KEY else 12
    return shapes.has_digits(value) and shapes.is_random(value, shortest)


def _may_be_a_password(value: Value, *, is_announced: bool) -> bool:
    content = value.text
    is_a_variable = shapes.is_identifier(content) and shapes.mentions_a_secret(content)
    if is_a_variable and not regex(r"\d\d|[A-Z].*\d").search(content):
        return False
    if shapes.is_hard_to_guess(content):
        return True
    if not is_announced or len(content) < 6 or shapes.is_stand_in(content):
        return False
    if content.isdecimal():
        return True
    is_quoted = value.quote not in ("", "`")
    return is_quoted and not shapes.is_message(content) and not shapes.mentions_a_secret(content)


def _told_before(text: str, name: Name) -> Span | None:
    before = line_before(text, name.start, 140)
    told = regex(_TOLD_BEFORE).search(before)
    if not told:
        return None
    value = value_at(text, name.start - len(before) + told.start())
    if not value or value.is_redacted():
        return None
    if before.endswith("= ") and not value.quote:
        return None
    if shapes.is_unmistakable(value.text):
        return value.span(text)
    # "... is the password" tells one, and "... is the password library" doesn't.
    if regex(_ENDS_THE_PHRASE).match(text, name.end) and _may_be_a_password(value, is_announced=False):
        return value.span(text)
    return None
