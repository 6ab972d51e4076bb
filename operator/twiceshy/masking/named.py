"""Secrets that follow a name: settings, flags, headers, and fields of JSON, YAML or XML."""

import re
import string
from collections.abc import Iterator

from twiceshy.masking.names import LONGEST, STEMS, Risk, is_password, risk_of
from twiceshy.masking.values import (
    NOTHING,
    QUOTE,
    Span,
    end_of,
    is_common_word,
    is_opaque,
    is_placeholder,
    opening,
    secret_at,
)

_GAP = r"[ \t]{0,80}+"
_EMPHASIS = r"(?:\*\*|__|`|</(?:b|strong|code)>|[\x1b ]\[[\d;]{1,8}m)"
_ATTRIBUTES = r"""(?: (?!value=)[\w:]{1,40}+="[^"<>\n]{0,200}+"){0,4}+"""
# What stands between a name and its value. The first that fits counts.
_JOINTS = {
    # `name: DB_PASSWORD`, and then `value: x`.
    "field": rf"""(?:{QUOTE}(?:{_ATTRIBUTES}>?|: ?\{{)|</(?:name|key)>|:)?[,;]?"""
    rf"(?:\s|\\n){{0,80}}+"
    rf"(?:{QUOTE}?(?:parameter)?value{QUOTE}?{_GAP}[:=]{_GAP}|<(?:value|string)>)",
    "element": rf"""["']?{_ATTRIBUTES}>\s{{0,80}}+(?:<!\[cdata\[)?"""
    r"(?=[^<]{1,400}+</)",
    "equals": rf"(?:{QUOTE}|{_EMPHASIS})?\]?{_GAP}(?:=>|[:?]?=(?![=~])|%3d|\\u003d)",
    "colon": rf"(?: \(\w{{1,20}}\))?(?:{QUOTE}|{_EMPHASIS})?{_GAP}(?::(?!:|//)|%3a)(?:{_EMPHASIS}(?=\s))?",
    "argument": rf"(?:{QUOTE}, ?|\()(?={QUOTE})",
    "space": rf"{_EMPHASIS}?[ \t]{{1,80}}+(?:(?:is|was|to|is now):? )?(?![-|=>(])",
}
_NAME_END = re.compile(
    rf"(?:{STEMS})(?:[a-z0-9.-]|\\?_(?!_[ :])){{0,40}}+(?P<joint>)"
    rf"(?:{'|'.join(f'(?P<{kind}>{joint})' for kind, joint in _JOINTS.items())})"
)
_NAME_LETTERS = string.ascii_letters + string.digits + "_.-\\"
_KIND_OF_KEY = re.compile(r"\b(?:api|access|secret|private|license|master|signing|encryption) $", re.IGNORECASE)

_SPACES = re.compile(_GAP)
# A list, bold text, a YAML tag or anchor, or a colour.
_DECORATION = re.compile(r"\x1b?\[[\d;]{1,8}m|\[(?!\])\s{0,80}+|\*\*(?=\w)|(?:!!|&)\w{1,40}+ (?=\S)")
_NEXT_ITEM = re.compile(rf"{QUOTE},\s{{0,80}}+(?={QUOTE})")
_NEXT_SETTING = re.compile(r" [\w.-]{1,40}+=[^\s=]")
_BLOCK = re.compile(r"[|>][+\d-]{0,2}+(?:[ \t\r]{0,80}+\n(?P<indent>[ \t]{1,80}+)|(?:[ ]|\\n){1,80}+)")
_ALONE_BELOW = re.compile(
    r"\r?\n(?:\s{0,8}+```\w{0,20}+\n[ \t]{0,80}+|[ \t]{1,80}+)(?=[\w\"'][^\s:]{3,200}+\r?(?:\n|$))"
)
_WORD = re.compile(
    r"(?P<word>[A-Za-z][a-z/]{0,24}+)(?:(?P<more>[:,]? {1,2}(?!\w{1,40}+[=:]|was |for )[\w\"'`/])|[.,:!]?(?!\S))"
)
_MORE_WORDS = re.compile(r"(?: [^\s#(-]\S*+)*+")
_COMMAND = re.compile(
    r"`?(?:kubectl|oc|helm|vault|aws|gcloud|az|op|sops|cat|echo|openssl|terraform|curl|grep|docker|sudo) "
    r"|`[\w./-]{1,40}+ [^`\n]{0,80}?(?:-\w|\| )|\[?[\w ]{1,60}+\]\(|<?https?://"
)
_TAKES_NAMES = re.compile(r"\b(?:aws|gcloud|docker|podman) [^\n]*$")
_OBJECT_IN_CODE = re.compile(r"`[a-z]{1,40}+(?:[/-][a-z]{1,40}+\d?){1,8}+`")
_SCHEME = re.compile(
    r"(?:bearer|basic|token|digest|negotiate|ntlm|oauth|api-?key|bot|ssws|splunk|geniekey|aws4-hmac-sha256)(?: +|%20)",
    re.IGNORECASE,
)
_OTHER_SCHEME = re.compile(r"[A-Za-z][\w-]{1,30}+ (?=[\w$<{*])")
_PARAMETERS = re.compile(r"""(?:[\w-]{1,40}+=(?:\\?"[^"\n]*+"|[^\s,"'=]++)(?:, ?(?=[\w-]{1,40}+=))?)++={0,2}""")
_COOKIE = re.compile(
    r"(?:[;,] ?)?(?:\w{1,20}+; ?){0,4}(?P<name>[\w.%$:|\[\]-]{1,80}+)="
    r"""(?P<value>\\?"[^\s;",]++"|\{[^\s;]*+|[^\s;"'`\\]*+)"""
)
_COOKIE_ATTRIBUTES = {"path", "domain", "expires", "max-age", "samesite"}
# Where a space is all that a format puts between a name and its value.
_DIRECTIVE = re.compile(r"requirepass|masterauth|(?:root|bind)pw|auth[-_]pass")
_LOGIN = re.compile(r"\b(?:login|machine|user|username) (?!and |or )\S++\s++$")
_NO_WORD = re.compile(r"(?!\d{4}-\d\d-)(?=[^\s\]]{0,80}?[\d!@#$%^&]\S?)[^\s\]]{4}(?<![:/])")
_LONG_RUN = re.compile(r"[\w+/=.-]{0,40}?[^\W_]{16}")
_LETTERS_AND_DIGITS = re.compile(r"(?=[^\W_]{8})[A-Za-z]{1,40}+\d[^\W_]{0,40}+(?![\w/-])")


