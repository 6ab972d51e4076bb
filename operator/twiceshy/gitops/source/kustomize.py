"""Follow a kustomization from what it applies last down to its resources. The first that sets a value gives it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from twiceshy.api.base import Json
from twiceshy.gitops.source import generators, writing
from twiceshy.gitops.source.commit_files import Files, beside, is_under, is_yaml
from twiceshy.gitops.source.dumping import as_yaml
from twiceshy.gitops.source.images import Image, first_open, part_place
from twiceshy.gitops.source.places import Document, Place, dotted
from twiceshy.gitops.source.tree import Item, Node, Path, documents, inner_documents
from twiceshy.gitops.source.wanted_values import Setting
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.templates import MERGE_KEYS

_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_MAX_KUSTOMIZATIONS = 32
_REMOTE = re.compile(r"://|^git@|^github\.com/")
_WIDE = "its patch may apply to other objects too"


def read_documents(files: Files, file: str) -> list[Document]:
    text = files.read(file) or ""
    roots = (
        item for root in documents(text) for item in (root.items("items") if root.text("kind") == "List" else [root])
    )
    return [Document(file, text, root) for root in roots if root.kind == "mapping"]


def is_kustomization(file: str) -> bool:
    return posixpath.basename(file) in _NAMES


def _resources(it: Document) -> list[str]:
    """What it is built from, the last applied first."""
    return [each.value for key in ("components", "resources", "bases") for each in reversed(it.root.items(key))]


def parts_of(it: Document) -> list[str]:
    return [beside(it.file, each) for each in _resources(it) if not _REMOTE.search(each)]


def layers_of(files: Files, file: str) -> list[Document]:
    """The kustomization, and then all that it is built from."""
    found: dict[str, Document] = {}

    def visit(candidates: list[str]) -> None:
        it = next((each for name in candidates for each in read_documents(files, name)), None)
        if it and it.file not in found and len(found) < _MAX_KUSTOMIZATIONS:
            found[it.file] = it
            for folder in (each for each in parts_of(it) if not is_yaml(each)):
                visit([posixpath.normpath(f"{folder}/{name}") for name in _NAMES])

    visit([file])
    return list(found.values())


def is_object(it: Document, setting: Setting, names: set[str]) -> bool:
    return it.root.text("kind") == setting.kind and it.root.text("metadata", "name") in names


# With the names by which it may know the object.
_Layer = tuple[Document, set[str]]


@dataclass(frozen=True)
class Build:
    """One setting, in what one kustomization builds."""

    files: Files
    layers: list[Document]
    setting: Setting
    # This is the object as the cluster has it.
    obj: Json
    namespace: str

    def place(self) -> Place | None:
        """None if it does not build the object."""
        top, names = self.layers[0], {self.setting.name, source_name(self.setting.name)}
        layers = self._branch(top, names, self._names_it) or self._branch(top, names, _has_a_remote_base)
        found = [each for look in (self._places, self._in_resources) for layer in layers for each in look(*layer)]
        if not any(not each.doubt for each in found):
            return None
        if not (given := [each for each in found if each.is_set]):
            folder, own = posixpath.dirname(top.file) or ".", (each for each in found if not each.doubt)
            place = min(own, key=lambda each: (not is_under(each.file, folder), bool(each.obstacle)))
            return place if is_under(place.file, folder) else self._as_a_patch(top, names, place)
        if self.setting.after is None and given[1:] and not given[0].has_after:
            return replace(given[0], obstacle=f"cannot be removed, because {given[1]} would then give the value")
        return given[0]

    def _as_a_patch(self, top: Document, names: set[str], in_a_base: Place) -> Place:
        """Other overlays are built from the base too, so a new field goes into this one."""
        setting, patches = self.setting, top.root.get("patches")
        name = min(_inner_names(top, names) or names, key=len)
        value = writing.nested(setting.path, setting.after) if setting.after is not None else {}
        patch = {"apiVersion": self.obj.get("apiVersion", "v1"), "kind": setting.kind, "metadata": {"name": name}}
        entry = [{"patch": as_yaml([patch | value])}]
        return replace(
            in_a_base,
            file=top.file,
            line=top.line_of(patches or top.root),
            edit=lambda: writing.extend(top.text, patches or top.root, entry if patches else {"patches": entry}),
            obstacle=None,
        )

    def _branch(
        self,
        layer: Document,
        names: set[str],
        has_it: Callable[[Document, set[str]], bool],
        above: tuple[Document, ...] = (),
    ) -> list[_Layer]:
        """The layers that lead to the object. A branch for another workload or environment may name the same image."""
        inner = _inner_names(layer, names)
        namespace = next(filter(None, (each.root.text("namespace") for each in (*above, layer))), self.namespace)
        if not inner or namespace != self.namespace:
            return []
        below: list[_Layer] = []
        is_found = has_it(layer, names | inner)
        for part in self._layers_under(layer, above):
            found = self._branch(part, inner, has_it, (*above, layer))
            is_found = is_found or bool(found)
            # A component works on what its parent has gathered.
            below += found or ([(part, inner)] if part.root.text("kind") == "Component" else [])
        return [(layer, names | inner), *below] if is_found else []

    def _layers_under(self, layer: Document, above: tuple[Document, ...]) -> list[Document]:
        by_folder = {posixpath.dirname(it.file) or ".": it for it in self.layers if it not in (*above, layer)}
        return [by_folder[each] for each in parts_of(layer) if each in by_folder]

    def _names_it(self, layer: Document, names: set[str]) -> bool:
        return any(not each.doubt for each in (*self._places_by_name(layer, names), *self._in_resources(layer, names)))

    def _places(self, layer: Document, names: set[str]) -> Iterator[Place]:
        if self.setting.is_image:
            for image, place in _in_images(layer, self.setting):
                yield replace(place, shared_with=self._others_with(image, layer, names))
        yield from self._places_by_name(layer, names)

    def _others_with(self, image: str, layer: Document, names: set[str]) -> tuple[str, ...]:
        """An entry of `images` applies to every container of that image in what its kustomization gathers."""
        layers = self.layers if layer.root.text("kind") == "Component" else layers_of(self.files, layer.file)
        own = {name for it in self.layers for name in _inner_names(it, names)} | names
        return tuple(
            f"{it.root.text('kind')}/{it.root.text('metadata', 'name')}"
            for each in layers
            for it in self._manifests(each)
            if not is_object(it, self.setting, own)
            if any(keys[-1] == "image" and Image.parse(node.value).repository == image for keys, node in it.root.walk())
        )

    def _manifests(self, layer: Document) -> Iterator[Document]:
        return (each for file in parts_of(layer) if is_yaml(file) for each in read_documents(self.files, file))

    def _places_by_name(self, layer: Document, names: set[str]) -> Iterator[Place]:
        setting, root = self.setting, layer.root
        if setting.path == ("spec", "replicas"):
            for entry in (each for each in root.items("replicas") if each.text("name") in names):
                yield part_place(layer, entry, "count", "replicas", (setting.before, setting.after))
        for key in ("patchesJson6902", "patches", "patchesStrategicMerge"):
            for entry in reversed(root.items(key)):
                yield from self._in_patch(layer, entry, names)
        for entry in root.items("configMapGenerator") if setting.kind == "ConfigMap" else ():
            if entry.text("name") in names:
                yield from generators.places_in(self.files, layer, entry, setting)

    def _in_resources(self, layer: Document, names: set[str]) -> Iterator[Place]:
        for it in self._manifests(layer):
            if is_object(it, self.setting, names):
                yield it.place_for(self.setting)

    def _in_patch(self, layer: Document, entry: Node, names: set[str]) -> Iterator[Place]:
        setting, target = self.setting, entry.get("target")
        inline = entry if entry.style == "|" else entry.get("patch")
        file, text = layer.file, layer.text
        if not inline:
            file = beside(layer.file, entry.text("path") or entry.value)
            text = self.files.read(file) or ""
        if target and not _may_select(target, setting, names):
            return
        doubt = _WIDE if target and target.text("name") not in names else None
        for patch in (
            Document(file, text, each) for each in (inner_documents(text, inline) if inline else documents(text))
        ):
            if patch.root.kind == "list":
                found = [each for step in reversed(patch.root.items()) for each in self._in_operation(patch, step)]
            else:
                found = [patch.place_for(setting)] if target or is_object(patch, setting, names) else []
            yield from (replace(each, doubt=doubt) for each in found)

    def _in_operation(self, patch: Document, operation: Node) -> Iterator[Place]:
        """Finds the setting in one operation of a JSON patch."""
        setting, value = self.setting, operation.get("value")
        if not value or operation.text("op") not in ("add", "replace"):
            return
        path = _path_of(operation.text("path"), self.obj, value)
        if setting.path[: len(path)] == path and (node := value.get(*setting.path[len(path) :])):
            place = patch.place_of(node, dotted(setting.path), setting.before, setting.after)
            is_whole = node is value and setting.after is None
            yield replace(place, edit=patch.place_of(operation, "", None, None).edit) if is_whole else place


def _inner_names(layer: Document, names: set[str]) -> set[str]:
    """Gives the names as they are before the layer adds its prefix and suffix."""
    prefix, suffix = layer.root.text("namePrefix"), layer.root.text("nameSuffix")
    return {
        it.removeprefix(prefix).removesuffix(suffix) for it in names if it.startswith(prefix) and it.endswith(suffix)
    }


def _has_a_remote_base(layer: Document, _names: set[str]) -> bool:
    return any(map(_REMOTE.search, _resources(layer)))


def _may_select(target: Node, setting: Setting, names: set[str]) -> bool:
    """A name that is a pattern, or a selector, may."""
    name = target.text("name")
    is_named = not name or name in names or bool(re.search(r"[*+|\[(]", name))
    return is_named and target.text("kind") in ("", setting.kind)


def _path_of(pointer: str, obj: Json, value: Node) -> Path:
    """With the names of list items in place of their numbers."""
    path: Path = ()
    node: object = obj
    for step in (each.replace("~1", "/").replace("~0", "~") for each in pointer.split("/")[1:]):
        key = MERGE_KEYS.get(str(path[-1])) if "template" in path else None
        if key and (step == "-" or step.isdecimal()):
            items = node if isinstance(node, list) else []
            node = items[int(step)] if step != "-" and int(step) < len(items) else {}
            is_last = len(path) == pointer.count("/") - 1
            path += (Item(key, value.text(key) if is_last or not isinstance(node, dict) else str(node.get(key))),)
        else:
            path, node = (*path, step), node.get(step) if isinstance(node, dict) else None
    return path


def _in_images(layer: Document, setting: Setting) -> Iterator[tuple[str, Place]]:
    """With the image that the entry applies to. An entry that only renames the image gets the tag too."""
    before, wanted = Image.parse(setting.before), Image.parse(setting.after)
    for entry in layer.root.items("images"):
        if (entry.text("newName") or entry.text("name")) not in (before.repository, wanted.repository):
            continue
        sides = zip(("newName", "newTag", "digest"), zip(before, wanted, strict=True), strict=True)
        parts = [part_place(layer, entry, name, "images", pair) for name, pair in sides if pair[0] != pair[1]]
        if entry.get("newTag") or entry.get("digest") or entry.get("newName"):
            yield entry.text("name"), replace(first_open(parts), is_set=True)
