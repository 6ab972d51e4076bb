"""The words by which a text is looked up."""

import re

import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

# That list lacks these auxiliary verbs. Write-ups seldom have them, so they would outweigh a query's other words.
_AUXILIARIES = "cannot could would may might must shall get gets got getting"
_STOP_WORDS = frozenset([*STOPWORDS_EN_PLUS, *_AUXILIARIES.split()])
_WORD = re.compile(r"[^\W_]{2,}")


def spaced(text: str) -> str:
    """`KubePodNotReady` gives `Kube Pod Not Ready`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)


def terms(text: str) -> list[str]:
    """Stems. A name such as `StatefulSet` counts both whole and in parts."""
    words = _WORD.findall(spaced(text)) + [word for word in _WORD.findall(text) if spaced(word) != word]
    telling = [word for word in map(str.lower, words) if word not in _STOP_WORDS and not word.isdigit()]
    stems: list[str] = Stemmer.Stemmer("english").stemWords(telling)
    return stems
