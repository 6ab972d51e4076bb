"""Secrets in URLs, and in connection strings that have no scheme."""

import re
from collections.abc import Iterator

from twiceshy.masking.values import NOTHING, Span, is_opaque, is_placeholder

_SLASHES = r":\\?/\\?/"
# People leave `@` and `/` in a password unescaped, so it runs to the last `@` before a query or another URL.
_PASSWORD_IN_URL = re.compile(
    rf"""{_SLASHES}[^\s:/"]{{0,256}}+:(?!\d{{1,5}}[/?,])((?:(?!{_SLASHES}|\?\w{{1,40}}=)[^\s"])+)@"""
    r"|%3a%2f%2f[\w.-]{0,64}+%3a((?:(?!%3a%2f)[\w.%-]){1,256})%40"
)
_USER_IN_URL = re.compile(rf"{_SLASHES}([\w.~%+=-]{{1,256}}+)(?::[\w*-]{{0,64}}+)?@")
_TOKEN_IS_THE_USER = ("nats", "redis", "rediss")
_WEBHOOK = re.compile(
    r"/(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/(?:v\d{1,2}/)?webhooks"
    r"|[\w.-]{1,80}\.office(?:365)?\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch|hc-ping\.com|nosnch\.in"
    r"|events\.(?:eu\.)?pagerduty\.com/(?:integration|x-ere))/([\w/@%-]++)"
    r"|/(?:web)?hooks?/([\w/-]++)"
)

_URL = re.compile(_SLASHES)
_WORD_WITH_AT = re.compile(r"""(?<![^\s"'`])[^\s"'`@]++@[^\s"'`]*+""")
_USER = re.compile(r"(?<![\w./@$%-])(?:jdbc:oracle:\w{1,8}:|(?!jdbc:))(\d{0,20}+[A-Za-z_][\w.$#@-]{0,63}+)([:/])")
_DIALLED = re.compile(r"\w{0,20}\(|/|[\w.-]{1,253}+(?::\d|/|\?)")
_HOST = re.compile(r"[A-Za-z][\w.-]{0,253}|\d{1,3}(?:\.\d{1,3}){3}|//|\(|/\w|\[")
# An image's digest, a module's version, a branch, a commit or a Java object, and a Kerberos realm.
_NO_HOST = re.compile(
    r"sha\d{3}:|v\d++\.\d|(?:v\d++|main|master|latest|next|stable|HEAD|[\da-f]{6,40}+|[A-Z]++\.[A-Z.]++)(?![\w(-]|\.\w|:\d)"
)
_BEFORE_AN_EMAIL = re.compile(r"mailto|.*e?mail|users?|group|serviceaccount|from|to|b?cc|by|owner|contact|sip|author")
# As an API server names a user who logs in through OIDC.
_OIDC_USER = re.compile(
    r"(?:oidc|okta|sso)(?:-[a-z]{1,20})?:[a-z.+_-]{1,64}\d{0,2}@(?:[a-z0-9-]{1,63}\.){1,4}"
    r"(?!svc|local|internal)[a-z]{2,12}[.,:;)]?"
)
_QUOTED_FOR_ORACLE = re.compile(r"""\w/\\?"([^"\s]{1,128}?)\\?"@""")


def find(text: str, lower: str) -> Iterator[Span]:
    if "://" in text or ":\\/" in text or "%3a%2f" in lower:
        yield from (NOTHING if is_placeholder(text, span[0]) else span for span in _in_urls(text, lower))
    if "@" in text:
        yield from (NOTHING if is_placeholder(text, span[0]) else span for span in _with_no_scheme(text))


def _in_urls(text: str, lower: str) -> Iterator[Span]:
    for found in _PASSWORD_IN_URL.finditer(lower):
        yield found.span(found.lastindex or 0)
    for found in _USER_IN_URL.finditer(text):
        is_alone = text[found.end(1)] == "@" and lower.endswith(_TOKEN_IS_THE_USER, 0, found.start())
        if is_alone or (len(found[1]) >= 16 and is_opaque(found[1])):
            yield found.span(1)
    for found in _WEBHOOK.finditer(lower):
        if found[1] or is_opaque(text[slice(*found.span(2))]):
            yield found.span(found.lastindex or 0)


def _with_no_scheme(text: str) -> Iterator[Span]:
    """Go's `user:password@tcp(host)/db`, and Oracle's `user/password@host`."""
    for word in _WORD_WITH_AT.finditer(text):
        yield NOTHING
        at = text.rindex("@", *word.span())
        user = _USER.search(text, max(word.start(), at - 2048), at)
        if not user or user.end() == at or _URL.search(text, word.start(), at):
            continue
        host = text[at + 1 : min(word.end(), at + 300)]
        if not _HOST.match(host) or _NO_HOST.match(host):
            continue
        is_email = "." in host and not _DIALLED.match(host) and _BEFORE_AN_EMAIL.fullmatch(user[1].lower())
        is_path = user[2] == "/" and ("." in user[1] or "/" in text[user.end() : at])
        if not (is_email or is_path or _OIDC_USER.fullmatch(text, user.start(), word.end())):
            yield user.end(), at
    if '"@' in text:
        yield from (found.span(1) for found in _QUOTED_FOR_ORACLE.finditer(text))
