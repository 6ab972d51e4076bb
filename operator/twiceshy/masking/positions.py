"""Secrets that only their place in a server's directive marks. Servers also quote such lines in their logs."""

import re
from collections.abc import Iterator

from twiceshy.masking.names import Risk, risk_of, words_of
from twiceshy.masking.values import NOTHING, Span, is_common_word, is_placeholder, is_secret_at

_GAP = r"(?:[ \t\xa0]|\\\r?\n){1,80}+"
_WORD = r"\S{1,200}+"
_SECRET = r"""(?:"(?P<double>(?:[^"\\\r\n]|\\.){1,400}+)"|'(?P<single>[^'\r\n]{1,400}+)'|(?P<bare>[^\s"']\S{0,400}+))"""
# The same, where a bracket or a comma ends a value without quotes.
_IN_CODE = _SECRET.replace(r"""[^\s"']\S{0,400}+""", r"""\w{1,400}+(?=\s{0,8}+[;)}])""")
_LINE_START = r"(?<![^\r\n])[ \t\ufeff#;]{0,80}+"
_LINE_END = r"(?=[ \t;]{0,80}+(?:[\r\n]|\Z))"
_NAME = r"(?P<name>[\w.-]{1,100}+)"
_CIPHER = rf"(?:md5|sha[\d-]{{0,4}}+){_GAP}"


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ~ ", _GAP))


# Each is tried only on text that holds its word. One with a `name` counts only if that is a secret's.
_RULES = [
    ("sentinel", _rule(rf"sentinel ~ (?:set ~ {_WORD} ~ auth-pass|auth-pass ~ {_WORD}|sentinel-pass) ~ {_SECRET}")),
    ("insecure-password", _rule(rf"insecure-password ~ {_SECRET}")),
    ("stats", _rule(rf"stats ~ auth ~ [^\s:]{{1,200}}+:{_SECRET}")),
    ("community", _rule(rf"(?:\b(?:r[ow]community6?|trapcommunity)|authcommunity ~ {_WORD}) ~ {_SECRET}")),
    ("snmp-server", _rule(rf"snmp-server ~ community ~ {_SECRET}")),
    ("com2sec", _rule(rf"com2sec6? ~ (?:-cn ~ {_WORD} ~ )?{_WORD} ~ {_WORD} ~ {_SECRET}")),
    ("sink", _rule(rf"\b(?:trap2?|inform)sink ~ {_WORD} ~ {_SECRET}")),
    ("createuser", _rule(rf"createuser ~ (?:-e ~ {_WORD} ~ )?{_WORD} ~ {_CIPHER}{_SECRET}")),
    ("createuser", _rule(rf"createuser[^\r\n]{{1,600}}? ~ (?:des|aes[\d-]{{0,4}}+) ~ {_SECRET}")),
    ("::", _rule(rf"{_LINE_START}{_NAME}:: ~ {_SECRET}{_LINE_END}")),  # LDIF
    ("define", _rule(rf"""define ?\(\s{{0,80}}+["']{_NAME}["']\s{{0,80}}+,\s{{0,80}}+{_IN_CODE}""")),  # PHP
    ("{", _rule(rf"\{{\s{{0,80}}+{_NAME}\s{{0,8}}+,\s{{0,80}}+(?:<<)?{_IN_CODE}")),  # Erlang
    ("loginmodule", _rule(rf"\buser_[\w.@-]{{1,100}}+ ?= ?{_IN_CODE}")),  # JAAS
    ('"', _rule(rf'{_LINE_START}"[^"\s]{{1,200}}+" ~ "(?P<double>(?:[^"\r\n]|""){{1,400}}+)"(?![^\r\n]*?[^\s"])')),
    (
        ":",
        _rule(
            rf"{_LINE_START}[\w.*/-]{{1,253}}+:(?:\d{{4,5}}|\*)(?::(?:\*|[a-z_][\w.@-]{{0,63}}+)){{2}}:"
            rf"(?P<bare>\S{{1,400}}+){_LINE_END}"
        ),
    ),  # .pgpass
]
# A line that is only a name of several words and a value, as Fluent Bit, Mosquitto and Apache have them.
_DIRECTIVE = _rule(rf"{_LINE_START}{_NAME} ~ {_SECRET}{_LINE_END}")
_ACL = _rule(rf"\b(?:set)?user ~ {_WORD}((?= ~ (?:on|off|reset|[>#~&])\b)[^\r\n]{{1,1000}}+|[ \t]>[^\r\n]{{1,1000}}+)")
_ACL_PASSWORD = re.compile(r"""(?<=\s)(?:">(?P<double>[^"]++)"|>(?P<bare>\S{3,}+)|#(?P<single>[\da-f]{64}))""")

_FILE_OF_LOGINS = re.compile(
    r"(?:^|[._-])(?:htpasswd|htdigest|passwd|pwfile|pgpass|netrc|userlist|(?:chap|pap|ipsec)[.-]secrets"
    r"|(?:password|auth)[_-]?file)(?:\.\w{1,10})?$|^shadow$"
    r"|(?:^|[._-])(?:users|passwords|logins|accounts|realm|credentials|creds|auth)\.(?:txt|list|csv|db|dat|digest)$"
    r"|(?:^|[._-])(?:users|passwords|logins|realm)\.properties$"
)
_FILE_OF_ONE_SECRET = re.compile(r"erlang[._-]cookie$|^(?:mongo\w{0,2}[.-])?keyfile$")
_TWO_WORDS = re.compile(r"\S(?::(?!//)|=|\s++)\S")
_LOGIN = re.compile(r"""^[ \t\ufeff]*+[\w.@"-]++(?:[ \t]*+[:=][ \t]*+|[ \t]++)"?([^\s:,"]++)"?(?:,.*)?\s*?$""", re.M)


def find(text: str, lower: str) -> Iterator[Span]:
    for word, rule in _RULES:
        if word in lower:
            yield from (_secret(text, found) for found in rule.finditer(lower))
    if "user" in lower and (">" in text or "#" in text):
        for line in _ACL.finditer(lower):
            yield NOTHING
            yield from (_secret(text, found) for found in _ACL_PASSWORD.finditer(lower, *line.span(1)))
    if "\n" in text or "\r" in text:
        for found in _DIRECTIVE.finditer(lower):
            if words_of(text[slice(*found.span("name"))])[1:] and (span := _secret(text, found)) != NOTHING:
                yield span


def _secret(text: str, found: re.Match[str]) -> Span:
    start, end = found.span(found.lastgroup or 0)
    # A server that complains of a line puts it in quotes.
    value = text[start:end].rstrip("';") if found.lastgroup == "bare" else text[start:end]
    if "name" in found.re.groupindex:
        risk = risk_of(text[slice(*found.span("name"))])
        if risk < Risk.CERTAIN or not is_secret_at(risk, value):
            return NOTHING
    return NOTHING if is_placeholder(text, start) or is_common_word(value) else (start, start + len(value))


def holds_logins(name: str, text: str) -> bool:
    """Whether it is a file of users and their passwords, and not a setting that gives the path of one."""
    name = name[-100:].lower()
    if _FILE_OF_ONE_SECRET.search(name):
        return bool(text.strip()) and not text.startswith(("/", "./", "~/"))
    return bool(_FILE_OF_LOGINS.search(name) and _TWO_WORDS.search(text))


def passwords_among_logins(text: str) -> Iterator[str]:
    return (found[1] for found in _LOGIN.finditer(text.replace("\r", "\n")))
