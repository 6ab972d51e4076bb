"""Split names and log lines into comparable words."""

import re

_FILLER_WORDS = """
    the and for with from was are has not but this that error err warn warning fatal failed failure exception level msg
    time enable enabled disable disabled flag feature new use max min size count value config num
"""
_FILLER = frozenset(_FILLER_WORDS.split())


def words(text: str) -> set[str]:
    """`newCheckout.RETRY_LIMITS` gives checkout, retry and limit. Placeholders such as `<n>` give nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"<\w+>", " ", text)).lower()
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]{3,}", spaced) if word not in _FILLER} - _FILLER
