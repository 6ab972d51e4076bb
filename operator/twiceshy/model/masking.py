"""Hide what looks like a secret. Masking text twice gives the same as masking it once."""

import re
from collections.abc import Iterable

MASK = "***"

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|secret|credentials?|(?<![a-z])(?:pass|pwd|pw|dsn|auth(?!: ))|token|authorization|cookie"
    r"|(?:api|access|private|signing|encryption|license|secret|master|account|app)\\?[-_. ]?key)"
)
# `DB_PASSWORD` and `secretKeyBase` hold secrets. `TOKEN_TTL` and `AUTH_ENABLED` are settings about them.
_SECRET_NAME = rf"{_SECRET_WORD}(?:s|[-_.]?(?:key|base|value|hash|id|string|data|b64|base64|old|new|prod|\d++)){{0,6}}"
_QUOTED = r"""\\"(?:(?!\\").)*\\"|"(?:[^"\\]|\\.)*"|'[^']*'"""
_VALUE = rf"""(?:{re.escape(MASK)}(?=[,}}\]])|{_QUOTED}|(?:(?:bearer|basic)\s+)?[^\s]+)"""

# As a container's env is written: the name on one line, and the value on the next.
_NAME_THEN_VALUE = rf"""({_SECRET_NAME}["']?[,;]?\s{{0,80}}["']?value["']?: *){_VALUE}"""
_EMPHASISED = re.compile(rf"(\*\*|__|`)([\w .\\-]{{0,40}}?{_SECRET_NAME})(?::\1|\1 ?:|\1 ?=)(?= *[^\s])", re.IGNORECASE)
_TABLE_CELL = re.compile(
    rf"({_SECRET_NAME}[*`]{{0,2}} {{0,80}}\| {{0,80}})(?=[^\s|]*[^\sa-z|])[^\s|]+(?= *\|)", re.IGNORECASE
)

_KEEP_THE_LEAD = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s:/@]{0,256}:)\S{1,256}(?=@)",
        rf"""({_SECRET_NAME}\\?["']?\s*(?:=>|[=:])\s*){_VALUE}""",
        _NAME_THEN_VALUE,
        rf"(--[\w-]{{0,40}}{_SECRET_NAME}\s+)(?!-){_VALUE}",
        rf"(\bpass(?:word|wd|phrase)\s+(?:is\s+|was\s+)?)(?:{_QUOTED}|(?=\S*[\d!@#$%^&])\S{{4,}})",
        r"(\bbearer\s+)[\w.~+/=-]{8,}",
        r"(hooks\.slack\.com/services/)\S+",
    )
]
# Each lead above holds one of these. Most text holds none, and is spared the slow patterns.
_ANY_LEAD = re.compile("://|pass|pw|secret|cred|dsn|auth|token|cook|key|bearer|slack")
_WHOLE = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|AIza)(?=[\w-]*[A-Z\d])[\w-]{16,}"
    # A long run of mixed letters and digits. Hex digests and object names have only one case.
    r"|(?<![\w+])(?=[\w+]*[a-z])(?=[\w+]*[A-Z])(?=(?:[A-Za-z_+]*\d){3})[\w+]{32,}={0,2}"
)


def mask(text: str) -> str:
    text = _WHOLE.sub(MASK, text)
    for pattern in _KEEP_THE_LEAD if _ANY_LEAD.search(text.casefold()) else ():
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def looks_secret(name: str, value: str | None) -> bool:
    """Whether a setting must be neither shown nor patched."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    if re.search(rf"{_SECRET_NAME}$|(?:password|passwd)[-_.]", words, re.IGNORECASE):
        return (value or "").strip("\"'").lower() not in ("true", "false", "on", "off")
    return value is not None and mask(value) != value


def shown(name: str, value: str) -> str:
    return MASK if looks_secret(name, value) else value


def secrets_in(settings: Iterable[tuple[str, str]]) -> list[str]:
    """The secret values among these settings, longest first, to be masked even where no name marks them."""
    found: set[str] = set()
    for name, value in settings:
        if looks_secret(name, ""):
            found.add(value.strip())
        for pattern in _KEEP_THE_LEAD:
            found.update(match[0][len(match[1]) :].strip("\"',") for match in pattern.finditer(value))
    return sorted((value for value in found if len(value) >= 5), key=len, reverse=True)


def mask_known(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return mask(text)


def mask_lines(text: str) -> str:
    """For prose, where what follows `Secrets:` on the next line is not a value."""
    text = re.sub(_NAME_THEN_VALUE, rf"\1{MASK}", _WHOLE.sub(MASK, text), flags=re.IGNORECASE)
    text = _TABLE_CELL.sub(rf"\1{MASK}", _EMPHASISED.sub(r"\2:", text))
    return "\n".join(map(mask, text.split("\n")))
