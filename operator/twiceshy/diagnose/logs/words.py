"""Split names and log lines into comparable words."""

import functools
import re

_FILLER_WORDS = """
    the and for with from was are has not but this that error err warn warning fatal failed failure exception level msg
    time enable enabled disable disabled flag feature new use max min size count value config num
"""
_FILLER = frozenset(_FILLER_WORDS.split())


@functools.lru_cache(8192)
def words(text: str) -> frozenset[str]:
    """`newCheckout.RETRY_LIMITS` gives checkout, retry and limit. Placeholders such as `<n>` give nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"<\w+>", " ", text)).lower()
    found = re.findall(r"[^\W\d_]{3,}", spaced)
    return frozenset(word.removesuffix("s") for word in found if word not in _FILLER) - _FILLER
