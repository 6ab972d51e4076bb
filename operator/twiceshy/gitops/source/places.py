"""A place in the source that gives a setting its value, or that could."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import InvalidOperation
from typing import Any

from twiceshy.api.quantities import parse_quantity
from twiceshy.gitops.source import writing
from twiceshy.gitops.source.tree import Item, Node, Path
from twiceshy.gitops.source.wanted_values import Setting


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    # With dots between the levels.
    key: str
    # Which of the setting's two values it has. Neither, if Git and the cluster disagree.
    has_before: bool
    has_after: bool
    # Gives the file's new text.
    edit: Callable[[], str]
    # False where the value would have to be added.
    is_set: bool = True
    # Why it is edited only if the policy names it.
    doubt: str | None = None
    # Why it is never edited.
    obstacle: str | None = None
    # Other objects that an edit here changes too, as Kind/name.
    shared_with: tuple[str, ...] = ()
    # The value is all of the file, including a byte order mark.
    is_whole_file: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line} ({self.key})"


@dataclass(frozen=True)
class Document:
    file: str
    text: str
    root: Node

    def line_of(self, node: Node) -> int:
        return self.text.count("\n", 0, node.start) + 1

    def place_of(self, node: Node, key: str, before: Any, wanted: Any) -> Place:
        """Of a value that is there."""

        def edit() -> str:
            return writing.remove(self.text, node) if wanted is None else writing.merge(self.text, node, before, wanted)

        has_before, has_after = (
            holds(node, each, is_amount="resources" in key.split(".")) for each in (before, wanted)
        )
        # If a list fits both, it leaves out the very field that differs.
        has_after = has_after and not (has_before and node.kind == "list")
        return Place(self.file, self.line_of(node), key, has_before, has_after, edit, obstacle=_obstacle(node))

    def place_at(self, path: Path, before: Any, wanted: Any) -> Place:
        """Whether or not a value is there."""
        (node, left), key = self.root.deepest(path), dotted(path)
        if not left:
            return self.place_of(node, key, before, wanted)
        is_merged = "has a merge key, through which the value may come" if node.child("<<") else None
        # Kubernetes fills in defaults, so the cluster may have a value that the source lacks. But it adds no container
        # or variable to a whole manifest, which unlike a patch has a selector.
        lacks_an_item = self.root.get("spec", "selector") and any(isinstance(each, Item) for each in left)
        has_no_default = "resources" in path or (path[-1] == "replicas" and before != 1) or path[0] == "data"
        has_moved_on = before is not None and (lacks_an_item or has_no_default or node.child("valueFrom"))
        return Place(
            self.file,
            self.line_of(node),
            key,
            has_before=wanted is not None and not has_moved_on,
            has_after=wanted is None,
            edit=lambda: writing.insert(self.text, node, left, wanted),
            is_set=False,
            obstacle=_obstacle(node) or is_merged,
        )

    def place_for(self, setting: Setting) -> Place:
        return self.place_at(setting.path, setting.before, setting.after)


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def _obstacle(node: Node) -> str | None:
    is_tied = node.is_shared or (node.has_anchor and node.kind == "scalar")
    return "is tied to other values by a YAML anchor" if is_tied else None


def holds(node: Node, value: Any, *, is_amount: bool = False) -> bool:
    """The source may leave out what Kubernetes fills in."""
    if isinstance(value, dict):
        is_whole = all(key.value in value for key, _ in node.entries)
        return (
            node.kind == "mapping"
            and is_whole
            and all(holds(it, value[key.value], is_amount=is_amount) for key, it in node.entries)
        )
    if isinstance(value, list):
        is_as_long = node.kind == "list" and len(node.children) == len(value)
        return is_as_long and all(holds(*pair) for pair in zip(node.children, value, strict=True))
    if value is None or node.kind != "scalar":
        return value is None and node.is_null
    try:
        if is_amount:
            return parse_quantity(node.value) == parse_quantity(str(value))
    except InvalidOperation:
        pass
    return node.value == (str(value).lower() if isinstance(value, bool) else str(value))
