"""Where a value ends, and whether it can be a secret at all."""

import re

from twiceshy.masking.names import Risk

MASK = "***"
Span = tuple[int, int]
NOTHING = (0, 0)

# Also as JSON within JSON, HTML and URLs write it.
QUOTE = r"""(?:\\{0,7}+["']|&quot;|&#34;|\\u0022|%22)"""
_OPENING = re.compile(rf"""(?:[bur]?(?=["'])|N(?='))?(\"\"\"|{QUOTE}|[`“‘])""")  # noqa: RUF001
_CLOSING = {"“": "”", "‘": "’"}  # noqa: RUF001
_IN_QUOTES = {quote: re.compile(rf"(?:[^{quote}\\\n]++|\\.|{quote}{quote}(?=\w))*+") for quote in "\"'"}
_LONGEST_IN_OTHER_QUOTES = 4096
# A password may hold any sign, so a sign ends it only where the next field or the enclosing text plainly begins.
_BARE = re.compile(
    r"""(?:[^\s;&,"'`<\\]++|[;&,](?![\w.-]{1,40}+(?: \w{1,20}+)?[=:]|["'&])|["'`](?=\w)|<(?!/|br)"""
    r"""|\\(?![\\"']|[nr](?:[\s\\"]|[\w.-]{1,40}+[=:]))|\\\\(?![\\"]))*+"""
)
_ENDS = r"""(?=[.:!?]?(?:[\s"'`,;&)\]}<\\|@…]|$))"""

_VARIABLE = (
    r"\$(?:[A-Z_][A-Z0-9_]{0,80}+|[a-z][A-Za-z_]{0,40}+|\d|env:\w{1,80}+)"
    r"|\$\{(?:[\w.-]{1,80}+(?::-?|:\?[^{}\n]{0,80}+)?|(?:env|file|vault|sm|ssm):[^{}\n]{1,200}+)\}"
)
_STAND_IN = (
    r"\*{2,80}+|\*|[xX]{3,80}+|\.{3}|…|•{3,80}+|%(?:\(\w{1,40}\))?[svq]|%[A-Z_]{2,80}+%|\{\d?\}|\?|__[A-Z_]{2,80}(?<=__)"
    r"|<[A-Za-z](?:[A-Za-z _./'-]|(?<=base)64){0,80}+>|\{[A-Za-z_.]{1,40}+\}"
    r"|(?:[A-Z]{1,20}+_){0,4}(?:PASSWORD|TOKEN|SECRET|KEY)"
    r"|(?i:\[?(?:redacted|hidden|masked|filtered|omitted)\]?|your[a-z_-]{1,40}+|replace[_-]?me)"
)
_LOOKED_UP = (
    r"\$\(|\$?\{\{|<%|\{%|#\{|\$__(?:env|file)\{|\(\(|\{[ \t]{0,8}+(?:\n|$|\\{0,7}[\"']|\w{1,40}+: )"
    r"|(?:os\.(?:environ|[gG]etenv)|process\.env|System\.getenv|ENV\[|getenv\(|(?:var|local|self|settings)\.[a-zA-Z])"
    r"|!(?:vault|secret|Ref|Sub) |(?:op|ref\+\w{1,20})://|vault:\w{1,40}/|arn:aws:|@/"
)
_PLACEHOLDER = re.compile(rf"(?:{_VARIABLE}|{_STAND_IN}){{1,4}}{_ENDS}|{_LOOKED_UP}")
_SWITCH = r"true|false|on|off|yes|no|null|nil|none|undefined|unset|enabled|disabled|required|optional"
_FILE = r"(?:/(?:etc|var|run|home|opt|tmp|mnt|usr|app|srv|root|data|config|secrets?|vault|certs?|path)|[.~]|\.\.)/"
_NO_SECRET = re.compile(rf"(?:{_SWITCH}){_ENDS}|{_FILE}|[<}}]'(?!\w)", re.IGNORECASE)
_AMOUNT = r"-?\d{1,9}(?:[.,_]\d{1,9}){0,3}(?:[a-zµ%]{1,3}|(?:[hm]\d{1,2}){1,2}[ms])?|v\d{1,4}(?:\.\d{1,4}){0,2}"
_MODE = r"basic|bearer|digest|ldap|oidc|oauth2?|saml|jwt|m?tls|iam|kerberos|plain|password|token|anonymous|latest"
_AMOUNT_OR_MODE = re.compile(rf"(?:{_AMOUNT}|{_MODE}){_ENDS}", re.IGNORECASE)
_QUANTITY = re.compile(rf"{_AMOUNT}|\d{{1,13}}|{_SWITCH}", re.IGNORECASE)

