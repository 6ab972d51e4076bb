"""The places in an entry of kustomize's `configMapGenerator`."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from twiceshy.gitops.source import writing
from twiceshy.gitops.source.commit_files import Files, beside
from twiceshy.gitops.source.places import Document, Place
from twiceshy.gitops.source.tree import Node
from twiceshy.gitops.source.wanted_values import Setting

_NOT_ONE_LINE = "cannot hold a value of several lines"


def places_in(files: Files, kustomization: Document, entry: Node, setting: Setting) -> Iterator[Place]:
    """Those that have the key, and then where it would be added."""
    key = str(setting.path[-1])
    for literal in (each for each in entry.items("literals") if each.value.partition("=")[0] == key):
        yield _in_literal(kustomization, literal, key, setting)
    for source in (each.value for each in entry.items("files")):
        name, _, path = source.rpartition("=")
        file = beside(kustomization.file, path)
        if (name or posixpath.basename(path)) == key and (text := files.read_whole(file)) is not None:
            node = next(each for each in entry.items("files") if each.value == source)
            yield _whole_file(kustomization, node, file, text, setting)
    env_files = [beside(kustomization.file, each.value) for each in (*entry.items("envs"), entry.get("env")) if each]
    in_env_files = [_in_env_file(file, text, key, setting) for file in env_files if (text := files.read(file))]
    yield from (each for each in in_env_files if each.is_set)
    yield (
        _new_literal(kustomization, entry, key, setting)
        if entry.get("literals") or not in_env_files
        else in_env_files[0]
    )


def _literal(key: str, value: str | None) -> str | None:
    """kustomize takes one pair of quotes off."""
    if value is None:
        return None
    return f'{key}="{value}"' if re.fullmatch(r"""(["']).*\1""", value, re.DOTALL) else f"{key}={value}"


def _in_literal(kustomization: Document, node: Node, key: str, setting: Setting) -> Place:
    quote = found[1] if (found := re.fullmatch(r"""[^=]*=(["']).*\1""", node.value, re.DOTALL)) else None
    sides = (
        it if it is None else f"{key}={quote}{it}{quote}" if quote else _literal(key, it)
        for it in (setting.before, setting.after)
    )
    return kustomization.place_of(node, f"configMapGenerator.literals.{key}", *sides)


def _new_literal(kustomization: Document, entry: Node, key: str, setting: Setting) -> Place:
    more, literals = [_literal(key, setting.after)], entry.get("literals")
    return Place(
        kustomization.file,
        kustomization.line_of(entry),
        f"configMapGenerator.literals.{key}",
        has_before=setting.before is None,
        has_after=setting.after is None,
        edit=lambda: writing.extend(kustomization.text, literals or entry, more if literals else {"literals": more}),
        is_set=False,
    )


def _whole_file(kustomization: Document, node: Node, file: str, text: str, setting: Setting) -> Place:
    place = Place(file, 1, setting.field, text == setting.before, text == setting.after, lambda: str(setting.after))
    if setting.after is None:
        return replace(place, file=kustomization.file, edit=lambda: writing.remove(kustomization.text, node))
    return replace(place, is_whole_file=True)


def _in_env_file(file: str, text: str, key: str, setting: Setting) -> Place:
    """kustomize takes all after the = as it stands, quotes and # too."""
    line = re.search(rf"^[ \t]*{re.escape(key)}=(?P<value>[^\r\n]*)(\r?\n)?", text, re.MULTILINE)
    obstacle = _NOT_ONE_LINE if re.search(r"[\r\n]", setting.after or "") else None
    value, newline = line["value"] if line else None, writing.newline_of(text)

    def edit() -> str:
        if not line:
            return f"{text}{'' if text.endswith(newline) else newline}{key}={setting.after}{newline}"
        start, end = line.span() if setting.after is None else line.span("value")
        return text[:start] + (setting.after or "") + text[end:]

    number = text.count("\n", 0, line.start() if line else len(text)) + 1
    return Place(
        file, number, key, value == setting.before, value == setting.after, edit, bool(line), obstacle=obstacle
    )
