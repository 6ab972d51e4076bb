"""Find a setting among Helm values. No chart is rendered, so a value is known by its key and by what it holds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from twiceshy.gitops.source.commit_files import Files, is_yaml
from twiceshy.gitops.source.images import Image, first_open, part_place
from twiceshy.gitops.source.kustomize import is_kustomization, read_documents
from twiceshy.gitops.source.places import Document, Place, dotted
from twiceshy.gitops.source.tree import Node, inner_documents
from twiceshy.gitops.source.wanted_values import RESTART_PATH, Setting
from twiceshy.state.files.editing import fields_in

# Charts put a workload's own values under these. Any other key around a value may stand for another workload.
_USUAL = {
    *("app", "autoscaling", "config", "configmap", "container", "containers", "controller", "controllers", "daemonset"),
    *(
        "data",
        "deployment",
        "env",
        "environment",
        "envvars",
        "settings",
        "extraenv",
        "extraenvvars",
        "global",
        "hpa",
        "image",
        "main",
        "statefulset",
    ),
    *("limits", "primary", "requests", "resources"),
}
_OTHER_NAMES = {"replicas": ("replicacount",)}
_ANOTHERS = "its key may stand for another workload"
Keys = tuple[str, ...]


def relaxed(key: str) -> str:
    """So that DB_POOL, db-pool and dbPool are one key."""
    return re.sub(r"[\W_]", "", key.lower())


def is_template(files: Files, file: str) -> bool:
    chart, found, _ = f"/{file}".rpartition("/templates/")
    return bool(found) and f"{chart}/Chart.yaml"[1:] in files.all_names


def value_sets(files: Files, release: str | None) -> list[Document]:
    """Values files, and the values inside other objects. Of several releases, only those of the workload's own."""
    found: list[tuple[str | None, Document]] = []
    for file in (each for each in files.all_names if is_yaml(each) and not is_template(files, each)):
        for it in read_documents(files, file):
            is_bare = not (it.root.get("apiVersion") or is_kustomization(file) or it.root.get("helm", "parameters"))
            name = it.root.text("metadata", "name") or None
            found += [(name, replace(it, root=root)) for root in ([it.root] if is_bare else _values_in(it))]
    is_known = any(name == release for name, _ in found if name)
    return [it for name, it in found if not is_known or name in (None, release)]


def _values_in(it: Document) -> Iterator[Node]:
    root = it.root
    holders = [root.get("spec", "values")] if root.text("kind") == "HelmRelease" else []
    holders.append(root.get("helm", "parameters"))
    holders += [each.get("valuesInline") for each in root.items("helmCharts")]
    if root.text("kind") == "Application":
        for source in filter(None, (root.get("spec", "source"), *root.items("spec", "sources"))):
            holders += [source.get("helm", key) for key in ("valuesObject", "parameters")]
            holders += inner_documents(it.text, source.get("helm", "values"))
    return filter(None, holders)


def _values(it: Document) -> Iterator[tuple[Keys, Node]]:
    """A parameter's name is its path, and an item with a name and a value is that name's value."""
    for keys, node in it.root.walk():
        is_pair = keys[-1] == "value" and keys[1:] and node.parent and node.parent.text("name") == keys[-2]
        if is_pair and it.root.kind == "list":
            yield tuple(keys[0].split(".")), node
        elif not (node.get("name") and node.get("value")):
            yield keys[:-1] if is_pair else keys, node


def places_for(sets: list[Document], setting: Setting, defaults: set[str]) -> list[Place]:
    """Those that hold one of its values, and those in other files that would override one of these."""
    found = [each for it in sets for each in _candidates(it, setting)]
    holding = [each for each in found if each.has_before or each.has_after]
    keys = {each.key for each in holding}
    # Whatever overrides a chart's own defaults comes first.
    rivals = (each for each in found if each.key in keys and each.file not in defaults)
    return [*holding, *(each for each in rivals if each not in holding)] or [each for each in found if not each.doubt]


def named_place(it: Document, key: str, setting: Setting) -> Place:
    """At the key that the policy gives."""
    sides = setting.before, setting.after
    if setting.is_image and "tag" in key.lower().rpartition(".")[2]:
        sides = Image.parse(setting.before).tag, Image.parse(setting.after).tag
    node = next((node for keys, node in _values(it) if dotted(keys) == key), None)
    return it.place_of(node, key, *sides) if node else it.place_at(tuple(key.split(".")), *sides)


