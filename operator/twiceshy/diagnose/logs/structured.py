"""Lines of JSON and logfmt, judged by their fields."""

import re

from twiceshy.diagnose.logs.fields import fields_of
from twiceshy.diagnose.logs.levels import Entry, Level, answer, level_named
from twiceshy.diagnose.logs.traces import gist_of_a_trace

# Fields are known by their names, without punctuation and in lower case.
_LEVEL = re.compile(r"(log)?(level(name)?|lvl)|severity(text)?|l")
_SEVERITY_NUMBER = re.compile(r"severity(number)?")
_MESSAGE = re.compile(r"(short|rendered)?(msg|message)(message)?|m")
_OTHER_MESSAGE = re.compile(r"messagetemplate|event|body|text(payload)?|log|mt")
_ERROR = re.compile(r"errs?|errors?|exceptions?|exc(info)?|throwable|thrown|cause|reason|x")
_TRACE = re.compile(r"(err|error|exception)?(stack(trace)?|traceback)")
_ERROR_PART = re.compile(r"(err|error|exc|exception)(type|class|name|kind|code|message|msg|value)")
_OF_AN_ERROR = re.compile(
    r"(exc)?(type|value)|class(name)?|name|kind|code|errno|message|msg|detail|description|inner\w*|previous"
)
_STATUS = re.compile(r"(http|request|res|response|upstream|downstream|grpc|rpcgrpc)*(status(code)?|code|errno)")
_SUCCESS = re.compile(r"[123]\d\d|ok|success\w*", re.IGNORECASE)
_CALLED = re.compile(
    r"(upstream|peer|target|dependency|backend|serveraddress|netpeername|endpoint|addr(ess)?|ur[il]|host(?!name))(host|service|name|full)?"
)
_MAYBE_OWN = re.compile(r"host(name)?|target")
# These fields describe a request that this service answered.
_REQUEST = re.compile(r"(http|req|request)*(method|path|route|useragent|remoteaddr)|res(statuscode|ponsetime)|request")
_FLAGS = re.compile(r"responseflags")
# Caddy raises the level of its access log with the status.
_ACCESS_MESSAGES = ("", "handled request")
_EMPTY = ("", "null", "nil", "<nil>", "none", "true", "false", "0", "[]", "{}", "-")
# OpenTelemetry numbers its levels up to 24.
_BY_SEVERITY: dict[str, Level] = {
    str(number): "Error" if number >= 17 else "Warning" if number >= 13 else "Routine" for number in range(1, 25)
}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def _tells_of_an_error(name: str) -> bool:
    """An error object may also hold the request that failed, with its credentials."""
    if _TRACE.fullmatch(_plain(name)) or _ERROR_PART.fullmatch(_plain(name)):
        return True
    first, *inner = map(_plain, name.split("."))
    return bool(_ERROR.fullmatch(first)) and all(_ERROR.fullmatch(it) or _OF_AN_ERROR.fullmatch(it) for it in inner)


def read(line: str) -> Entry | None:
    """None if it is no structured line."""
    if not (found := fields_of(line)):
        return None
    fields = [(_plain(name), name, text) for name, text in found if text.lower() not in _EMPTY]

    def values(pattern: re.Pattern[str]) -> list[str]:
        return [text for plain, _, text in fields if pattern.fullmatch(plain)]

    levels = [*map(level_named, values(_LEVEL)), *map(_BY_SEVERITY.get, values(_SEVERITY_NUMBER))]
    level = next(filter(None, levels), None)
    # Serilog's compact format leaves the level out when it is Information.
    if not level and any(name in ("@m", "@mt") for _, name, _ in fields):
        level = "Routine"
    errors = [
        gist_of_a_trace(text)
        for plain, name, text in fields
        if _tells_of_an_error(name) and (plain != "reason" or level not in (None, "Routine"))
    ]
    message = next(iter(values(_MESSAGE) or values(_OTHER_MESSAGE)), "")
    if message.startswith("{") and (inner := read(message)):
        if inner.level not in (None, "Routine") or level in (None, "Routine"):
            return inner
        message = inner.text
    message = gist_of_a_trace(message)
    statuses = [each for each in values(_STATUS) if not _SUCCESS.fullmatch(each)]
    if not errors:
        is_access = values(_REQUEST) and (level in (None, "Routine") or message in _ACCESS_MESSAGES)
        if (is_access or not (level or message)) and (codes := list(filter(str.isdecimal, values(_STATUS)))):
            return answer(codes[0], next(iter(values(_FLAGS)), ""))
        if level in (None, "Routine"):
            return Entry(level, message)
    # A bare `host` is mostly the machine that logs, Rust's `target` is a module, and a bare path is of the request.
    called = [text for text in values(_CALLED) if text[0] != "/"]
    called = [each for each in called if each not in values(_MAYBE_OWN) or re.search(r":\d+$|\.|://", each)]
    # With a request and nobody called, it is the status of this service's own answer.
    statuses = statuses if called or not values(_REQUEST) else []
    parts = [message, *errors, *(f"status {each}" for each in statuses[:1]), *(f"host={each}" for each in called[:1])]
    said = [each for place, each in enumerate(parts) if each and not any(each in other for other in parts[:place])]
    weight: Level = "Warning" if level in ("Warning", "Routine") else "Error"
    return Entry(weight, f"{weight.upper()} {': '.join(said)}")
