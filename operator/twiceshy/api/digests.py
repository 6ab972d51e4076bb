"""Salt the digests that leave the operator, so that nobody can test guesses of a password against them."""

import functools
import re

from twiceshy.api.base import digest

_UNSALTED = re.compile(r"\b[0-9a-f]{12}\b")


@functools.lru_cache(4096)
def salted(text: str, salt: str) -> str:
    """With each digest in the text salted.

    One that is salted already stays as it is, so what an earlier release stored compares with what is made today.
    """
    return _UNSALTED.sub(lambda found: f"s{digest([salt, found[0]])}", text) if salt else text
