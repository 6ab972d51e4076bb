"""Lay a notice out for one receiver: with the line breaks that it shows, and no longer than it takes."""

import bisect
import re
from collections.abc import Callable

from apprise import NotifyBase, NotifyFormat, OverflowMode
from apprise.conversion import convert_between
from apprise.plugins.workflows import NotifyWorkflows

from twiceshy.api.base import cut
from twiceshy.report.notices import Command, Notice

SHORTENED = "Shortened to fit."
_NOT_THE_WHOLE_CHANGE = f"{SHORTENED} Read the whole change before you approve it."
_SHORTEST_LINE = 120
# Apprise's markup takes this much room around a title that shares the body's limit.
_TITLE_MARKUP = 16
# Apprise says 1,000, but Teams takes a card of 28 KB. In JSON, our text can double.
_TEAMS_BYTES = 12_000


class Layout:
    def __init__(self, service: NotifyBase, url: str) -> None:
        self._service = service
        self._format = service.resolve_format(NotifyFormat.TEXT)
        # In Markdown, one newline is only a space.
        self._break = "\n\n" if self._format == NotifyFormat.MARKDOWN else "\n"
        self._room: int | None = None
        if re.search(r"[?&;]overflow=", url, re.IGNORECASE):
            return
        if isinstance(service, NotifyWorkflows):
            self._room = _TEAMS_BYTES
        else:
            # Apprise then cuts a long title, and what no shortening brings down to the size of an SMS.
            self._room, service.overflow_mode = service.body_maxlen, OverflowMode.TRUNCATE

    def body(self, notice: Notice) -> str:
        if not self._room:
            return self._break.join(notice.lines)
        shares_room = self._service.title_maxlen <= 0 or self._service.overflow_amalgamate_title
        room = self._room - (self._size(notice.title) + _TITLE_MARKUP if shares_room else 0)
        remark = _NOT_THE_WHOLE_CHANGE if notice.kind == "proposal" else SHORTENED
        return self._break.join(_shortened(notice.lines, remark, lambda it: self._size(self._break.join(it)) <= room))

    def _size(self, text: str) -> int:
        """In bytes, since receivers differ in what they call a character."""
        converted = convert_between(NotifyFormat.TEXT, self._format, text)  # type: ignore[no-untyped-call]
        # The limit is applied both before and after a service's own escaping.
        return max(len(each.encode()) for each in (converted, self._service.dialect_convert(converted, self._format)))


def _shortened(lines: list[str], remark: str, fits: Callable[[list[str]], bool]) -> list[str]:
    """The longest lines are cut first, and then the last are left out. Commands stay whole, or all go."""
    if fits(lines):
        return lines
    kept = list(lines)

    def cut_to(length: int) -> list[str]:
        return [*(line if isinstance(line, Command) else cut(line, length) for line in kept), remark]

    while not fits(cut_to(_SHORTEST_LINE)):
        prose = [place for place, line in enumerate(kept) if not isinstance(line, Command)]
        if len(prose) <= 1:
            return [line for line in lines if not isinstance(line, Command)]
        del kept[prose[-1]]
    longer = range(_SHORTEST_LINE + 1, max(map(len, kept)) + 1)
    return cut_to(_SHORTEST_LINE + bisect.bisect(longer, False, key=lambda length: not fits(cut_to(length))))
