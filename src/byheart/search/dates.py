"""The times that a question names: "last week", "in March", "on 7 May 2023"."""

import re
from datetime import date, timedelta

from byheart.periods import MONTHS, Period, month_number, months

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = {
    "a": 1,
    "one": 1,
    "two": 2,
    "a couple of": 2,
    "three": 3,
    "a few": 3,
    "few": 3,
    "four": 4,
    "five": 5,
    "six": 6,
}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = "|".join(f"{name}|{name[:3]}" for name in MONTHS) + "|sept"
_NTH = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_TIMES = rf"""(?ix)\b(?:
    (?P<iso>{_YEAR}-\d\d(?:-\d\d)?)
  | (?P<near>today|yesterday|this\ morning|last\ night|the\ other\ day)
  | (?P<count>\d{{1,3}}|{"|".join(_COUNTS).replace(" ", r"[ ]")})\ (?P<ago>day|week|month|year)s?\ ago
  | (?:last|past)\ (?P<span>\d{{1,3}}|two|three|few)\ (?P<spans>day|week|month)s
  | (?P<which>last|this|past)\ (?P<unit>week(?:end)?|month|year)(?!\ of)
  | (?:last|on)\ (?P<weekday>{"|".join(_WEEKDAYS)})
  | (?P<lead>(?:in|during|of|last|early|late|mid|since|from|on)[ -])?
    (?:(?P<before>\d\d?){_NTH}\ (?:of\ )?)?(?P<month>{_MONTH})\b\.?
    (?:\ (?P<after>\d\d?){_NTH}\b)?(?:,?\ ?(?P<year>{_YEAR}))?
  | (?:in|during|of|summer|spring|autumn|fall|winter)\ (?P<lone_year>{_YEAR})
)\b"""
_YEARS_BACK = 10


def find(text: str, today: date) -> tuple[list[Period], str]:
    """The periods, and the text without the words that only say when."""
    periods: list[Period] = []

    def take(found: re.Match[str]) -> str:
        try:
            named = _periods(found, today)
        except (ValueError, OverflowError):
            named = []
        periods.extend(named)
        # A month or a date may be what was talked about, and not only when.
        return found[0] if not named else f" {found['month'] or found['iso'] or found['lone_year'] or ''} "

    rest = re.sub(_TIMES, take, text)
    return periods, rest


def _periods(found: re.Match[str], today: date) -> list[Period]:
    part = {name: value.lower() for name, value in found.groupdict("").items()}

    def back(most: int, least: int) -> list[Period]:
        return [Period(today - timedelta(most), today - timedelta(least))]

    if part["iso"]:
        year, month, *day = map(int, part["iso"].split("-"))
        return [Period(*[date(year, month, *day)] * 2) if day else months(year, month, month)]
    if part["near"]:
        return back(
            *{"yesterday": (1, 1), "last night": (1, 0), "the other day": (10, 1)}.get(part["near"], (0, 0))
        )
    if part["ago"]:
        unit = _DAYS[part["ago"]]
        days, vagueness = _count(part["count"]) * unit, unit * (2 if "few" in part["count"] else 1) // 2
        return back(days + vagueness, max(days - vagueness, 0))
    if part["spans"]:
        return back(_count(part["span"]) * _DAYS[part["spans"]], 0)
    if part["weekday"]:
        return back(*[(today.weekday() - _WEEKDAYS.index(part["weekday"])) % 7 or 7] * 2)
    if part["unit"]:
        return [_calendar(part["which"], part["unit"], today)]
    if part["lone_year"]:
        return [months(int(part["lone_year"]), 1, 12)]
    day_of_month = part["before"] or part["after"]
    if not (part["lead"] or day_of_month or part["year"]):
        return []  # "may" and "march" are words too
    month = month_number(part["month"])
    latest = today.year - (month > today.month)
    years = (
        [int(part["year"])]
        if part["year"]
        else range(latest, latest - (1 if "last" in part["lead"] else _YEARS_BACK), -1)
    )
    if day_of_month:
        return [Period(*[date(year, month, 1) + timedelta(int(day_of_month) - 1)] * 2) for year in years]
    return [months(year, month, month) for year in years]


def _count(text: str) -> int:
    return int(text) if text.isdecimal() else _COUNTS[text]


def _calendar(which: str, unit: str, today: date) -> Period:
    def start(day: date) -> date:
        return (
            day - timedelta(day.weekday())
            if "week" in unit
            else day.replace(day=1, month=1 if unit == "year" else day.month)
        )

    if which == "this":
        return Period(start(today), today)
    if which == "past":
        return Period(today - timedelta(_DAYS.get(unit, 7)), today)
    end = start(today) - timedelta(1)
    # People call five days ago "last week", whatever the weekday.
    return Period(start(end), max(end, today - timedelta(5)) if unit == "week" else end)
