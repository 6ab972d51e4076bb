"""Whether a piece of a commit is about this workload, judged by the names on the way to it."""

import posixpath
import re
from collections.abc import Iterable
from enum import IntEnum

from twiceshy.gitops.revert.hunks import Hunk
from twiceshy.gitops.source.images import Image
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live
from twiceshy.state.targets.target_kind import referenced_by
from twiceshy.state.templates import containers

_NAMING_LABELS = ("app", "app.kubernetes.io/name", "app.kubernetes.io/component", "app.kubernetes.io/instance")
# They say how other objects are rendered, and are no part of any workload.
_RENDERS = ("HelmRelease", "Application", "ApplicationSet", "Kustomization", "Component", "OCIRepository")
# As in WEB_TAG or webImage.
_OF_AN_IMAGE = ("tag", "version", "image", "digest", "sha")
_Words = tuple[str, ...]


class Belongs(IntEnum):
    TO_ANOTHER = 0
    # Within this workload's part stands another's name, as in a list of the services that it calls.
    PERHAPS = 1
    UNKNOWN = 2
    TO_IT = 3


def _words(name: str) -> _Words:
    return tuple(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", posixpath.basename(name)).lower()))


def _fit(label: _Words, name: _Words, *, is_a_file: bool = False) -> int:
    """A release's prefix or an environment's suffix may have been added to a name. A file's may hold more."""
    if not label or not name:
        return 0
    if "".join(label) == "".join(name):
        return 100
    if label in (name[: len(label)], name[-len(label) :]):
        return len(label)
    return len(name) * (is_a_file and any(label[at : at + len(name)] == name for at in range(len(label))))


def _aliases(live: Live) -> set[_Words]:
    images = (Image.parse(each.get("image", "")).repository for each in containers(live.template["spec"]))
    return {*map(_words, images), *(_words(live.labels[each]) for each in _NAMING_LABELS if each in live.labels)}


class Belonging:
    def __init__(self, states: Iterable[Live], others: list[Live], unused: set[str]) -> None:
        """`states` are the workload before and after. `unused` are the files that it is known not to be built from."""
        live, *_ = states = list(states)
        held = (obj for it in states for obj in (it.workload, referenced_by(it.workload), *it.objects.values()) if obj)
        self._objects = {(each["kind"], _words(source_name(each["metadata"]["name"]))) for each in held}
        self._name, self._namespace, self._unused = _words(live.target.name), live.namespace, unused
        self._others = {_words(each.target.name) for each in others} - {self._name}
        ours, theirs = ({alias for each in side for alias in _aliases(each)} for side in (states, others))
        self._aliases, self._their_aliases = ours - theirs - self._others, theirs - ours - {self._name}

    def leaning(self, label: str, *, is_a_file: bool = False) -> int:
        """Above 0 if it names this workload, the more the surer, and below 0 if it names another."""
        words = tuple(each for each in _words(label) if each not in _OF_AN_IMAGE)
        whole = _words(label)
        ours, theirs = (
            max(
                2 * max((_fit(each, it, is_a_file=is_a_file) for it in names for each in (words, whole)), default=0),
                int(whole in aliases),
            )
            for names, aliases in (({self._name}, self._aliases), (self._others, self._their_aliases))
        )
        return ours if ours > theirs else -theirs if theirs > ours else 0

    def names_its_namespace(self, label: str) -> bool:
        return bool({*_words(label)} & {*_words(self._namespace)})

    def of(self, hunk: Hunk) -> Belongs:
        it = hunk.identity
        if hunk.file in self._unused or hunk.file.lower().endswith(".md"):
            return Belongs.TO_ANOTHER
        if it.name and it.kind not in _RENDERS:
            is_its = any(kind == it.kind and _fit(_words(it.name), name) for kind, name in self._objects)
            is_exact = (it.kind, _words(it.name)) in self._objects
            is_here = it.namespace in ("", self._namespace) or not is_exact or not hunk.keys
            return (
                Belongs.TO_IT if is_its and is_here and (is_exact or self.leaning(it.name) >= 0) else Belongs.TO_ANOTHER
            )
        path = posixpath.splitext(hunk.file)[0].split("/")
        leanings = [*(self.leaning(each, is_a_file=True) for each in path), *map(self.leaning, (it.name, *hunk.keys))]
        if not (named := list(filter(None, leanings))):
            return Belongs.UNKNOWN
        return Belongs.TO_IT if named[-1] > 0 else Belongs.PERHAPS if max(named) > 1 else Belongs.TO_ANOTHER


def are_parallel(one: Hunk, other: Hunk) -> bool:
    """Whether they set the same thing for two workloads or environments."""
    if one.file != other.file:
        return bool(one.keys) and one.keys == other.keys and one.identity.kind == other.identity.kind
    if len(one.address) != len(other.address) or one.address == other.address:
        return False
    return one.keys[-1:] == other.keys[-1:]
