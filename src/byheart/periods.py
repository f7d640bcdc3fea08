"""Spans of days, as people give them on the command line."""

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

FORMS = "2026, 2026-Q1, 2026-03, 2026-03-14, today, yesterday, 7d, or two of them as A..B"
MONTHS = "january february march april may june july august september october november december".split()


class Period(NamedTuple):
    """Both days count."""

    first: date = date.min
    last: date = date.max

    def milliseconds(self) -> tuple[int, int]:
        """From its first instant up to, and without, the one after its last; in local time."""
        return _instant(self.first, 0), _instant(self.last, 1)

    def overlaps(self, first: str, last: str) -> bool:
        """With a span of ISO dates, whose unknown ends are open."""
        return first <= self.last.isoformat() and (not last or last >= self.first.isoformat())


def _instant(day: date, days_later: int) -> int:
    if not 1970 < day.year < 3000:
        return 0 if day.year <= 1970 else 1 << 62
    return int(datetime.combine(day + timedelta(days_later), time()).timestamp() * 1000)


def months(year: int, first: int, last: int) -> Period:
    return Period(
        date(year, first, 1), date(year, 12, 31) if last == 12 else date(year, last + 1, 1) - timedelta(1)
    )


def parse(text: str) -> Period:
    """Raises ``ValueError``, with the forms that are understood."""
    start, dots, end = (part.strip().lower() for part in text.partition(".."))
    try:
        if not dots or not (start or end):
            return _single(start)
        period = Period(_single(start).first if start else date.min, _single(end).last if end else date.max)
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a period like {FORMS}") from None
    if period.first > period.last:
        raise ValueError(f"{text!r} ends before it begins")
    return period


def _single(text: str) -> Period:
    today = date.today()
    if text in ("today", "yesterday"):
        return Period(*[today - timedelta(text == "yesterday")] * 2)
    if found := re.fullmatch(r"(\d{1,5})([dw])", text):
        return Period(today - timedelta(int(found[1]) * (7 if found[2] == "w" else 1)), today)
    if found := re.fullmatch(r"(\d{4})-?q([1-4])", text):
        return months(int(found[1]), 3 * int(found[2]) - 2, 3 * int(found[2]))
    if not (found := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[t ]\d\d:.*)?)?)?", text)):
        raise ValueError(text)
    if found[3]:
        return Period(*[date(*map(int, found.groups()))] * 2)
    return months(int(found[1]), int(found[2] or 1), int(found[2] or 12))


def month_number(word: str) -> int:
    """Of an English month's name, whole or cut to three or four letters; else 0."""
    word = word.lower().rstrip(".")
    return next((at for at, name in enumerate(MONTHS, 1) if word in (name, name[:3], name[:4])), 0)


def written_day(text: str) -> str:
    """A date as people write it, as ISO. Raises ``ValueError``, also for 01/02/2026, which could be two days."""
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(?:[Tt ]+\d\d?:.*|st|nd|rd|th)", "", text[:60]))
    numbers = [int(part) for part in parts if part.isdecimal()]
    named = [month_number(part) for part in parts if not part.isdecimal() and part != "of"]
    if len(numbers) == 2 and len(named) == 1 and max(numbers) > 999:
        numbers = [max(numbers), named[0], min(numbers)]
    elif len(numbers) == 3 and not named and numbers[2] > 999:
        one, other, year = numbers
        if "." not in text and one != other and max(one, other) <= 12:
            raise ValueError("ambiguous; write the year first, like 2026-01-31")
        numbers = [year, one, other] if other > 12 else [year, other, one]
    elif named:
        numbers = []
    try:
        if len(numbers) == 3 and numbers[0] > 999:
            return date(*numbers).isoformat()
    except (ValueError, OverflowError):
        pass
    raise ValueError("not a date like 2026-01-31")
