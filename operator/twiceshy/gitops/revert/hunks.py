"""What a commit did to a file, in pieces that each have an address. Only indentation is read, so any format will do."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from twiceshy.state.files.byte_order_mark import split_mark

_SEPARATOR = re.compile(r"^(?=\ufeff?---\s)", re.MULTILINE)
_KEY = re.compile(r"""[\s\ufeff-]*(?:local |export |const )?["']?([\w./-]+)["']?\+?\s*[:=]""")
_NAME = re.compile(r"""(?:^[\s-]*|[{,]\s*)["']?(?:name|repository)["']?\s*[:=]\s*["']?([\w./:-]+)["']?\s*(?:[,}#]|$)""")
_KIND = re.compile(r"""^\ufeff?kind: *["']?(\w+)""", re.MULTILINE)
_METADATA = re.compile(r"^metadata:.*\n?(?:[ \t]+.*\n?)*", re.MULTILINE)
_TOKEN = re.compile(r"\w[\w./@+-]*")
_NO_STRUCTURE = ("#", "//", "{{", "---")


@dataclass(frozen=True)
class Identity:
    """The object that a YAML document defines or patches. A name that a template computes is empty."""

    kind: str = ""
    name: str = ""
    namespace: str = ""


@dataclass(frozen=True, eq=False)
class Hunk:
    file: str
    # Where its added lines begin in the later text, from 0.
    start: int
    removed: tuple[str, ...]
    added: tuple[str, ...]
    identity: Identity
    # The keys and the names of list items that lead to it, the outermost first.
    keys: tuple[str, ...]
    is_in_a_new_file: bool

    @cached_property
    def address(self) -> tuple[str, ...]:
        return (*self.file.split("/"), *filter(None, (self.identity.kind, self.identity.name)), *self.keys)

    @property
    def is_a_separator(self) -> bool:
        return all(each.strip("\ufeff \r\n") in ("---", "") for each in (*self.removed, *self.added))

    def __str__(self) -> str:
        return f"{self.file}:{self.start + 1}" + (f" ({self.keys[-1]})" if self.keys else "")


def lines_of(text: str | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")


def key_of(line: str) -> str:
    return found[1] if (found := _KEY.match(line)) else ""


def _identity(document: str) -> Identity:
    if not (kind := _KIND.search(document)) or not (metadata := _METADATA.search(document)):
        return Identity()
    first, *rest = metadata[0].splitlines()
    own = [each for each in rest if _depth(each) == _depth(rest[0])]

    def field(key: str) -> str:
        pattern = rf"""(?:^\s+|[{{,]\s*){key}: *["']?([\w.-]+)["']?\s*(?:[,}}#]|$)"""
        return next((found[1] for each in (first, *own) if (found := re.search(pattern, each))), "")

    return Identity(kind[1], field("name"), field("namespace"))


def _depth(line: str) -> int:
    """A list's dash counts as indentation."""
    return len(line) - len(line.lstrip(" \t-"))


def _has_structure(line: str) -> bool:
    return bool(line.strip()) and not split_mark(line)[1].lstrip().startswith(_NO_STRUCTURE)


def _begins_an_item(line: str) -> bool:
    return line.lstrip().startswith("- ")


def _name_beside(lines: Sequence[str], at: int) -> str:
    """The name of the block that this line is a field of, which may stand before or after it."""
    depth, block = _depth(lines[at]), [lines[at]]
    for each in filter(_has_structure, reversed(lines[:at])):
        if _begins_an_item(block[-1]) or _depth(each) < depth:
            break
        block += [each] if _depth(each) == depth else []
    for each in filter(_has_structure, lines[at + 1 :]):
        if _depth(each) < depth or (_depth(each) == depth and _begins_an_item(each)):
            break
        block += [each] if _depth(each) == depth else []
    return next((found[1] for each in block if (found := _NAME.search(each.rstrip()))), "")


def _keys_at(lines: Sequence[str], at: int) -> tuple[str, ...]:
    keys = list[str]()
    while True:
        depth = _depth(lines[at])
        keys += [key_of(lines[at]), _name_beside(lines, at) if depth else ""]
        outer = (it for it in reversed(range(at)) if _has_structure(lines[it]) and _depth(lines[it]) < depth)
        if not depth or (at := next(outer, -1)) < 0:
            return tuple(filter(None, reversed(keys)))


def _aligned(old: Sequence[object], new: Sequence[object]) -> Iterator[tuple[range, range, bool]]:
    """With whether the two stretches are equal."""
    for tag, first, last, new_first, new_last in difflib.SequenceMatcher(None, old, new, len(old) > 2000).get_opcodes():
        yield range(first, last), range(new_first, new_last), tag == "equal"


def _pieces(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    """Lines that keep their key are taken one by one, since neighbours may belong to different workloads."""
    for removed, added, is_equal in _aligned(old, new):
        keys = [key_of(old[each]) for each in removed], [key_of(new[each]) for each in added]
        for ours, theirs, are_alike in () if is_equal else _aligned(*keys):
            sides = removed[ours.start : ours.stop], added[theirs.start : theirs.stop]
            if are_alike:
                pairs = zip(*sides, strict=True)
                yield from ((range(a, a + 1), range(b, b + 1)) for a, b in pairs if old[a] != new[b])
            else:
                yield sides


def _documents(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each with its earlier self. Either is empty for a document that came or went."""
    old, new = (list(filter(None, _SEPARATOR.split(each))) for each in (before, after))
    for removed, added, _ in _aligned([*map(_identity, old)], [*map(_identity, new)]):
        sides = old[removed.start : removed.stop], new[added.start : added.stop]
        if all(_identity(a).kind == _identity(b).kind for a, b in zip(*sides, strict=False)):
            yield from itertools.zip_longest(*sides, fillvalue="")
        else:
            yield from (*((each, "") for each in sides[0]), *(("", each) for each in sides[1]))


def hunks_between(file: str, before: str | None, after: str | None) -> Iterator[Hunk]:
    start = 0
    for earlier, later in _documents(before or "", after or ""):
        old, new, identity = lines_of(earlier), lines_of(later), _identity(later or earlier)
        for removed, added in _pieces(old, new):
            lines, own = (new, added) if added else (old, removed)
            first = next((each for each in own if _has_structure(lines[each])), own[0])
            texts = tuple(old[each] for each in removed), tuple(new[each] for each in added)
            keys = _keys_at(lines, first) if old and new else ()
            yield Hunk(file, start + added.start, *texts, identity, keys, before is None)
        start += len(new)


def carried_over(hunk: Hunk, text: str) -> str | None:
    """Take back the words of one line that has since been indented, quoted or moved. None if it is not there once."""
    old, new = (_TOKEN.findall("".join(each)) for each in (hunk.removed, hunk.added))
    if len(hunk.added) != 1 or len(hunk.removed) != 1 or len(old) != len(new):
        return None
    lines, found, start = lines_of(text), [], 0
    for document in filter(None, _SEPARATOR.split(text)):
        own = lines_of(document)
        alike = (at for at, line in enumerate(own) if _TOKEN.findall(line) == new and _keys_at(own, at) == hunk.keys)
        found += [start + at for at in alike if _identity(document) == hunk.identity]
        start += len(own)
    if len(found) != 1:
        return None
    earlier = iter(old)
    lines[found[0]] = _TOKEN.sub(lambda _: next(earlier), lines[found[0]])
    return "".join(lines)


def without(hunks: Sequence[Hunk], before: str | None, after: str | None) -> str | None:
    """The later text, as it would be had the commit not made these, which are in the order of the file."""
    lines = lines_of(after)
    for each in reversed(hunks):
        lines[each.start : each.start + len(each.added)] = each.removed
    # A last line that lacks its end may no longer be the last.
    text = "".join(each if each.endswith("\n") else f"{each}\n" for each in lines[:-1]) + "".join(lines[-1:])
    return None if before is None and not text else text
