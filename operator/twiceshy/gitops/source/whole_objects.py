"""Remove an object's manifest from the source, or add one beside the workload's."""

import re

from twiceshy.api.base import Json
from twiceshy.api.remediation import Change
from twiceshy.gitops.source import helm_values, kustomize
from twiceshy.gitops.source.commit_files import Files, SourceError, is_yaml
from twiceshy.gitops.source.dumping import as_yaml
from twiceshy.gitops.source.places import Document
from twiceshy.gitops.source.writing import newline_of
from twiceshy.state.fields import GoneError
from twiceshy.state.kinds.object_kind import METADATA_KEYS
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.sealing import SEAL
from twiceshy.state.writes import after

_SEPARATOR = re.compile(r"^---[^\n]*\n?", re.MULTILINE)
# The tool that applies the manifest adds these again.
_OF_A_TOOL = re.compile(r"\.fluxcd\.io/|^argocd\.argoproj\.io/(tracking-id|instance)$")
_BY_HAND = "revert the commit that made the change, or make it by hand"


def _manifests(files: Files, kind: str, name: str, namespace: str) -> list[Document]:
    layers = (it for each in files.names if kustomize.is_kustomization(each) for it in kustomize.layers_of(files, each))
    names = dict.fromkeys(filter(is_yaml, (*files.names, *(part for it in layers for part in kustomize.parts_of(it)))))
    return [
        it
        for file in names
        for it in kustomize.read_documents(files, file)
        if (it.root.text("kind"), it.root.text("metadata", "name")) == (kind, name)
        if it.root.text("metadata", "namespace") in ("", namespace) and not helm_values.is_template(files, file)
    ]


def _only(found: list[Document], what: str, files: Files) -> Document:
    if len(found) != 1:
        where = (
            f"is in {' and '.join(each.file for each in found[:4])}" if found else f"has no manifest under {files.root}"
        )
        raise SourceError(f"{what} {where}; {_BY_HAND}")
    if found[0].root.is_flow or found[0].root.parent:
        raise SourceError(f"{what} is no YAML document of its own in {found[0].file}; {_BY_HAND}")
    return found[0]


def edit_whole(files: Files, live: Live, change: Change) -> str | None:
    """Gives the place that it has edited, or None if the source has the object already. Raises SourceError."""
    own = _manifests(files, change.kind, change.name, live.namespace)
    if change.to is None:
        it = _only(own, change.subject, files)
        files.write(it.file, _without(it, change.subject), is_whole=False)
        return f"{it.file}:{it.line_of(it.root)} ({change.subject} is removed)"
    if own:
        return None
    # A patch of the workload has no selector.
    whole = [
        it
        for it in _manifests(files, live.target.kind, live.target.name, live.namespace)
        if it.root.get("spec", "selector")
    ]
    it, newline = _only(whole, str(live.target), files), newline_of(whole[0].text)
    added = as_yaml([_manifest(live, change, it.root.text("metadata", "namespace"))]).replace("\n", newline)
    files.write(it.file, f"{it.text.rstrip()}{newline}---{newline}{added}", is_whole=False)
    return f"{it.file} ({change.subject} is added)"


def _without(it: Document, subject: str) -> str:
    """A kustomization may list the file, so it stays even if nothing is left in it."""
    separators = list(_SEPARATOR.finditer(it.text))
    before = next((each for each in reversed(separators) if each.end() <= it.root.start), None)
    later = next((each for each in separators if each.start() >= it.root.end), None)
    if later:
        return it.text[: before.end() if before else 0] + it.text[later.end() :]
    rest = it.text[: before.start() if before else 0]
    return rest if rest.strip() else f"# {subject} was removed, so this file can be deleted.{newline_of(it.text)}"


def _manifest(live: Live, change: Change, namespace: str) -> Json:
    if SEAL.search(str(change.content and change.content.to)):
        raise SourceError(f"{change.subject} holds what looks like a secret, which must not reach Git")
    try:
        obj, kind = after(live, [change]).objects[change.ref], OBJECTS[change.kind]
    except GoneError as error:
        raise SourceError(str(error)) from error
    notes = {
        key: {name: it for name, it in obj["metadata"].get(key, {}).items() if not _OF_A_TOOL.search(name)}
        for key in METADATA_KEYS
    }
    metadata = {"name": change.name, "namespace": namespace, **notes}
    spec = {key: value for key, value in obj["spec"].items() if key not in kind.assigned or value == "None"}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {key: it for key, it in metadata.items() if it},
        "spec": spec,
    }
