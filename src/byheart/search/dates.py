"""The times that a question names: "last week", "in March", "on 7 May 2023"."""

import re
from datetime import date, timedelta

from byheart.periods import MONTHS, Period, month_number, months, one_day, parse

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
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNT = "|".join(_COUNTS).replace(" ", "[ ]")
_MONTH = "|".join(f"{name}|{name[:3]}" for name in MONTHS) + "|sept"
_NTH = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_TIMES = rf"""(?ix)\b(?:
    (?P<iso>{_YEAR}-\d\d(?:-\d\d)?)
  | (?P<near>today|yesterday|this\ morning|last\ night|the\ other\ day)
  | (?P<count_ago>\d{{1,3}}|{_COUNT})\ (?P<unit_ago>day|week|month|year)s?\ ago
  | (?:last|past)\ (?P<count_past>\d{{1,3}}|two|three|few)\ (?P<unit_past>day|week|month)s
  | (?P<which>last|this|past)\ (?P<unit>week(?:end)?|month|year)(?!\ of)
  | (?:last|on)\ (?P<weekday>{"|".join(_WEEKDAYS)})
  | (?P<lead>(?:in|during|of|last|early|late|mid|since|from|on)[ -])?
    (?:(?:(?P<first_day>\d\d?){_NTH}\ ?(?:-|–|to|and)\ ?)?(?P<day_before>\d\d?){_NTH}\ (?:of\ )?)?(?P<month>{_MONTH})\b\.?
    (?:\ (?P<day_after>\d\d?){_NTH}(?:\ ?(?:-|–|to)\ ?(?P<last_day>\d\d?){_NTH})?\b)?(?:,?\ ?(?P<year>{_YEAR}))?
  | (?:in|during|of|summer|spring|autumn|fall|winter)\ (?P<lone_year>{_YEAR})
)\b"""
_UNSPACED_DATE = r"(?:(\d{4})\s?[年년]\s?)?(\d\d?)\s?[月월](?:\s?(\d\d?)\s?[日일号])?"
_IN_ENGLISH = {
    "today": "今日 今天 오늘",
    "yesterday": "昨日 昨天 어제",
    "this week": "今週 本周 이번주",
    "last week": "先週 上周 지난주",
    "this month": "今月 本月 이번달",
    "last month": "先月 上个月 지난달",
}
_YEARS_BACK = 10  # for a month without a year


def find(text: str, today: date) -> tuple[list[Period], str]:
    """The periods that ``text`` names, and the text without the words that only say when."""
    periods: list[Period] = []

    def take_out(found: re.Match[str]) -> str:
        try:
            named = _periods(found, today)
        except (ValueError, OverflowError):
            named = []
        if not named:
            return found[0]
        periods.extend(named)
        # A month or a date may be what was talked about, and not only when.
        kept = found["month"] or found["iso"] or found["lone_year"] or ""
        return f" {kept} "

    rest = re.sub(_TIMES, take_out, _with_english_times(text))
    return periods, rest


def spans_in(text: str) -> list[tuple[int, int]]:
    """The times that ``text`` may mean today, in milliseconds, the latest first."""
    periods, _ = find(text, date.today())
    return [period.milliseconds() for period in periods]


def read_period(text: str) -> Period:
    """Read a period that was given as such, in any form that a question may name it. Raises ``ValueError``."""
    return parse(text, _latest_meant)


def _latest_meant(text: str) -> Period | None:
    """The period that all of ``text`` names. A month or a weekday needs no "in" or "on" here."""
    for phrase in (text, f"in {text}", f"on {text}"):
        found = re.fullmatch(_TIMES, _with_english_times(phrase.removeprefix("the ")).strip())
        periods = _periods(found, date.today()) if found else []
        if periods:
            return periods[0]
    return None


def without_times(text: str) -> str:
    """``text`` without any of the times that it names, not even a month or a date."""
    return re.sub(_TIMES, " ", _with_english_times(text))


def _with_english_times(text: str) -> str:
    """``text`` with the times that it names in Japanese, Chinese or Korean put into English."""
    if text.isascii():
        return text

    def translated(found: re.Match[str]) -> str:
        year, month, day = found.groups("")
        if not 1 <= int(month) <= len(MONTHS):
            return found[0]
        return f" in {' '.join(filter(None, (day, MONTHS[int(month) - 1], year)))} "

    text = re.sub(r"(지난|이번) ", r"\1", re.sub(_UNSPACED_DATE, translated, text))
    for english, spellings in _IN_ENGLISH.items():
        text = re.sub(spellings.replace(" ", "|"), f" {english} ", text)
    return text


