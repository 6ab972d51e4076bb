"""Reduce an error to a pattern: without what varies from line to line, and with what tells faults apart."""

import re
from collections.abc import Mapping

from twiceshy.masking import mask_known

WORKLOAD = "<workload>"
_LONGEST_READ = 4000
_LONGEST = 250
_HEAD = 70
# Above this, ports are handed out at random.
_FIRST_EPHEMERAL_PORT = 32768
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DROPPED = re.compile(
    rf"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:{_MONTH} +\d\d?\b|\d\d?[ /-]{_MONTH}\b)|\b(?:[AP]M|UTC|GMT)\b|"
    r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d| UTC)?|\b\d\d:\d\d:\d\d([.,]\d+)?"
    r"|\b(?i:(trace|span|request|req|correlation)[-_ .]?id)\W{1,3}[\w*-]+\W?"
)
_IP = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"
CODE = (
    r"(?i:\b(?:status(?:[ _]?code)?|code|http(?:/[\d.]+)?(?: error)?|errno|sqlstate|returned|answered|got"
    r"|responded(?: with)?)"
    r"[ :=\[\"']{1,3})(?:\d{1,5}|\d\d[A-Z\d]{3})\b(?![.,]\d| ?m?s\b| bytes| rows)"
    r"|\b[45]\d\d(?=:? (?:Bad|Unauth|Forb|Not |Too |Internal|Service|Gateway|Request|Conflict|Client|Server))"
    r"|\(\d{1,3}(?=: [A-Z])|\b(?:ORA|SQL|E)-?\d{4,5}\b|\b(?i:error) \d{3,4}\b"
)
SOURCE_FILE = r"\.(?:go|java|py|rb|[cm]?js|ts|cs|php|rs|cc?|cpp|kt|scala|lua|exs?|conf|ya?ml|json)$"
_VARIABLE = re.compile(
    rf"(?P<kept>{CODE}|\b(?:x509|utf-?8|sha256|base64)\b)"
    r"|(?P<email>\b[\w.+-]{1,64}@[\w-]+\.[\w.-]+)"
    rf"|(?P<ip>{_IP})(?::(?P<ip_port>\d+))?"
    r"|(?P<host>(?<![\w.-])[a-z][a-z\d.-]{0,200}|<workload>):(?P<port>\d{2,5})\b"
    r"|(?P<id>\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b|\b0x[\da-fA-F]+|\b\d{12,}\b"
    r"|\b(?=[\da-f]*\d)(?=[\da-f]*[a-f])[\da-f]{7,}\b|(?<![^\W_])(?=[^\W_]{5})(?:[^\W\d_]*\d+[^\W\d_]+\d)[^\W_]*)"
    r"|(?P<name>\b[a-z]+\d(?!\d)\b)"
    r"|\d+(?:[.,]\d+)*"
)
_TELLING = re.compile(r"caused by |nested exception is |\b[\w.$]*[a-z](?:Exception|Error)\b|\berr(?:or)?[=:]")
_PACKAGE = re.compile(r"\b(?:[a-z][a-z\d_]*\.){2,}(?=[A-Z])")


class Reducer:
    def __init__(self, workload: str, secrets: list[str], names_by_ip: Mapping[str, str]) -> None:
        self._secrets, self._names = secrets, names_by_ip
        # The same fault on another workload should give the same pattern.
        self._own = re.compile(rf"(?<![\w-]){re.escape(workload)}(-[a-z0-9]+-[a-z0-9]{{5}}(?![\w-]))?(?!\w)")
        self._known: dict[str, str] = {}

    def pattern(self, text: str) -> str:
        text = _DROPPED.sub("", text if len(text) <= _LONGEST_READ else text[:_LONGEST_READ])
        if text not in self._known:
            named = re.sub(_IP, lambda ip: self._names.get(ip[0], ip[0]), mask_known(text, self._secrets))
            self._known[text] = _shortened(" ".join(_VARIABLE.sub(_stand_in, self._own.sub(WORKLOAD, named)).split()))
        return self._known[text]


def _stand_in(found: re.Match[str]) -> str:
    def port(number: str | None) -> str:
        return "" if not number else f":{number}" if int(number) < _FIRST_EPHEMERAL_PORT else ":<n>"

    if found["host"]:
        is_a_line = re.search(SOURCE_FILE, found["host"])
        return (
            f"{found['host']}:<n>" if is_a_line else re.sub(r"(?<=-)\d+\b", "<n>", found["host"]) + port(found["port"])
        )
    if found["ip"]:
        return f"<ip>{port(found['ip_port'])}"
    return found[0] if found.lastgroup in ("kept", "name") else f"<{found.lastgroup or 'n'}>"


def _shortened(text: str) -> str:
    """The error mostly comes last, after whatever the logger and the caller had to say."""
    if len(text) <= _LONGEST or len(text := _PACKAGE.sub("", text)) <= _LONGEST:
        return text
    room = _LONGEST - _HEAD - 3
    starts = [each.start() for each in _TELLING.finditer(text, _HEAD)]
    start = next((each for each in starts if len(text) - each <= room), starts[-1] if starts else len(text) - room)
    return f"{text[:_HEAD].rpartition(' ')[0] or text[:_HEAD]} … {text[start:][:room]}"
