"""How two states of a workload differ, for people."""

import difflib
import itertools
import json
import re
from collections.abc import Collection, Iterator

from twiceshy.api.base import cut
from twiceshy.api.checkpoint import Part, State
from twiceshy.api.evidence import Difference, RecentChange
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.diffs import difference, differences, masked_differences
from twiceshy.state.files.editing import fields_in
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.strategy import STRATEGY
from twiceshy.state.sealing import shown
from twiceshy.state.stamps import unstamped

# More than a plan holds, so that it can say that some are left out.
_COUNTED = 128
_SUMMARY_LENGTH = 80


def _difference(field: str, before: str | None, after: str | None) -> Difference:
    old, new = ("unset" if each is None else shown(each) or '""' for each in (before, after))
    return difference(field, old, new)


def value_differences(key: str, before: str | None, after: str | None) -> Iterator[Difference]:
    """Of sealed texts: by field in a file that has fields, and else by line."""
    if before == after:
        return
    old, new = ({each.path: each.value for each in fields_in(key, text or "")} for text in (before, after))
    if old and new and old != new:
        paths = (path for path in old | new if old.get(path) != new.get(path))
        yield from (_difference(f"{key}/{path}", old.get(path), new.get(path)) for path in paths)
    elif before and after and "\n" in before.strip() + after.strip():
        lines = before.split("\n"), after.split("\n")
        for how, start, end, new_start, new_end in difflib.SequenceMatcher(None, *lines).get_opcodes():
            if how != "equal":
                sides = (" ".join(map(str.strip, each)) for each in (lines[0][start:end], lines[1][new_start:new_end]))
                yield _difference(f"{key} line {new_start + 1}", *sides)
    else:
        yield _difference(key, before, after)


def key_in(field: str) -> str:
    """The key that a difference in an object is in."""
    return re.split("[/ ]", field)[0]


def json_differences(key: str, before: str | None, after: str | None) -> Iterator[Difference]:
    """Of a sealed value of an object around the workload, by field."""
    old, new = (dict(_fields(json.loads(text))) if text else {} for text in (before, after))
    paths = [path for path in old | new if old.get(path) != new.get(path)]
    for path in paths:
        yield _difference("/".join(filter(None, (key, ".".join(path)))), old.get(path), new.get(path))
    if not paths and before != after:
        yield _difference(key, before, after)


def _fields(node: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """An empty value is a field too, because an empty selector or rule means everything."""
    if isinstance(node, list) and node and all(isinstance(each, dict) for each in node):
        node = {str(place): each for place, each in enumerate(node)}
    if isinstance(node, dict) and node:
        for key, child in node.items():
            yield from _fields(child, (*path, key))
    else:
        yield path, node if isinstance(node, str) else json.dumps(node)


def part_differences(old: Part | None, new: Part | None) -> list[Difference]:
    before, after = (each.data if each else {} for each in (old, new))
    compare = json_differences if any(each and each.kind for each in (old, new)) else value_differences
    keys = sorted(before | after, key=lambda key: (compare is json_differences and _is_secondary(key), key))
    found = (it for key in keys for it in compare(key, before.get(key), after.get(key)))
    rest = [Difference(field="its binary data or further keys", from_="as before", to="changed")]
    return [*(rest if (old and old.rest) != (new and new.rest) else []), *itertools.islice(found, _COUNTED)]


def _is_secondary(key: str) -> bool:
    """What says least about an object that came or went is shown last."""
    return key not in ("ports", "selector", "podSelector", "policyTypes", "ingress", "egress", "rules")


def successors(old: State, new: State) -> dict[Ref, Ref]:
    """For each object that took another's place in the template, as a hash-suffixed ConfigMap does, that other."""
    gone, added = old.parts.keys() - new.parts.keys(), new.parts.keys() - old.parts.keys()
    renamed = {values for path, values in differences(old.template, new.template).items() if path[-1] == "name"}
    return {
        later: ref for later in added for ref in gone if ref.kind == later.kind and (ref.name, later.name) in renamed
    }


def changes_between(old: State, new: State, stamps: Collection[str] = ()) -> list[RecentChange]:
    """A change is the difference of two states. These do not say when it was made, or by whom."""
    old, new = unstamped(old, stamps), unstamped(new, stamps)
    found, replaced, is_released = [], successors(old, new), old.template != new.template
    for ref in sorted((old.parts | new.parts).keys() - replaced.values()):
        before, after = old.parts.get(replaced.get(ref, ref)), new.parts.get(ref)
        # A ConfigMap that only one of two templates names is part of the change of template.
        is_its_own = not is_released or (before and after) or ref.kind != CONFIG_MAP
        if is_its_own and (edits := part_differences(before, after)):
            what = f"{ref.kind} {ref.name}" if ref.kind != STRATEGY else "its strategy"
            remark = " (deleted)" if not after else " (added)" if not before and after.kind else ""
            what += f" in place of {replaced[ref].name}" if ref in replaced else remark
            change = RecentChange(aspect="Config", what=what, name=ref.name, differences=edits)
            change.kind, change.details = (after or old.parts[ref]).kind, [str(each) for each in edits]
            change.is_added, change.is_deleted = bool(change.kind and not before) or None, not after or None
            found.append(change)
    if is_released:
        edits = masked_differences(old.template, new.template)
        details = [str(each) for each in edits] or ["the order or form of a list"]
        found.append(RecentChange(aspect="Release", what="the pod template", details=details, differences=edits))
    return found


def fields_of(change: RecentChange) -> set[tuple[str | None, str, str]]:
    """A generated ConfigMap counts as one under all its names."""
    return {(change.kind, source_name(change.name or ""), each.field) for each in change.differences or ()}


def summary_of(changes: list[RecentChange]) -> str:
    details = [f"{it.what}: {each}" if it.kind else each for it in changes for each in it.details]
    more = f" (and {len(details) - 1} more)" if details[1:] else ""
    return cut(details[0].removeprefix("containers."), _SUMMARY_LENGTH) + more if details else ""
