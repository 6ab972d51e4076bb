"""A stricter view, for a value that is only being shown: what is not plainly harmless is hidden."""

import re
from collections.abc import Iterator

from twiceshy.masking.names import Risk, risk_of, words_of
from twiceshy.masking.values import MASK, Span, is_opaque, is_quantity

# Names under which digits and long words are usual.
_DESCRIPTIVE = re.compile(
    r"(?:host(?:name)?|addr|address|server|broker|endpoint|ur[il]|image|name|namespace|service|path|dir|file|class|queue"
    r"|topic|bucket|region|zone|mode|level|profile|model|flag|feature|database|schema|table|domain)(?:e?s)?"
)
# And those under which a random string is.
_IDENTIFYING = re.compile(r"image|tag|version|revision|release|commit|sha|checksum|digest|build|at|date|time")
_SIGNS = re.compile(r"[-_./:,;=@?&+%()\[\]{}$\"'|<>*\\]+")
_SHORT_WORDS = re.compile(
    r"[^\W\d_]{0,12}|[A-Z]?[a-z]{2,12}(?:[A-Z][a-z]{2,12}){1,5}|[A-Za-z]{1,4}\d{1,4}[A-Za-z]{0,2}"
)
_ADDRESS = re.compile(
    r"\w{1,20}://|[a-z\d.-]{1,253}:\d{2,5}\b|/[a-z]|[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63})+\.[a-z]{2,8}\b"
)
_LOGIN = re.compile(r"[\w.@-]+:(?![\d+/*-])[^:]+")
_SETTING = re.compile(r"(-{0,2}[A-Za-z][\w.-]*=)(?!=*$)(.*)")
# What many programs take a password with.
_SHORT_FLAGS = ("-p", "-P", "-a", "-w", "-k")
_JOINED_TO_P = re.compile(r"-p(?!ort$|ath$|rofile$)[^=]+")


def _is_harmless(name: str, value: str) -> bool:
    if is_quantity(value) or value == MASK:
        return True
    if name in _SHORT_FLAGS or risk_of(name) > Risk.NONE:
        return False
    words = words_of(name)
    if any(map(_IDENTIFYING.fullmatch, words[-1:])) or name.startswith("checksum/"):
        return True
    pieces = _SIGNS.split(value)
    if any(map(_DESCRIPTIVE.fullmatch, words[-1:])) or _ADDRESS.match(value):
        return not is_opaque(value) and all(piece.isalnum() for piece in pieces if piece)
    return not _LOGIN.fullmatch(value) and all(_SHORT_WORDS.fullmatch(each) or is_quantity(each) for each in pieces)


def _judged(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Each word, as what may be shown of it and what may not."""
    flag = ""
    for word in re.findall(r"\S+", value):
        if setting := _SETTING.fullmatch(word):
            lead, under, rest = setting[1], setting[1][:-1], setting[2]
        elif _JOINED_TO_P.fullmatch(word):
            lead, under, rest = "-p", "-p", word[2:]
        else:
            lead, under, rest = "", ("path" if word.startswith("--") else flag or name), word
        yield (word, "") if _is_harmless(under, rest) and not is_opaque(lead[:-1]) else (lead, rest)
        flag = word if word.startswith("-") and not setting else ""


def without_doubts(name: str, value: str) -> str:
    """For a value that is masked already."""
    return " ".join(lead + MASK * bool(hidden) for lead, hidden in _judged(name, value))


def doubtful_spans(name: str, value: str) -> Iterator[Span]:
    for word, (lead, hidden) in zip(re.finditer(r"\S+", value), _judged(name, value), strict=True):
        if hidden:
            yield word.start() + len(lead), word.end()


def holds_a_random_string(name: str, value: str) -> bool:
    """Whether one stands in it that no name such as `GIT_COMMIT` explains."""
    return any(is_opaque(hidden) for _, hidden in _judged(name, value))


def describes(name: str) -> bool:
    """Whether the name says that its value is a host, a path, a mode or the like."""
    return any(map(_DESCRIPTIVE.fullmatch, words_of(name)[-1:]))


def is_an_address(value: str) -> bool:
    """A URL, a host with its port or its domain, or a path."""
    return bool(_ADDRESS.match(value))
