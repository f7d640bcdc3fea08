"""Days and spans of days, as people write them on the command line and in their files.

The hook loads this for a prompt that may name a time, so it does without ``typing``.
"""

import re
from datetime import date, datetime, time, timedelta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FORMS = "2026, 2026-Q1, 2026-03, 2026-03-14, 7d, yesterday, last week, March, or two of them as A..B"
MONTHS = "january february march april may june july august september october november december".split()

_END_OF_TIME = 1 << 62
_DAYS_IN = {"d": 1, "w": 7}
_LEAST_YEAR = 1000  # a smaller number is a day or a month


class Period:
    """A span of days. Both the first and the last count."""

    def __init__(self, first: date = date.min, last: date = date.max) -> None:
        self.first = first
        self.last = last

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Period) and (self.first, self.last) == (other.first, other.last)

    def __hash__(self) -> int:
        return hash((self.first, self.last))

    def __repr__(self) -> str:
        return f"Period({self.first}, {self.last})"

    def milliseconds(self) -> tuple[int, int]:
        """From its first instant up to, and without, the one after its last; in local time.

        It never holds 0, which is an unknown time.
        """
        return max(_midnight(self.first, days_later=0), 1), _midnight(self.last, days_later=1)

    def overlaps(self, first: str, last: str) -> bool:
        """Whether it shares a day with a span of ISO dates, whose empty ends are open."""
        return first <= self.last.isoformat() and (not last or last >= self.first.isoformat())


def _midnight(day: date, days_later: int) -> int:
    if day.year <= 1970:
        return 0
    if day.year >= 3000:
        return _END_OF_TIME
    midnight = datetime.combine(day + timedelta(days_later), time())
    return int(midnight.timestamp() * 1000)


def one_day(day: date) -> Period:
    return Period(day, day)


def months(year: int, first: int, last: int) -> Period:
    """The period from the start of the month ``first`` to the end of the month ``last``."""
    start = date(year, first, 1)
    if last == 12:
        return Period(start, date(year, 12, 31))
    return Period(start, date(year, last + 1, 1) - timedelta(1))


def parse(text: str, in_words: "Callable[[str], Period | None]" = lambda text: None) -> Period:
    """Read a period in one of the ``FORMS``. Raises ``ValueError``, which lists them.

    ``in_words`` reads those such as "last week".
    """
    try:
        period = _parse_range(" ".join(text.lower().split()), in_words)
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a period like {FORMS}") from None
    if period.first > period.last:
        raise ValueError(f"{text!r} ends before it begins")
    return period


def _parse_range(text: str, in_words: "Callable[[str], Period | None]") -> Period:
    def single(part: str) -> Period:
        return in_words(part) or _parse_single(part)

    if text.startswith("since "):
        text = f"{text.removeprefix('since ')}.."
    start, dots, end = map(str.strip, text.partition(".."))
    if not dots or not (start or end):
        return single(start)
    first = single(start).first if start else date.min
    last = single(end).last if end else date.max
    return Period(first, last)


def _parse_single(text: str) -> Period:
    today = date.today()
    if text == "today":
        return one_day(today)
    if text == "yesterday":
        return one_day(today - timedelta(1))
    recent = re.fullmatch(r"(?P<count>\d{1,5})(?P<unit>[dw])", text)
    if recent:
        days = int(recent["count"]) * _DAYS_IN[recent["unit"]]
        return Period(today - timedelta(days), today)
    quarter = re.fullmatch(r"(?P<year>\d{4})-?q(?P<number>[1-4])", text)
    if quarter:
        last_month = 3 * int(quarter["number"])
        return months(int(quarter["year"]), last_month - 2, last_month)
    iso = re.fullmatch(r"(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?:[t ]\d\d:.*)?)?)?", text)
    if not iso:
        raise ValueError(text)
    year = int(iso["year"])
    if not iso["month"]:
        return months(year, 1, 12)
    month = int(iso["month"])
    if not iso["day"]:
        return months(year, month, month)
    return one_day(date(year, month, int(iso["day"])))


def month_number(word: str) -> int:
    """The number of an English month's name, whole or cut to three or four letters; 0 for any other word."""
    word = word.lower().rstrip(".")
    for number, name in enumerate(MONTHS, 1):
        if word in (name, name[:3], name[:4]):
            return number
    return 0


def written_day(text: str) -> str:
    """Turn a date as people write it into ISO. Raises ``ValueError``, also for 01/02/2026, which could be two days."""
    bare = re.sub(r"(?<=\d)(?:[Tt ]+\d\d?:.*|st|nd|rd|th)", "", text[:60])  # without the time, or "th"
    parts = re.findall(r"\d+|[^\W\d]+", bare)
    numbers = [int(part) for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal() and part != "of"]
    if len(numbers) == 2 and len(words) == 1:
        return _iso(max(numbers), month_number(words[0]), min(numbers))
    if len(numbers) != 3 or words:
        raise _not_a_date()
    first, second, third = numbers
    if third < _LEAST_YEAR:
        return _iso(first, second, third)
    # With dots, the day always comes first.
    if "." not in text and first != second and max(first, second) <= 12:
        raise ValueError("ambiguous; write the year first, like 2026-01-31")
    if second > 12:
        return _iso(year=third, month=first, day=second)
    return _iso(year=third, month=second, day=first)


def _iso(year: int, month: int, day: int) -> str:
    if year < _LEAST_YEAR:
        raise _not_a_date()
    try:
        return date(year, month, day).isoformat()
    except (ValueError, OverflowError):
        raise _not_a_date() from None


def _not_a_date() -> ValueError:
    return ValueError("not a date like 2026-01-31")
