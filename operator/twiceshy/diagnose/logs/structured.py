"""Lines of JSON and logfmt, read by their fields."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from twiceshy.diagnose.logs.levels import Entry, Level, answer, level_named
from twiceshy.diagnose.logs.traces import gist_of_a_trace

_PAIR = re.compile(r"""(?<!\S)([\w.@-]{1,64})=("(?:[^"\\]|\\.)*"|[^\s"]*)""")
_MAX_FIELDS = 200
# By what a field's name ends in, without its punctuation and in lower case.
_LEVEL = re.compile(r"(log)?(level(name)?|lvl)|severity(text)?|l")
_MESSAGE = re.compile(r"(short|rendered)?(msg|message)(template)?|event|body|text|log|mt?")
_ERROR = re.compile(r"errs?|errors?|exceptions?|exc(info)?|stack(trace)?|throwable|traceback|cause|reason|x")
_ERROR_PART = re.compile(r"(err|error|exception)(type|class|name|kind|code|message|msg|stack(trace)?)")
_OF_AN_ERROR = re.compile(r"type|class(name)?|name|kind|code|errno|message|msg|detail|description|inner\w*")
_STATUS = re.compile(r"(http|res|response|upstream|downstream|grpc|rpcgrpc)*(status(code)?|code|errno)")
_CALLED = re.compile(
    r"(upstream|peer|target|dependency|backend|serveraddress|netpeername|endpoint|addr(ess)?|ur[il]|host(?!name))(host|service|name|full)?"
)
_OWN_HOST = re.compile(r"host(name)?")
# Of a request that this service answered.
_REQUEST = re.compile(r"(http|req|request)*(method|path|route|useragent|remoteaddr)|res(statuscode|ponsetime)")
_EMPTY = ("", "null", "nil", "<nil>", "none", "false", "0", "[]", "{}", "-")


def _flat(node: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _flat(child, f"{path}.{key}" if path else key)
    elif isinstance(node, list):
        for child in node[:3]:
            yield from _flat(child, path)
    elif node is not None:
        yield path, str(node)


def _fields(line: str) -> list[tuple[str, str]]:
    if (start := line.find('{"', 0, 40)) >= 0 or (start := line.find('{ "', 0, 40)) >= 0:
        try:
            # A long line has lost its end.
            return list(_flat(from_json(line[start:], allow_partial="trailing-strings"), ""))[:_MAX_FIELDS]
        except ValueError:
            return []
    pairs = list(_PAIR.finditer(line))
    is_logfmt = pairs[1:] and pairs[0].start() == 0 and sum(len(each[0]) + 1 for each in pairs) > 0.9 * len(line)
    return (
        [(each[1], each[2].strip('"').replace('\\"', '"').replace("\\n", "\n")) for each in pairs] if is_logfmt else []
    )


def _tells_of_an_error(name: str) -> bool:
    """An error object may also hold the request that failed, with its credentials."""
    first, *inner = (re.sub(r"[^a-z]", "", each) for each in name.lower().split("."))
    return bool(_ERROR.fullmatch(first)) and all(_ERROR.fullmatch(it) or _OF_AN_ERROR.fullmatch(it) for it in inner)


def read(line: str) -> Entry | None:
    """None if it is no structured line."""
    if not (found := _fields(line)):
        return None
    fields = [(re.sub(r"[^a-z]", "", name.lower()), name, text) for name, text in found if text.lower() not in _EMPTY]

    def values(pattern: re.Pattern[str]) -> list[str]:
        return [text for plain, _, text in fields if pattern.fullmatch(plain)]

    level = next(filter(None, map(level_named, values(_LEVEL))), None)
    errors = [
        gist_of_a_trace(text)
        for plain, name, text in fields
        if _tells_of_an_error(name) or _ERROR_PART.fullmatch(plain)
        if plain != "reason" or level != "Routine"
    ]
    statuses = [each for each in values(_STATUS) if not re.fullmatch(r"[123]\d\d|ok|success\w*", each, re.IGNORECASE)]
    message = gist_of_a_trace(next(iter(values(_MESSAGE)), ""))
    if level in (None, "Routine") and not errors:
        if statuses and statuses[0].isdecimal() and (values(_REQUEST) or not level):
            flags = (text for plain, _, text in fields if plain == "responseflags")
            return answer(statuses[0], next(flags, ""))
        return Entry("Routine" if level else None, message or line)
    # A bare `host` is mostly the machine that logs, and a bare path is of the request that it answered.
    called = [text for plain, _, text in fields if _CALLED.fullmatch(plain) and text[0] != "/"]
    called = [each for each in called if each not in values(_OWN_HOST) or re.search(r":\d+$|\.", each)]
    # With a request and nobody called, it is the status of this service's own answer.
    statuses = statuses if called or not values(_REQUEST) else []
    parts = [message, *errors, *(f"status {each}" for each in statuses[:1]), *(f"host={each}" for each in called[:1])]
    said = [each for place, each in enumerate(parts) if each and not any(each in other for other in parts[:place])]
    weight: Level = "Warning" if level in ("Warning", "Routine") else "Error"
    return Entry(weight, f"{weight.upper()} {': '.join(said)}")
