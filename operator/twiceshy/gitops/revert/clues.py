"""The words by which a change in the cluster is known again in a commit."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import InvalidOperation

from twiceshy.api.quantities import parse_quantity
from twiceshy.api.remediation import Change
from twiceshy.gitops.revert.hunks import Hunk, hunks_between
from twiceshy.gitops.source.helm_values import relaxed
from twiceshy.gitops.source.wanted_values import Setting
from twiceshy.state.kinds.object_registry import AROUND

_WORD = re.compile(r"[^\W_]+(?:\.[^\W_]+)*")
_AMOUNT = re.compile(r"\d+(\.\d+)?([mkMGT]|[KMGT]i)")
_FOR_AN_IMAGE = frozenset({"image", "tag", "version", "digest", "repository", "newname"})
_SAY_NOTHING = {"name", "value", "true", "false"}
# A shorter word, such as a count, is in too many commits.
_TELLING = 4


def _spelled(word: str) -> str:
    """The cluster writes amounts in its own way, and a template may put a v before a version."""
    try:
        return (
            f"{parse_quantity(word).normalize():f}"
            if _AMOUNT.fullmatch(word)
            else re.sub(r"^v(?=\d)", "", word).lower()
        )
    except InvalidOperation:
        return word


def words_in(texts: Iterable[str]) -> Counter[str]:
    return Counter(_spelled(word) for each in texts for word in _WORD.findall(each))


def came_and_went(hunk: Hunk) -> tuple[set[str], set[str]]:
    added, removed = words_in(hunk.added), words_in(hunk.removed)
    return {*(added - removed)}, {*(removed - added)}


@dataclass(frozen=True)
class Clue:
    subject: str
    # The words that only the value to be taken back has, and those that only the earlier one has.
    bad: frozenset[str]
    good: frozenset[str]
    # What a source may call it.
    keys: frozenset[str]

    def is_named_in(self, hunk: Hunk) -> bool:
        own = (*hunk.keys[-2:], *(() if hunk.keys else (hunk.identity.kind, hunk.file)))
        # A block that came or went whole has its keys inside.
        inside = () if hunk.added and hunk.removed else re.findall(r"[\w.-]+", "".join((*hunk.added, *hunk.removed)))
        return any(key in relaxed(each) for key in self.keys for each in (*own, *inside))


def is_telling(words: Iterable[str]) -> bool:
    return any(len(each) >= _TELLING and each not in _SAY_NOTHING for each in words)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if key not in _SAY_NOTHING)
        value = list(value.values())
    if isinstance(value, list):
        yield from (leaf for each in value for leaf in _leaves(each))
    elif value is not None:
        yield str(value)


def _of_a_setting(it: Setting) -> Iterator[Clue]:
    if isinstance(it.before, str) and isinstance(it.after, str) and "\n" in it.before.strip():
        for hunk in hunks_between(it.field, it.after, it.before):
            bad, good = came_and_went(hunk)
            yield Clue(str(it), frozenset(bad), frozenset(good), frozenset(map(relaxed, hunk.keys[-1:] or [it.field])))
        return
    now, then = (words_in(() if each is None else (it.field, *_leaves(each))) for each in (it.before, it.after))
    steps = it.path[1:] if it.kind in AROUND else (it.field,)
    keys = _FOR_AN_IMAGE if it.is_image else frozenset({relaxed(str(each)).removesuffix("s") for each in steps} - {""})
    yield Clue(str(it), frozenset(now - then), frozenset(then - now), keys)


def clues_for(settings: list[Setting], changes: list[Change]) -> list[Clue]:
    found = [clue for each in settings for clue in _of_a_setting(each)]
    for it in (each for each in changes if each.is_whole):
        name, none = frozenset(words_in([it.kind, it.name])), frozenset[str]()
        found.append(Clue(it.subject, *((none, name) if it.to else (name, none)), frozenset({relaxed(it.kind)})))
    return found