def find(text: str, lower: str) -> Iterator[Span]:
    at = 0
    while found := _NAME_END.search(lower, at):
        yield NOTHING
        at = found.end("joint")
        before = text[max(found.start() - LONGEST, 0) : found.start()]
        lead = before.rstrip(_NAME_LETTERS)
        name = before[len(lead) :] + text[found.start() : at]
        if name.lower() == "key" and (kind := _KIND_OF_KEY.search(lead[-12:])):
            name, lead = kind[0] + name, lead[: -len(kind[0])]
        in_query = lead.endswith(("?", "&", "&amp;"))
        risk = {"sig": Risk.CERTAIN, "code": Risk.POSSIBLE}.get(name) if in_query else None
        if risk := risk or risk_of(name):
            for span in _after(text, found, lead, name, risk):
                at = max(at, span[1])
                yield span


def _after(text: str, found: re.Match[str], lead: str, name: str, risk: Risk) -> Iterator[Span]:
    """`lead` is the text just before the name. An empty span hides nothing, and says how far the text was read."""
    joint, at = found.lastgroup, found.end()
    if joint == "element":
        if lead.endswith(("<", '="', "='", ":")) and not text.startswith("<", at):
            yield from _element(text, at, risk)
        return
    if joint in ("colon", "field") and (block := _BLOCK.match(text, end_of(_SPACES, text, at))):
        if block["indent"] and risk > Risk.POSSIBLE:
            yield from _block(text, block)
            return
        at = block.end()
    elif joint == "colon":
        at = end_of(_ALONE_BELOW, text, at)
    spaced = text.startswith((" ", "\t"), at)
    # In a shell or a connection string, `password= host=db` has no password.
    if joint == "equals" and spaced and _NEXT_SETTING.match(text, at) and text[found.end("joint")] == "=":
        return
    at = end_of(_SPACES, text, at)
    if (joint == "colon" and _ends_a_path(lead, spaced)) or _names_a_secret(text, at, lead, name):
        risk = Risk.POSSIBLE
    elif joint in ("space", "argument"):
        risk = _risk_with_no_sign(text, at, lead, name, risk, joint)
    if not risk or _COMMAND.match(text, at):
        return
    is_list, at = text.startswith("[", at), end_of(_DECORATION, text, at)
    quote, start = opening(text, at)
    if "cookie" in name.lower() and _COOKIE.match(text, start):
        yield from _cookies(text, start)
    elif credentials := _after_a_scheme(text, start, name):
        yield from _credentials(text, start, credentials)
    elif not (joint in ("colon", "space") and _is_prose(text, at, name)) and (span := secret_at(text, at, risk)):
        yield span if quote or risk < Risk.CERTAIN else _with_its_spaces(text, span, lead, spaced)
        while is_list and span and (item := _NEXT_ITEM.match(text, span[1])):
            yield (span := secret_at(text, item.end(), risk)) or NOTHING


