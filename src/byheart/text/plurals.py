"""Numbers of things, in messages to the user."""


def count(number: int, noun: str, plural: str = "") -> str:
    """Spell a number with its noun, as in "1,204 messages". ``plural`` is for a noun that doesn't just add an s."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"
