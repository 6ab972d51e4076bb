"""An edit of a file, as the few lines that it replaces. So no other line, secret or not, is stored or remembered."""

import difflib
from collections.abc import Iterator

from twiceshy.api.edits import LONGEST_VALUE


def _count(text: str, passage: str) -> int:
    """Of whole lines, which may overlap. 2 stands for any more."""
    whole, wanted = f"\n{text}\n", f"\n{passage}\n"
    return 0 if (first := whole.find(wanted)) < 0 else 1 + (whole.find(wanted, first + 1) >= 0)


def _is_applied(text: str, before: str, after: str) -> bool:
    # Lines that were only added leave the old ones in place.
    return bool(_count(text, after)) and _count(text, before) == _count(after, before)


def passages_between(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each has as many neighbouring lines as it takes to tell where it goes. They apply in this order."""
    lines, wanted = before.split("\n"), after.split("\n")
    edits = difflib.SequenceMatcher(None, lines.copy(), wanted).get_opcodes()
    for _, start, end, new_start, new_end in reversed([each for each in edits if each[0] != "equal"]):
        text, old, new = "\n".join(lines), lines[start:end], wanted[new_start:new_end]
        while True:
            sides = "\n".join(old), "\n".join(new)
            is_clear = old and new and _count(text, sides[0]) == 1 and not _is_applied(text, *sides)
            if is_clear or len(sides[0]) > LONGEST_VALUE:
                break
            if start:
                start -= 1
                old, new = [lines[start], *old], [lines[start], *new]
            else:
                old, new, end = [*old, lines[end]], [*new, lines[end]], end + 1
        lines[start:end] = new
        yield sides


def with_passage(text: str, before: str, after: str) -> str | None:
    """The same text if it has the new lines already. None unless it has the old ones exactly once."""
    if _is_applied(text, before, after):
        return text
    return f"\n{text}\n".replace(f"\n{before}\n", f"\n{after}\n")[1:-1] if _count(text, before) == 1 else None