def _names_a_secret(text: str, at: int, lead: str, name: str) -> bool:
    """Whether what follows is the name under which one is kept."""
    if name in ("--secret", "--secret-id"):
        return bool(_TAKES_NAMES.search(lead))
    return name.lower() == "secret" and bool(_OBJECT_IN_CODE.match(text, at))


def _ends_a_path(lead: str, spaced: bool) -> bool:
    """As in `open /run/token: denied`, `registry/token:1.2` and an ARN."""
    return not lead.endswith(" /") and lead.endswith("/" if spaced else ("/", ":"))


def _risk_with_no_sign(text: str, at: int, lead: str, name: str, risk: Risk, joint: str) -> Risk:
    if name.startswith("-") or _DIRECTIVE.fullmatch(name) or _is_set(lead, name):
        return Risk.NONE if text.startswith("-", opening(text, at)[1]) else risk
    if name.lower() == "bearer":
        return Risk.CERTAIN if len(text[at : at + 8].split(" ")[0]) == 8 else Risk.NONE
    if risk < Risk.CERTAIN:
        return Risk.NONE
    quote, start = opening(text, at)
    if joint == "argument":
        # `setPassword("x")` and `("DB_PASSWORD", "x")`, but not a list of names or `getSecret("db")`.
        is_call = text[at - 1] == "("
        holds = is_password(name) if is_call else lead[:-1].endswith("(") and not risk_of(text[start : start + 12])
        return risk if holds else Risk.NONE
    if is_password(name) and name.lower() != "pass" and (quote not in ("", "`") or _NO_WORD.match(text, start)):
        return risk
    if name.lower() == "secret":
        return Risk.NONE
    if _LETTERS_AND_DIGITS.match(text, start):
        return risk
    return Risk.POSSIBLE if _LONG_RUN.match(text, start) else Risk.NONE


def _is_set(lead: str, name: str) -> bool:
    return bool(_LOGIN.search(lead)) if name == "password" else lead.endswith(("ENV ", "config set ", "configure set "))


def _is_prose(text: str, at: int, name: str) -> bool:
    """As in `failed to refresh token: context deadline exceeded`."""
    if not (found := _WORD.match(text, at)):
        return False
    is_noun = name.replace("-", "").isalpha() and name[1:].islower() and name[0] != "-" and not is_password(name)
    return is_common_word(found["word"]) or bool(is_noun and found["more"] and len(found["word"]) <= 8)


def _with_its_spaces(text: str, span: Span, lead: str, spaced: bool) -> Span:
    start, end = span
    if lead.endswith(";") and (field_end := text.find(";", end, end + 64)) > 0:
        return span if re.search(r"[=\n\"'`]", text[end:field_end]) else (start, field_end)
    starts_a_line = not lead.rpartition("\n")[2].strip()
    return (start, end_of(_MORE_WORDS, text, end)) if spaced and starts_a_line and text[start:end].isalpha() else span


def _element(text: str, start: int, risk: Risk) -> Iterator[Span]:
    if secret_at(text, start, risk):
        yield start, start + len(text[start : text.index("</", start)].removesuffix("]]>").rstrip())


def _block(text: str, block: re.Match[str]) -> Iterator[Span]:
    if not is_placeholder(text, block.end()):
        lines = re.compile(rf"[^\n]*+(?:\n++[ \t]{{{len(block['indent'])}}}[^\n]*+)*+")
        yield block.end(), end_of(lines, text, block.end())


def _cookies(text: str, at: int) -> Iterator[Span]:
    while cookie := _COOKIE.match(text, at):
        start, at = cookie.span("value")
        is_json = text.startswith('{"', start)
        stays = cookie["name"].lower() in _COOKIE_ATTRIBUTES or (is_placeholder(text, start) and not is_json)
        yield (at if stays else start), at


def _after_a_scheme(text: str, start: int, name: str) -> int | None:
    scheme = _SCHEME.match(text, start)
    if not scheme and name.lower().endswith("authorization"):
        scheme = _OTHER_SCHEME.match(text, start)
        return scheme.end() if scheme and not is_common_word(scheme[0].strip()) else None
    return scheme.end() if scheme else None


def _credentials(text: str, scheme: int, at: int) -> Iterator[Span]:
    word = _WORD.match(text, at)
    # In `"Token " + key`, the quote closes the scheme.
    if (word and is_common_word(word["word"])) or not (span := secret_at(text, at)):
        return
    # A scheme that we do not know may be the secret itself, with the rest of a sentence after it.
    is_scheme = _SCHEME.match(text, scheme) or (text[scheme].isupper() and is_opaque(text[slice(*span)]))
    yield (span[0] if is_scheme else scheme), max(span[1], end_of(_PARAMETERS, text, at))
