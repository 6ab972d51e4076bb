"""Find a date in a field, a title or a file name."""

import contextlib
import re
from datetime import date

from dateutil import parser

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-/._]\d\d?[-/._]\d\d?|{_YEAR}[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d"
    rf"|{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}|\b{_MONTH}[ -]{_DAY},?[ -]{_YEAR})(?!\d)",
    re.IGNORECASE,
)


def first_date(*texts: str) -> date | None:
    """Where both orders make sense, 03/04/2024 is in March and 03.04.2024 in April."""
    for found in (found for text in texts for found in _DATE.findall(text)):
        with contextlib.suppress(ValueError):
            return parser.parse(found.replace("_", "-"), dayfirst=bool(re.match(r"\d\d?\.", found))).date()
    return None