def _candidates(it: Document, setting: Setting) -> Iterator[Place]:
    names = {relaxed(setting.field), *_OTHER_NAMES.get(setting.field, ())}
    is_named_by_the_app = setting.kind == "ConfigMap" or "env" in setting.path
    found: list[tuple[Keys, Node, Place]] = []
    for keys, node in _values(it):
        last, place = relaxed(keys[-1]), None
        if setting.is_image:
            place = _of_an_image(it, keys, node, setting)
        elif setting.path == RESTART_PATH:
            place = (
                part_place(it, node, setting.field, dotted(keys), (setting.before, setting.after))
                if last == "podannotations"
                else None
            )
        elif is_named_by_the_app and {last, relaxed("".join(keys[-2:]))} & names:
            place = _of_a_variable(it, keys, node, setting)
        elif last in names and _has_the_same_parent(keys, setting):
            place = it.place_of(node, dotted(keys), setting.before, setting.after)
        if place:
            spelled = 1 + (last not in names) if is_named_by_the_app else 1 + len(setting.path[5:-1])
            found.append((keys[:-spelled], node, place))
    # Two workloads of one chart often run the same image.
    alone = [node for _, node, _ in found if _names_the_repository(node, setting)]
    for outer, node, place in found:
        is_sure = alone == [node] or all(_is_own(each, setting) for each in outer)
        yield place if is_sure else replace(place, doubt=_ANOTHERS)


def _of_a_variable(it: Document, keys: Keys, node: Node, setting: Setting) -> Place:
    before, wanted = (each.get("value") if isinstance(each, dict) else each for each in (setting.before, setting.after))
    place = it.place_of(node, dotted(keys), before, wanted)
    if wanted is None and node.parent and node.parent.text("name") == keys[-1]:
        return replace(place, edit=it.place_of(node.parent, "", None, None).edit)
    return place


def _has_the_same_parent(keys: Keys, setting: Setting) -> bool:
    """Inside a container, a chart passes its values on as they are."""
    inside = tuple(map(str, setting.path[5:]))
    return not inside[1:] or keys[-len(inside) :] == inside


def _is_own(key: str, setting: Setting) -> bool:
    """A workload's name usually ends with that of its part of the chart, and a ConfigMap's may go on with `config`."""
    steps, name = {relaxed(str(each)) for each in setting.path}, relaxed(setting.name)
    ends = (relaxed(key) + each for each in (("", *_USUAL) if setting.kind == "ConfigMap" else ("",)))
    return relaxed(key) in {*_USUAL, *steps} or name.endswith(tuple(ends))


def _repository_beside(node: Node) -> Node | None:
    siblings = (node.parent.get(name) for name in ("repository", "name", "image")) if node.parent else ()
    return next(
        (
            each
            for each in siblings
            if each and each.kind == "scalar" and each is not node and "." not in each.value.rpartition("/")[2]
        ),
        None,
    )


def _names_the_repository(node: Node, setting: Setting) -> bool:
    if not setting.is_image:
        return False
    named = _repository_beside(node)
    return (
        f"/{Image.parse(setting.before).repository}".endswith(f"/{named.value}")
        if named
        else node.value == setting.before
    )


def _of_an_image(it: Document, keys: Keys, node: Node, setting: Setting) -> Place | None:
    before, wanted, last = Image.parse(setting.before), Image.parse(setting.after), relaxed(keys[-1])
    if (
        last == "image"
        and Image.parse(node.value).repository in (before.repository, wanted.repository)
        and ":" in node.value
    ):
        return it.place_of(node, dotted(keys), setting.before, setting.after)
    if last not in ("tag", "imagetag"):
        return None
    repository = _repository_beside(node)
    if repository and not any(f"/{each.repository}".endswith(f"/{repository.value}") for each in (before, wanted)):
        return None
    has_digest = "@" in node.value or not (node.parent and node.parent.get("digest"))
    tags = (f"{each.tag}@{each.digest}" if has_digest and each.digest else each.tag for each in (before, wanted))
    parts = [it.place_of(node, dotted(keys), *tags)]
    if node.parent and not has_digest and before.digest != wanted.digest:
        parts.append(part_place(it, node.parent, "digest", dotted(keys[:-1]), (before.digest, wanted.digest)))
    if before.repository != wanted.repository:
        # The registry may be a value of its own.
        named = repository.value if repository else ""
        registry = min((each.repository.removesuffix(named) for each in (before, wanted)), key=len)
        if not repository or not all(each.repository.startswith(registry) for each in (before, wanted)):
            return replace(parts[0], has_after=False, obstacle="gives only a part of what changes in the image")
        sides = (each.repository.removeprefix(registry) for each in (before, wanted))
        parts.append(it.place_of(repository, dotted(keys), *sides))
    return first_open(parts)


def by_field(setting: Setting) -> list[Setting]:
    """A chart often builds a config file from single values. None unless only values of its fields differ."""
    if setting.kind != "ConfigMap" or not (setting.before and setting.after):
        return []
    before, wanted = (
        {it.path: it.value for it in fields_in(setting.field, side)} for side in (setting.before, setting.after)
    )
    changed = (path for path in before if before.keys() == wanted.keys() and before[path] != wanted[path])
    return [
        replace(setting, path=(*setting.path, *it.split(".")), before=before[it], after=wanted[it]) for it in changed
    ]
