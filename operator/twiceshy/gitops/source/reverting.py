"""Take a commit's edit of one file back, also when other lines have changed since."""

import difflib

from twiceshy.gitops.source.commit_files import SourceError, is_yaml
from twiceshy.gitops.source.tree import documents
from twiceshy.state.files.byte_order_mark import split_mark


def taken_back(file: str, before: str, edited: str, now: str) -> str:
    """Raises SourceError if a line that the edit wrote, or that it stood beside, has changed since."""
    old, ours, lines = (each.splitlines(keepends=True) for each in (before, edited, now))
    if now in (before, edited):
        return before
    kept = difflib.SequenceMatcher(None, ours, lines).get_matching_blocks()
    for tag, first, last, old_first, old_last in reversed(difflib.SequenceMatcher(None, ours, old).get_opcodes()):
        if tag == "equal":
            continue
        # Lines that the edit removed go back after the line that they followed.
        block = next(
            (it for it in kept if it.size and it.a <= first - (0 < first == last) and last <= it.a + it.size), None
        )
        own = max(0, first - (first == last))
        if not block or _address(file, ours, own) != _address(file, lines, block.b + own - block.a):
            raise SourceError(f"line {first + 1} of {file} has been changed again since; take the change back by hand")
        lines[block.b + first - block.a : block.b + last - block.a] = old[old_first:old_last]
    return "".join(lines)


def is_kept(file: str, before: str, edited: str, now: str) -> bool:
    """Whether the file still has all of the edit."""
    try:
        return taken_back(file, before, edited, now) != now
    except SourceError:
        return False


def _address(file: str, lines: list[str], number: int) -> tuple[str, ...]:
    """Locates the value on that line. Another object in the file may have the very same lines."""
    lines = [split_mark(first)[1] for first in lines[:1]] + lines[1:]
    start = sum(map(len, lines[:number]))
    end = start + sum(map(len, lines[number : number + 1]))
    found = (
        (root.text("kind"), root.text("metadata", "name"), *keys)
        for root in (documents("".join(lines)) if is_yaml(file) else ())
        for keys, node in root.walk()
        if node.kind == "scalar" and node.start < end and start < node.end
    )
    return next(found, ())
