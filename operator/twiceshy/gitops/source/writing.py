"""Change one node of a YAML or JSON text. Every other character stays."""

import difflib
import re
from typing import Any

from twiceshy.gitops.source.dumping import block_lines, inline
from twiceshy.gitops.source.tree import Item, Node, Path


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    found = re.compile(r"\r?\n|\Z").search(text, at)
    assert found
    return found.start()


def _start_of(text: str, parent: Node, first: Node) -> int:
    """Of the entry that begins with this node. In a block, a list's item begins at its dash."""
    if parent.kind != "list" or parent.is_flow:
        return first.start
    place = parent.children.index(first)
    since = parent.children[place - 1].end if place else _line_start(text, parent.start)
    dash = re.compile(r"^[ \t]*(-)(?=\s)", re.MULTILINE).search(text, since, first.start + 1)
    return dash.start(1) if dash else text.rindex("-", 0, first.start)


def _indent_of(text: str, collection: Node) -> str:
    start = _start_of(text, collection, collection.children[0])
    return " " * (start - _line_start(text, start))


def merge(text: str, node: Node, before: Any, wanted: Any) -> str:
    """Changes only what differs between the two values, so that the source keeps its form and gains no defaults."""
    if before == wanted:
        return text
    if isinstance(before, dict) and isinstance(wanted, dict) and any(key.value in wanted for key, _ in node.entries):
        added = {key: value for key, value in wanted.items() if value != before.get(key) and not node.child(key)}
        text = extend(text, node, added) if added else text
        for key, child in reversed(node.entries):
            is_kept = key.value in wanted
            text = merge(text, child, before.get(key.value), wanted[key.value]) if is_kept else remove(text, child)
        return text
    are_records = isinstance(before, list) and isinstance(wanted, list) and all(isinstance(it, dict) for it in wanted)
    if are_records and node.items() and len(before) == len(wanted) == len(node.children):
        for child, old, new in reversed(list(zip(node.children, before, wanted, strict=True))):
            text = merge(text, child, old, new)
        return text
    return replace(text, node, wanted)


def replace(text: str, node: Node, value: Any) -> str:
    if node.kind == "list" and node.children and isinstance(value, list) and value:
        return _replace_items(text, node, value)
    if node.style == "|" and isinstance(value, str) and (block := _as_block(text, node, value)):
        return text[: node.start] + block + text[node.end :]
    if node.kind in ("mapping", "list") and not node.is_flow and not (node.parent and node.parent.kind == "list"):
        start = text.rindex(":", 0, node.start) + 1
        return f"{text[:start]} {inline(value)}{text[node.end :]}"
    gap = " " if node.start == node.end else ""
    return text[: node.start] + gap + inline(value, node) + text[node.end :]


def _as_block(text: str, node: Node, value: str) -> str | None:
    """None if no plain block can hold it."""
    header, *old = re.split(r"\r?\n", text[node.start : node.end])
    if not old or not re.match(r"\|-?(\s|$)", header) or not re.fullmatch(r"\S(.*[^\n])?\n?", value, re.DOTALL):
        return None
    if not value.replace("\n", "").replace("\t", "").isprintable():
        return None
    indent = " " * min(len(line) - len(line.lstrip(" ")) for line in old if line.strip())
    header = re.sub(r"^\|-?", "|" if value.endswith("\n") else "|-", header)
    return newline_of(text).join([header, *(line and indent + line for line in value.rstrip("\n").split("\n"))])


def _replace_items(text: str, node: Node, wanted: list[Any]) -> str:
    """Those that stay keep their form, and in a block their comments."""
    old, items, like = [each.value for each in node.children], list[str](), node.children[0]
    ends = [each.end if node.is_flow else _line_end(text, each.end) for each in node.children]
    matcher = difflib.SequenceMatcher(None, old, [str(each) for each in wanted], autojunk=False)
    gap = ", " if node.is_flow else f"{newline_of(text)}{_indent_of(text, node)}- "
    if len(old) == len(wanted) and not node.is_flow:
        for child, value in reversed(list(zip(node.children, wanted, strict=True))):
            text = text if child.kind == "scalar" and child.value == str(value) else replace(text, child, value)
        return text
    for tag, first, last, new_first, new_last in matcher.get_opcodes():
        if tag == "equal":
            items.append(text[node.children[first].start : ends[last - 1]])
        else:
            # A number among a command's arguments is still a string.
            items += [inline(each, None if like.value.isdigit() else like) for each in wanted[new_first:new_last]]
    return text[: like.start] + gap.join(items) + text[ends[-1] :]


def nested(path: Path, value: Any) -> Any:
    for step in reversed(path):
        value = [{step.key: step.value, **(value or {})}] if isinstance(step, Item) else {step: value}
    return value


def insert(text: str, node: Node, path: Path, value: Any) -> str:
    """`path` leads from this node to the new value."""
    return extend(text, node, nested(path, value))


def extend(text: str, node: Node, more: dict[str, Any] | list[Any]) -> str:
    if not node.children:
        return replace(text, node, more)
    if node.is_flow:
        at = node.children[-1].end
        return f"{text[:at]}, {inline(more)[1:-1]}{text[at:]}"
    at, lead = _line_end(text, node.end), newline_of(text) + _indent_of(text, node)
    return text[:at] + "".join(lead + line for line in block_lines(more)) + text[at:]


def remove(text: str, node: Node) -> str:
    """With its key, and with what it would leave empty: in a patch, an empty key deletes all that the base has."""
    parent = node.parent
    assert parent
    size = 2 if parent.kind == "mapping" else 1
    if len(parent.children) == size and parent.parent:
        return remove(text, parent)
    place = parent.children.index(node) - size + 1
    start, later = _start_of(text, parent, parent.children[place]), parent.children[place + size :]
    if not parent.is_flow and not text[_line_start(text, start) : start].strip():
        end = _line_end(text, node.end)
        return text[: _line_start(text, start)] + text[end:].removeprefix("\r").removeprefix("\n")
    if later:
        return text[:start] + text[_start_of(text, parent, later[0]) :]
    return text[: parent.children[place - 1].end if place else start] + text[node.end :]
