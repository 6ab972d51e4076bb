"""YAML and JSON as a tree that knows where each node stands in the text. No alias is expanded."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import yaml

from twiceshy.state.files.field import MAX_DEPTH
from twiceshy.state.files.nested import LOADER, as_yaml

# Bytes that are no UTF-8 are kept as these, so that they are written back as they were.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Item(NamedTuple):
    """The item of a list that has this value under this key."""

    key: str
    value: str

    def __str__(self) -> str:
        return self.value


Step = str | Item
Path = tuple[Step, ...]


@dataclass(eq=False)
class Node:
    kind: Literal["scalar", "mapping", "list", "alias"]
    start: int
    end: int
    parent: "Node | None" = None
    value: str = ""
    # A scalar's quote, or its | or >.
    style: str = ""
    is_flow: bool = False
    has_anchor: bool = False
    # True once an alias refers to it.
    is_aliased: bool = False
    # A mapping's keys and values, in turn.
    children: list["Node"] = field(default_factory=list)

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and not self.style and self.value in ("", "~", "null")

    @property
    def is_shared(self) -> bool:
        return self.kind == "alias" or self.is_aliased or bool(self.parent and self.parent.is_shared)

    @property
    def entries(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.kind == "mapping" else []

    @property
    def plain(self) -> Any:
        """As dicts, lists and texts."""
        if self.kind == "mapping":
            return {key.value: value.plain for key, value in self.entries}
        if self.kind == "list":
            return [each.plain for each in self.children]
        return None if self.is_null else False if self.value == "false" and not self.style else self.value

    def child(self, step: Step) -> "Node | None":
        if isinstance(step, Item):
            return next((each for each in reversed(self.items()) if each.text(step.key) == step.value), None)
        return next((value for key, value in reversed(self.entries) if key.value == step), None)

    def get(self, *path: Step) -> "Node | None":
        node, left = self.deepest(path)
        return None if left else node

    def deepest(self, path: Path) -> tuple["Node", Path]:
        """The last node on the way, and the steps that are left."""
        child = self.child(path[0]) if path else None
        return child.deepest(path[1:]) if child else (self, path)

    def text(self, *path: Step) -> str:
        node = self.get(*path)
        return node.value if node else ""

    def items(self, *path: Step) -> list["Node"]:
        node = self.get(*path)
        return node.children if node and node.kind == "list" else []

    def walk(self, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """Every value under it, with the keys that lead there. A list's items go by name, or else by number."""
        named = ((each.text("name") or str(place), each) for place, each in enumerate(self.items()))
        for key, child in (*((key.value, value) for key, value in self.entries), *named):
            yield (*keys, key), child
            yield from child.walk((*keys, key))


@functools.lru_cache(64)
def documents(text: str, start: int = 0, end: int | None = None) -> tuple[Node, ...]:
    """None if it is no YAML, as a chart's template is not."""
    try:
        return tuple(_built(text, start, yaml.parse(as_yaml(_NOT_UTF8.sub("\ufffd", text[start:end])), LOADER)))
    except yaml.YAMLError:
        return ()


def inner_documents(text: str, node: Node | None) -> tuple[Node, ...]:
    """Of YAML that stands in a block of text, as an inline patch does."""
    if not node or node.style != "|" or not (header := re.match(r"[^\n]*\n", text[node.start : node.end])):
        return ()
    return documents(text, node.start + header.end(), node.end)


def _built(text: str, shift: int, events: Iterator[yaml.Event]) -> Iterator[Node]:
    around: list[Node] = []
    anchors: dict[str, Node] = {}
    for event in events:
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index + shift, event.end_mark.index + shift
        if isinstance(event, yaml.CollectionEndEvent):
            node = around.pop()
            # The parser ends a block where the next thing begins, comments and all.
            node.end = end if node.is_flow else node.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            node = Node("alias", start, end, around[-1] if around else None)
            if node.parent:
                node.parent.children.append(node)
            _describe(node, event, text, anchors)
            if isinstance(event, yaml.CollectionStartEvent):
                around.append(node)
            if len(around) > MAX_DEPTH:
                raise yaml.YAMLError("too deep")
        else:
            continue
        if not around:
            yield node


def _describe(node: Node, event: yaml.NodeEvent, text: str, anchors: dict[str, Node]) -> None:
    if isinstance(event, yaml.AliasEvent):
        anchors.get(str(event.anchor), node).is_aliased = True
        return
    if event.anchor:
        anchors[event.anchor], node.has_anchor = node, True
    if isinstance(event, yaml.ScalarEvent):
        node.kind, node.value, node.style = "scalar", event.value, event.style or ""
        node.end = node.start + len(text[node.start : node.end].rstrip())
    elif isinstance(event, yaml.CollectionStartEvent):
        node.kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
        node.is_flow = bool(event.flow_style)
