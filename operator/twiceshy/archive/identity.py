"""Work out which stored write-up each imported one replaces."""

from collections import defaultdict
from dataclasses import dataclass, field

from twiceshy.api.write_up import WriteUp
from twiceshy.archive.files import Reading, holds_records

# The share of words that two texts must have in common to be versions of one write-up.
_ALIKE = 0.6
_ALIKE_UNDER_ONE_TITLE = 0.4


@dataclass
class Changes:
    new: list[WriteUp] = field(default_factory=list)
    updated: list[WriteUp] = field(default_factory=list)
    unchanged: list[WriteUp] = field(default_factory=list)
    # Stored ones that would otherwise be there twice.
    replaced: list[WriteUp] = field(default_factory=list)
    # Where two files claim one id.
    clashes: list[str] = field(default_factory=list)


def _alike(one: WriteUp, other: WriteUp) -> bool:
    ours, theirs = (set(f"{each.title} {each.text}".lower().split()) for each in (one, other))
    # A title such as "Post-mortem" tells nothing.
    same_title = one.title == other.title and len(one.title.split()) >= 3
    return len(ours & theirs) >= (_ALIKE_UNDER_ONE_TITLE if same_title else _ALIKE) * len(ours | theirs)


def _is_anothers(write_up: WriteUp, holder: WriteUp | None) -> bool:
    """Two folders can each have an `outage.md`. An id of its own, though, names the same write-up anywhere."""
    if not holder or holder.file == write_up.file or write_up.slot.startswith("="):
        return False
    return not _alike(holder, write_up)


def plan_import(reading: Reading, stored: list[WriteUp]) -> Changes:
    by_key = {each.key: each for each in stored}
    by_place = defaultdict(list)
    for each in stored:
        by_place[each.file, each.slot].append(each)
    changes, taken = Changes(), set[str]()
    first_read: dict[str, WriteUp] = {}
    for read in reading.write_ups:
        first = first_read.setdefault(read.key, read)
        if first is not read and (first.title, first.text) == (read.title, read.text):
            changes.clashes.append(f"{read.id} in {read.source} is the same as in {first.source}, and is stored once")
            continue
        write_up = read.model_copy()
        earlier = [each for each in by_place[read.file, read.slot] if each.key not in taken]
        if same := next((each for each in earlier if each.namespace == read.namespace), None):
            write_up.id, write_up.source = same.id, max(same.source, read.source, key=len)
        copy = 1
        while write_up.key in taken or _is_anothers(write_up, by_key.get(write_up.key)):
            copy += 1
            write_up.id = f"{read.id}~{copy}"
        taken.add(write_up.key)
        before = by_key.get(write_up.key)
        if copy > 1:
            changes.clashes.append(f"{read.id} in {read.source} is stored as {write_up.id}: another file has that id")
        elif before and before.file != write_up.file and not _alike(before, write_up):
            changes.clashes.append(f"{read.id} in {read.source} replaces the one from {before.source}: {before.title}")
        (changes.new if not before else changes.unchanged if before == write_up else changes.updated).append(write_up)
        # Limiting a write-up to a namespace, or lifting the limit, moves it.
        changes.replaced += [each for each in earlier if (each.namespace is None) != (read.namespace is None)]

    # Records without ids go by their number, so a file that got shorter would leave copies of its last ones.
    # So would a write-up whose id was corrected.
    namespaces = {each.namespace for each in reading.write_ups}
    changes.replaced += [
        each
        for each in stored
        if each.file in reading.whole_files
        and each.namespace in namespaces
        and not (each.slot.startswith("=") and holds_records(each.source))
        and each.key not in taken
    ]
    return changes
