"""Whether a value that is given to a name is the secret itself."""

from byheart.privacy.secrets import names, shapes
from byheart.privacy.secrets.names import Kind, Name
from byheart.privacy.secrets.scanning import regex
from byheart.privacy.secrets.values import Value

# Words and perhaps a number, as in "access-token-1" or "settings.v2".
_SLUG = r"[a-z]++(?:[-_.:/][a-z]++)*[-_.:/]?v?\d{0,2}"


def looks_like_a_secret(name: Name, value: str) -> bool:
    """For a name or a place that leaves doubt, so that the value's look has to decide."""
    if name.kind is Kind.PASSWORD or (name.kind is Kind.SECRET and name.text.isupper()):
        return shapes.is_hard_to_guess(value) and not _repeats(name, value)
    if name.kind is Kind.SECRET and len(value) >= 12 and shapes.is_unmistakable(value):
        return True
    return shapes.is_random(value, 12)


def is_secret_data(name: Name, value: Value) -> bool:
    """For a value that can't be code. It is the secret unless it stands for one or talks about one."""
    content = value.text
    if not name.is_sure or name.kind is Kind.KEY:
        return looks_like_a_secret(name, content)
    if len(content) < 3 or shapes.is_stand_in(content) or shapes.is_message(content):
        return False
    if _repeats(name, content) or names.is_a_label(content):
        return False
    if not value.quote and (shapes.is_call(content) or shapes.is_small_word(content)):
        return False
    if value.quote == "`" and shapes.is_identifier(content) and shapes.mentions_a_secret(content):
        return shapes.has_digits(content)
    if name.kind is Kind.PASSWORD:
        return True
    if name.kind is Kind.SECRET:
        return len(content) >= 6 and not (" " in content and shapes.mentions_a_secret(content))
    return _is_token(name, value)


def _is_token(name: Name, value: Value) -> bool:
    content = value.text
    if name.text.endswith("KEY"):  # many such constants are a dictionary's keys
        return shapes.is_random(content, 12)
    is_variable = name.text.isupper()
    if is_variable and content.isalnum() and not shapes.mentions_a_secret(content):
        is_mixed = not content.isalpha() and not content.isdecimal()
        return len(content) >= (6 if is_mixed else 10)
    if len(content) < 8 or not shapes.is_hard_to_guess(content):
        return False
    if is_variable:
        return True
    if not value.quote:
        return shapes.could_be_issued(content)
    is_a_label = bool(regex(_SLUG).fullmatch(content)) and shapes.mentions_a_secret(content)
    return not is_a_label


def _repeats(name: Name, value: str) -> bool:
    """Whether the value is only the name again, as a field's or an action's name is."""
    own = "".join(shapes.words(name.text))
    spelled = "".join(shapes.words(value))
    if not spelled.isalpha():
        return False
    is_compound = len(shapes.words(name.text)) > 1
    return own.endswith(spelled) or (is_compound and spelled.endswith(own))
