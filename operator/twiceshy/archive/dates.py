"""Find a date in a field, a title or a file name, and tell its day from its month."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from dateutil import parser

Order = Literal["day-first", "month-first"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-/._]\d\d?[-/._]\d\d?|{_YEAR}[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d"
    rf"|{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}|\d\d?-{_MONTH}-\d\d|\b{_MONTH}[ -]{_DAY},?[ -]{_YEAR})(?!\d)",
    re.IGNORECASE,
)
_TWO_NUMBERS = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
# A spreadsheet's count of days, from 1982 to 2064.
_SERIAL = re.compile(r"([345]\d{4})(?:[.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)


@dataclass(frozen=True)
class Written:
    """A date as it was written, with the day that it is in each order that makes sense of it."""

    text: str
    days: dict[Order, date]

    @property
    def is_dotted(self) -> bool:
        return "." in self.text

    def read(self, order: Order | None) -> date | None:
        """None if that depends on an order, and none is given."""
        if len(days := set(self.days.values())) == 1:
            return days.pop()
        return self.days[order] if order else None


def spelled_out(value: str) -> str:
    """The value of a date field, also if a spreadsheet saved it as a number."""
    serial = _SERIAL.fullmatch(value)
    return str(_SERIAL_ZERO + timedelta(int(serial[1]))) if serial else value


def first_date(*texts: str) -> Written | None:
    for found in (found for text in texts for found in _DATE.findall(text)):
        orders: tuple[Order, ...] = ("day-first", "month-first")
        if days := {order: day for order in orders if (day := _read(found, order))}:
            return Written(found, days)
    return None


def _read(text: str, order: Order) -> date | None:
    numbers = _TWO_NUMBERS.match(text)
    day_first = bool(numbers) and order == "day-first"
    try:
        day = parser.parse(text.replace("_", "-"), dayfirst=day_first).date()
    except ValueError:
        return None
    # Where the order that it was given does not fit, the parser takes another.
    leading = (day.day, day.month) if day_first else (day.month, day.day)
    return day if not numbers or leading == (int(numbers[1]), int(numbers[2])) else None


def orders_shown(dates: Iterable[Written]) -> set[Order]:
    """15/04/2025 shows that its writer puts the day first."""
    return {order for written in dates if len(written.days) == 1 for order in written.days}
