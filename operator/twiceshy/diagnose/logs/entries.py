"""Split a container's log into entries, and keep those that tell of trouble."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from twiceshy.diagnose.logs import structured, traces
from twiceshy.diagnose.logs.fields import unwrapped
from twiceshy.diagnose.logs.levels import Entry, Level, answer, level_named

# As the kubelet puts it before each line.
_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d)) ?")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_KLOG = re.compile(r"([IWEF])\d{4} [\d:.]+ +\d+ \S+\] ")
_KLOG_LEVELS: dict[str, Level] = {"I": "Routine", "W": "Warning", "E": "Error", "F": "Error"}
# The common and combined formats, Envoy's with its flags, Gin's and Rails'.
_ACCESS = re.compile(
    r'"[A-Z]{3,7} [^"]* HTTP/[\d.]+" (\d{3})\b(?: ([A-Z]{2,4}(?:,[A-Z]{2,4})*) )?'
    r"|^\[GIN\] [^|]*\| (\d{3}) \||\bCompleted (\d{3}) "
)
# A level is shouted, bracketed, or first on the line.
_LEVEL = re.compile(
    r"\b([A-Z]{3,9})\b|\[(?:\w+:)?([a-z]{4,9})\]|^([A-Za-z]{4,9}):|\blevel\W{1,4}(\w+)|\t([a-z]{4,6})\t"
)
_LEVEL_WITHIN = 120
_TROUBLE = re.compile(
    r"error|exception|\b(err|fatal|panic|crit(ical)?|severe|warn(ing)?|fail(s|ed|ure|ing)?|refused|denied|timed? ?out"
    r"|cannot|can't|could not|couldn't|unable|exhausted|too many|out of memory|no space|deadlock|stuck|stalled"
    r"|expired)\b",
    re.IGNORECASE,
)
_NO_TROUBLE = re.compile(
    r"\b(no|0|without) (errors?|failures?|failed)\b|\b(err|errors?|failed|failures?)\W{1,3}(0|nil|null|none|false)\b",
    re.IGNORECASE,
)
# What nginx adds of the request. It names the caller and this service, and no cause.
_NGINX_CONTEXT = re.compile(r', (?:client|server): [^,]*|, (?:request|host|referrer): "[^"]*"')


class Trouble(NamedTuple):
    at: datetime | None
    level: Level
    text: str


def stamped(line: str) -> tuple[datetime | None, str]:
    found = _STAMP.match(line)
    try:
        return (datetime.fromisoformat(found[1]), line[found.end() :]) if found else (None, line)
    except ValueError:
        return None, line


def troubles(log: str) -> Iterator[Trouble]:
    for at, lines in _grouped(log):
        # A plain line may quote some JSON.
        lead, brace, _ = lines[0].partition("{")
        is_plain = brace and "=" not in lead and _stated_level(lead) in ("Error", "Warning")
        entry = (None if is_plain else structured.read(lines[0])) or _plain(lines)
        if (level := entry.level or _by_its_words(entry.text)) != "Routine":
            yield Trouble(at, level, entry.text)


def _lines(log: str) -> Iterator[tuple[datetime | None, str]]:
    for raw in log.split("\n"):
        at, line = stamped(raw.rstrip())
        yield from ((at, _COLOUR.sub("", each)) for each in unwrapped(line))


def _grouped(log: str) -> Iterator[tuple[datetime | None, list[str]]]:
    began, lines = None, list[str]()
    for at, line in _lines(log):
        if lines and not _has_its_own_level(line) and traces.continues(line, lines):
            lines.append(line)
            continue
        if lines:
            yield began, lines
        # The tail of a log may begin in the middle of a trace.
        began, lines = at, [line] if line.strip() and not re.match(r"\s+at ", line) else []
    if lines:
        yield began, lines


def _has_its_own_level(line: str) -> bool:
    """Some loggers pad the level, so that a line begins as a frame does."""
    return bool(level_named(line[:12].strip().split(" ")[0].rstrip(":")) and line[:12].strip()[:3].isupper())


def _stated_level(line: str) -> Level | None:
    words = (word for each in _LEVEL.finditer(line[:_LEVEL_WITHIN]) for word in each.groups() if word)
    return next(filter(None, map(level_named, words)), None)


def _plain(lines: list[str]) -> Entry:
    head = lines[0]
    if found := _KLOG.match(head):
        level = _KLOG_LEVELS[found[1]]
        return Entry(level, f"{level.upper()} {traces.gist([head[found.end() :], *lines[1:]])}")
    stated = _stated_level(head)
    # An error may quote the request that it made.
    if stated in (None, "Routine") and (found := _ACCESS.search(head[:1000])):
        return answer(found[1] or found[3] or found[4], found[2] or "")
    is_trace = head.startswith(traces.PYTHON) or (not stated and any(re.match(r"\s+at ", each) for each in lines))
    return Entry("Error" if is_trace else stated, _NGINX_CONTEXT.sub("", traces.gist(lines)))


def _by_its_words(text: str) -> Level:
    return "Error" if _TROUBLE.search(_NO_TROUBLE.sub("", text[:2000])) else "Routine"