def _periods(found: re.Match[str], today: date) -> list[Period]:
    """What one match of ``_TIMES`` may mean, the latest first."""
    groups = {name: value.lower() for name, value in found.groupdict("").items()}
    if groups["iso"]:
        return [_iso(groups["iso"])]
    if groups["near"]:
        return [_near(groups["near"], today)]
    if groups["unit_ago"]:
        return [_ago(groups["count_ago"], groups["unit_ago"], today)]
    if groups["unit_past"]:
        days = _count(groups["count_past"]) * _DAYS_IN[groups["unit_past"]]
        return [_days_back(today, days, 0)]
    if groups["weekday"]:
        days = (today.weekday() - _WEEKDAYS.index(groups["weekday"])) % 7 or 7
        return [_days_back(today, days, days)]
    if groups["unit"]:
        return [_by_the_calendar(groups["which"], groups["unit"], today)]
    if groups["lone_year"]:
        return [months(int(groups["lone_year"]), 1, 12)]
    day = groups["day_before"] or groups["day_after"]
    periods = _in_a_month(groups["lead"], day, month_number(groups["month"]), groups["year"], today)
    if not (groups["first_day"] or groups["last_day"]):
        return periods
    days_before = max(int(day) - int(groups["first_day"] or day), 0)
    days_after = max(int(groups["last_day"] or day) - int(day), 0)
    return [Period(one.first - timedelta(days_before), one.last + timedelta(days_after)) for one in periods]


def _days_back(today: date, most: int, least: int) -> Period:
    return Period(today - timedelta(most), today - timedelta(least))


def _count(text: str) -> int:
    return int(text) if text.isdecimal() else _COUNTS[text]


def _iso(text: str) -> Period:
    year, month, day = text[:4], text[5:7], text[8:]
    if day:
        return one_day(date(int(year), int(month), int(day)))
    return months(int(year), int(month), int(month))


def _near(words: str, today: date) -> Period:
    if words == "yesterday":
        return _days_back(today, 1, 1)
    if words == "last night":
        return _days_back(today, 1, 0)
    if words == "the other day":
        return _days_back(today, 10, 1)
    return one_day(today)


def _ago(count: str, unit: str, today: date) -> Period:
    """As "two weeks ago": give or take half a week, or a whole one for "a few"."""
    days = _count(count) * _DAYS_IN[unit]
    vagueness = _DAYS_IN[unit] if "few" in count else _DAYS_IN[unit] // 2
    return _days_back(today, days + vagueness, max(days - vagueness, 0))


def _by_the_calendar(which: str, unit: str, today: date) -> Period:
    """As "this month", "the past year" and "last week"."""
    if which == "this":
        return Period(_start_of(unit, today), today)
    if which == "past":
        return _days_back(today, _DAYS_IN.get(unit, _DAYS_IN["week"]), 0)
    last = _start_of(unit, today) - timedelta(1)
    first = _start_of(unit, last)
    if unit == "week":  # people call five days ago "last week", whatever the weekday
        last = max(last, today - timedelta(5))
    return Period(first, last)


def _start_of(unit: str, day: date) -> date:
    if "week" in unit:
        return day - timedelta(day.weekday())
    if unit == "year":
        return day.replace(month=1, day=1)
    return day.replace(day=1)


def _in_a_month(lead: str, day: str, month: int, year: str, today: date) -> list[Period]:
    """As "in March" and "7 May 2023". Without a year, it may be in any of the last few."""
    if not (lead or day or year):
        return []  # "may" and "march" are words too
    latest = today.year if month <= today.month else today.year - 1
    if year:
        years = [int(year)]
    elif "last" in lead:
        years = [latest]
    else:
        years = [latest - back for back in range(_YEARS_BACK)]
    whole_months = [months(number, month, month) for number in years]
    if day:
        having_it = [period for period in whole_months if 1 <= int(day) <= period.last.day]
        return [one_day(period.first.replace(day=int(day))) for period in having_it]
    return whole_months
