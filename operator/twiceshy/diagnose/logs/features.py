"""What is distinctive in a pattern: its exceptions, its codes, the hosts that it names, and its rarer words."""

import functools
import re
from dataclasses import dataclass

from twiceshy.diagnose.logs.patterns import CODE, SOURCE_FILE
from twiceshy.diagnose.logs.words import words

_EXCEPTION = re.compile(r"\b[A-Z]\w*[a-z](?:Exception|Error)\b")
_NAME = r"(?:[a-z]|<workload>)(?:[a-z\d.-]|<n>|<workload>){0,200}"
_HOST = re.compile(
    rf"\w://(?:[^\s/@]{{0,200}}@)?({_NAME})|(?<![\w.<>-])({_NAME}):\d{{2,5}}\b"
    rf"|\b(?:host[=:] ?['\"]?|lookup (?!failed)|ENOTFOUND |EAI_AGAIN |UnknownHostException: )({_NAME})"
)
# Such as `pid:12`, and a workload's own address or its sidecar's.
_NO_HOST = re.compile(rf"(https?|localhost|<workload>|\w?id|line|code|status|errno|port|size|count)$|.*{SOURCE_FILE}")
_NAMED_CODE = re.compile(r"\bE(?!RR|OF\b|XCEPTION|MERG)[A-Z_]{4,14}\b|(?<=code = )[A-Z]\w+")
_PORT = re.compile(r"(?<=[a-z>\d]:)\d{2,5}\b|(?<=port[= ])\d{2,5}\b")
# Every failure is told in these.
_COMMON = words(
    """
    connect connection connecting refused reset closed timeout timed out request response call calling could cannot
    unable while when after dial tcp http https status code host port server service client upstream retry retrying
    attempt caused cause thread main exec java org com errno get post handle handler handling processing unexpected
    """
)
_COMMON_WORTH = 0.2
# The share of their words that any two lines of one program have in common.
_BOILERPLATE = 0.3


@dataclass(frozen=True)
class Marks:
    exceptions: frozenset[str]
    codes: frozenset[str]
    hosts: frozenset[str]
    ports: frozenset[str]
    words: frozenset[str]


@functools.lru_cache(8192)
def marks_of(pattern: str) -> Marks:
    hosts = (name.rstrip(".") for each in _HOST.findall(pattern) for name in each if name)
    return Marks(
        # The last is the first that was thrown.
        exceptions=frozenset(_EXCEPTION.findall(pattern)[-1:]),
        codes=frozenset(re.findall(r"\d\w*", each[0])[-1] for each in re.finditer(CODE, pattern))
        | {*_NAMED_CODE.findall(pattern)},
        hosts=frozenset(each for each in hosts if not _NO_HOST.match(each)),
        ports=frozenset(_PORT.findall(pattern)),
        words=words(pattern),
    )


def _worth(some: frozenset[str]) -> float:
    return len(some) - (1 - _COMMON_WORTH) * len(some & _COMMON)


def line_likeness(one: str, other: str) -> float:
    """From 0 to 1. Another exception, code, host or port makes it another line."""
    if one == other:
        return 1
    ours, theirs = marks_of(one), marks_of(other)
    if not (shared := ours.words & theirs.words):
        return 0
    pairs = (
        (ours.exceptions, theirs.exceptions),
        (ours.codes, theirs.codes),
        (ours.hosts, theirs.hosts),
        (ours.ports, theirs.ports),
    )
    if any(left and right and not left & right for left, right in pairs):
        return 0
    return max(0, (_worth(shared) / _worth(ours.words | theirs.words) - _BOILERPLATE) / (1 - _BOILERPLATE))
