"""Hide what looks like a secret.

Masking twice gives the same as masking once. It takes time in proportion to the text: a pattern that can fail
either has a bound, or cannot start again inside what it has read.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from twiceshy.masking import addresses, command_lines, markup, named, positions, tokens
from twiceshy.masking.names import Risk, risk_of
from twiceshy.masking.values import MASK, Span, is_common_word, is_secret_at

__all__ = [
    "MASK",
    "MAX_SECRETS",
    "is_secret_by_name",
    "looks_secret",
    "mask",
    "mask_known",
    "mask_lines",
    "secret_spans",
    "secrets_in",
    "shown",
]

MAX_SECRETS = 256
# So that one large file leaves room for the others.
_MAX_SECRETS_IN_ONE = 64
_KNOWN_LENGTHS = range(5, 4097)
_ROUNDS = 4
# A text with more places that could hold a secret is taken for one as a whole.
_MAX_PLACES = 20_000
_LARGE = 16_384
_ONE_SHORT_WORD = re.compile(r"[\w.-]{0,18}")


def _by_context(text: str) -> list[Span]:
    """Where the secrets are. A finder also yields an empty span for each place that it looked at in vain."""
    # This one letter has a longer lower case, which would move every place after it.
    lower = text.replace("İ", "I").lower()
    found = (
        span for finder in (named, addresses, command_lines, markup, positions) for span in finder.find(text, lower)
    )
    places = list(itertools.islice(found, _MAX_PLACES + 1))
    return [(0, len(text))] if len(places) > _MAX_PLACES else [(start, end) for start, end in places if start < end]


def _first_secrets(value: str) -> tuple[str, ...]:
    return tuple(value[start:end] for start, end in _by_context(value)[:_MAX_SECRETS_IN_ONE])


# Every step of an Incident asks about the same ConfigMaps again.
_first_secrets_of_a_file = functools.lru_cache(16)(_first_secrets)


def _secrets_inside(value: str) -> tuple[str, ...]:
    return _first_secrets_of_a_file(value) if len(value) > _LARGE else _first_secrets(value)


def secret_spans(text: str) -> list[Span]:
    """Where one reading finds secrets. They may overlap."""
    return [] if _ONE_SHORT_WORD.fullmatch(text) else [*_by_context(text), *tokens.find(text, prose=False)]


def _masked(text: str, *, prose: bool) -> str:
    if _ONE_SHORT_WORD.fullmatch(text):
        return text
    # A mask changes what its neighbours are next to, so the result is read again until it stays as it is.
    for _ in range(_ROUNDS):
        pieces: list[str] = []
        done = 0
        for start, end in sorted([*_by_context(text), *tokens.find(text, prose=prose)]):
            if start > done or not pieces:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        if (masked := "".join([*pieces, text[done:]])) == text:
            return text
        text = masked
    return MASK


def mask(text: str) -> str:
    return _masked(text, prose=False)


def mask_lines(text: str) -> str:
    """For prose, where the random part of a link is a document's id."""
    return _masked(text, prose=True)


def is_secret_by_name(name: str, value: str | None) -> bool:
    risk = risk_of(name)
    return is_secret_at(risk, value.strip().strip("\"'")) if value else risk is Risk.CERTAIN


def looks_secret(name: str, value: str | None) -> bool:
    """Whether a setting must be neither shown nor patched."""
    text = value or ""
    if positions.holds_logins(name, text):
        return True
    return is_secret_by_name(name, value) or bool(_secrets_inside(text)) or any(tokens.find(text, prose=False))


def shown(name: str, value: str) -> str:
    return MASK if looks_secret(name, value) else value


def _secrets_of(name: str, value: str) -> Iterator[str]:
    if is_secret_by_name(name, value):
        yield value.strip()
    if positions.holds_logins(name, value):
        yield from itertools.islice(positions.passwords_among_logins(value), _MAX_SECRETS_IN_ONE)
    for secret in _secrets_inside(value):
        yield secret
        # A password is escaped in a URL, and logged as it is.
        yield unquote(secret)


def secrets_in(settings: Iterable[tuple[str, str]]) -> list[str]:
    """The first secret values among these settings, longest first, to be masked even where no name marks them."""
    found: set[str] = set()
    for secret in (secret for name, value in settings for secret in _secrets_of(name, value)):
        if len(secret) in _KNOWN_LENGTHS and not (
            MASK in secret or secret[:2] in ("$(", "${") or is_common_word(secret)
        ):
            found.add(secret)
            if len(found) == MAX_SECRETS:
                break
    return sorted(found, key=lambda secret: (-len(secret), secret))


def mask_known(text: str, secrets: Iterable[str]) -> str:
    # A secret that is a word, such as `mysql`, goes last: it may also be what marks another secret.
    words = []
    for secret in secrets:
        if secret.isalpha():
            words.append(secret)
        else:
            text = text.replace(secret, MASK)
    text = masked = mask(text)
    for word in words:
        text = text.replace(word, MASK)
    return text if text == masked else mask(text)
