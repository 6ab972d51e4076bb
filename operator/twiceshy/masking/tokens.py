"""Secrets that their own shape gives away."""

import base64
import re
from collections.abc import Iterator

from twiceshy.masking.values import Span, is_opaque

_PREFIXES = {
    "GitHub": "gh[pousr]_ github_pat_",
    "GitLab": "gl(?:pat|ptt|rt|dt|ft|cbt|oas|imt|agent|soat|ffct)- GR1348941",
    "Slack": r"xox[a-z]- xoxe\.xox[a-z]- xapp-",
    "Google": r"AIza GOCSPX- ya29\. 1//0",
    "payments and shops": "[sr]k_(?:live|test|prod)_ whsec_ sq0(?:atp|csp)- shp(?:at|ca|pa|ss)_ FLWSECK_ EZ[AT]K",
    "models": "sk- pplx- gsk_ xai- r8_",
    "HashiCorp": r"hv[sbr]\.",
    "clouds": r"do[opr]_v1_ LTAI HRKU- fo1_ fm[12][ar]?_ pscale_(?:tkn|pw|oauth)_ sbp_ tskey- AQVN sha256~ pul-",
    "monitoring": "glc_ glsa_ eyJrIjoi NR(?:AK|II|JS|AA)- sntry[su]_ dt0[cs]\\d\\d\\. sq[upa]_",
    "packages": "pypi-Ag rubygems_ dckr_(?:pat|oat)_ CLOJARS_ AKCp cmVmd",
    "mail": r"SG\. xkeysib-",
    "others": r"AGE-SECRET-KEY-1 ops_eyJ ATATT ATBB PMAK- lin_api_ dp\.(?:pt|st|sa|ct)\. figd_ ntn_ p8e- tk-us-",
}
_PREFIXED = re.compile(rf"(?:{'|'.join(' '.join(_PREFIXES.values()).split())})(?P<rest>[\w+=-]{{16}}[\w+=.-]*+)")
# Where the prefix is also a word, or there is none, the rest must fit exactly.
_EXACT = re.compile(
    r"(?<![^\W_])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|(?:npm|hf|secret)_[^\W_]{30,80}+|(?:dapi|key-|SK)[\da-f]{32}"
    r"|[\da-f]{32}-us\d\d?|s\.(?=[a-zA-Z]{0,23}\d)[^\W_]{24}|pat[^\W_]{14}\.[\da-f]{64}|[^\W_]{14}\.atlasv1\.[\w=-]++"
    r"|(?:bot)?\d{6,12}:AA[\w-]{30,40}|[\w~.]{3}\dQ~[\w~.-]{31,34}|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,40}"
    r"|(?<!-)eyJ[\w-]{8,}+(?:\.[\w-]*+){1,4}(?<!\.))(?![^\W_])"
)
_CANDIDATE = re.compile(r"(?<![\w+/.~:=-])[\w+/.~:=-]{20,}+")
_RUN = re.compile(r"(?<![\w+/-])[\w+/-]{32,}+={0,2}")
_UNBROKEN_RUN = re.compile(r"(?<![\w+])[\w+]{32,}+={0,2}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_LINK = re.compile(r"(?:https?://|docs\.google\.com/)[^\s\"<>`]++")
_DOCUMENT = re.compile(
    r"\b(?:docs|drive|wiki)\.|notion\.s|sharepoint\.com|atlassian\.net|dropbox|matrix\.to|/d/|/wiki/"
)

_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?![`'\"]|\s{0,8}(?:\.{3}|…))"
    r"(?:[^-]++|-(?!-{3,4} ?END ))*+(?:-{4,5} ?END [A-Z\d ]{0,60}+-{0,5})?"
    r"|Private-Lines: \d{1,3}(?:\s{1,2}[\w+/=]{20,}+)++"
)
# As in htpasswd, /etc/shadow, LDAP and PostgreSQL.
_PASSWORD_HASH = re.compile(
    r"\$(?:2[abxy]?|apr1|[156y]|argon2(?:id?|d)|scrypt|pbkdf2[\w-]{0,10})\$[\w./+=,$-]{16,}+"
    r"|\{S?(?:SHA|MD5)\d{0,3}\}[\w+/=]{16,}+|SCRAM-SHA-256\$[\w+/=:$]{16,}+"
)
_BASIC = re.compile(r"Basic ((?:[A-Za-z\d+/]{4}){2,}+(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)")


def find(text: str, *, prose: bool) -> Iterator[Span]:
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    if "$" in text or "}" in text:
        yield from (found.span() for found in _PASSWORD_HASH.finditer(text))
    if "Basic " in text:
        yield from (found.span(1) for found in _BASIC.finditer(text) if _is_a_login(found[1]))
    if _CANDIDATE.search(text):
        yield from _long_words(text, prose=prose)


def _long_words(text: str, *, prose: bool) -> Iterator[Span]:
    links = (link.span() for link in _LINK.finditer(text) if prose or _DOCUMENT.search(link[0]))
    link = (0, 0)
    for candidate in _CANDIDATE.finditer(text):
        yield from _well_known(text, *candidate.span())
        for start, end in _random(text, *candidate.span()):
            while link[1] <= start:
                link = next(links, (len(text), len(text)))
            if start < link[0]:
                yield start, end


def _is_a_login(encoded: str) -> bool:
    decoded = base64.b64decode(encoded.encode("ascii", "ignore") + b"==") if encoded.isascii() else b""
    return b":" in decoded and decoded.isascii() and decoded.decode().isprintable()


def _well_known(text: str, start: int, end: int) -> Iterator[Span]:
    yield from (found.span() for found in _EXACT.finditer(text, start, end))
    for found in _PREFIXED.finditer(text, start, end):
        rest = found["rest"].rstrip(".")
        is_no_name = is_opaque(rest) or rest != rest.lower() or len(re.split("[_.-]", rest, maxsplit=1)[0]) >= 16
        if is_no_name and not text[found.start() - 1 : found.start()].isalnum():
            yield found.start(), found.start("rest") + len(rest)


def _random(text: str, start: int, end: int) -> Iterator[Span]:
    """Long runs in mixed case. Hex digests and object names have only one case."""
    for run in _RUN.finditer(text, start, end):
        sample = run[0][:256]
        if run[0].islower() or run[0].isupper():
            continue
        rarer_case = min(sum(map(str.isupper, sample)), sum(map(str.islower, sample)))
        if rarer_case * 5 > len(sample) and len(_PIECE.findall(sample)) * 2.8 > len(sample):
            yield run.span()
            continue
        for part in _UNBROKEN_RUN.finditer(text, *run.span()):
            if part[0].lower() != part[0] != part[0].upper() and sum(map(str.isdigit, part[0][:256])) >= 3:
                yield part.span()