_JUDGED_LENGTH = 100
_TOKEN = re.compile(r"[\w+/.~%-]*+={0,2}")
_RANDOM = re.compile(
    r"(?<![^\W_])(?:(?=[^\W_]{10})[^\W_]{0,64}?\d[^\W\d_]|(?=[^\W_]{16})[^\W_]{0,64}?\d|[a-f]{16}|[^\W_]{24}"
    r"|(?=[^\W_]{12})(?:[a-z]{0,3}+[A-Z]{1,4}+[a-z]){4}|[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-)|[\w+/]{6}==?$"
)
# What follows `password:` in a sentence or an error.
_COMMON_WORDS = re.compile(
    r"a|an|the|this|that|it|its|is|are|was|were|be|has|have|not|no|and|or|if|in|at|to|of|for|from|with|by|as|we|you"
    r"|see|ask|use|run|get|set|check|find|read|open|go|copy|look|stored|kept|same|must|should|can|cannot|could|will"
    r"|does|did|may|please|only|all|any|what|which|when|flag|option|argument|value|field|header|prompt|error|failed"
    r"|failure|invalid|incorrect|wrong|bad|missing|empty|expired|denied|rejected|refused|revoked|unknown|unable"
    r"|unauthorized|forbidden|unexpected|malformed|mismatch|timeout|too|context|connection|permission|access|request"
    r"|authentication|authorization|signature|secrets?|tokens?|passwords?|credentials?|scheme|rotation|rotated?|reset"
    r"|changed?|updated?|create|delete|restart|policy|ok|success|valid|provided|n/a|tbd|todo",
    re.IGNORECASE,
)


def is_common_word(word: str) -> bool:
    return bool(_COMMON_WORDS.fullmatch(word))


def is_quantity(value: str) -> bool:
    """A number, a size, a duration, a version or a switch."""
    return bool(_QUANTITY.fullmatch(value))


def is_opaque(value: str) -> bool:
    """Whether it holds, near its start, something that a machine made up."""
    return bool(_RANDOM.search(value[:_JUDGED_LENGTH]))


def is_placeholder(text: str, at: int = 0) -> bool:
    """Whether what begins here stands for a value: `$TOKEN`, `<password>`, `{{ .key }}`, a mask."""
    return bool(_PLACEHOLDER.match(text, at))


def _is_ruled_out(risk: Risk, text: str, at: int) -> bool:
    return bool(_NO_SECRET.match(text, at) or (risk < Risk.CERTAIN and _AMOUNT_OR_MODE.match(text, at)))


def is_secret_at(risk: Risk, value: str) -> bool:
    """Whether a whole value is a secret, under a name of this risk."""
    if risk is Risk.POSSIBLE:
        return bool(_TOKEN.fullmatch(value)) and is_opaque(value) and not _is_ruled_out(risk, value, 0)
    return risk > Risk.POSSIBLE and not (_is_ruled_out(risk, value, 0) and " " not in value)


def end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def opening(text: str, at: int) -> tuple[str, int]:
    """The quote that opens a value here, if any, and where the value itself starts."""
    found = _OPENING.match(text, at)
    return (found[1], found.end()) if found else ("", at)


def secret_at(text: str, at: int, risk: Risk = Risk.CERTAIN) -> Span | None:
    """The value that begins here, without its quotes, unless it is no secret. Callers go on from its end."""
    quote, start = opening(text, at)
    if is_placeholder(text, start) or _is_ruled_out(risk, text, start):
        return None
    if risk is Risk.POSSIBLE:
        head = text[start : start + _JUDGED_LENGTH]
        return (start, end_of(_TOKEN, text, start)) if is_opaque(head[: end_of(_TOKEN, head, 0)]) else None
    end = _quoted_end(text, start, quote) if quote else _bare_end(text, start)
    return (start, end) if end > start else None


def _quoted_end(text: str, start: int, quote: str) -> int:
    if quote in _IN_QUOTES:
        # In `grep "password=" file`, the quote closes something.
        return start if text[start : start + 1] in " ,;)" else end_of(_IN_QUOTES[quote], text, start)
    end = text.find(_CLOSING.get(quote, quote), start, start + _LONGEST_IN_OTHER_QUOTES)
    return end if end >= 0 and text[start] != " " else _bare_end(text, start)


def _bare_end(text: str, start: int) -> int:
    value = text[start : end_of(_BARE, text, start)]
    closers = "".join(pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value)
    return start + len(value.rstrip(f",;.{closers}").removesuffix("**"))
