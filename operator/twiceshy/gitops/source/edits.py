"""Choose the one place for each setting, and edit it."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from twiceshy.api.git import Commit, SourcePlace
from twiceshy.api.remediation import Change
from twiceshy.gitops.deployers import Deployer
from twiceshy.gitops.source import helm_values, kustomize
from twiceshy.gitops.source.blockers import unblock
from twiceshy.gitops.source.commit_files import Files, SourceError, Texts, is_under, is_yaml
from twiceshy.gitops.source.environments import OVERRIDES, deployer_in, is_a_charts_own, unused_files, value_files
from twiceshy.gitops.source.images import Image
from twiceshy.gitops.source.places import Document, Place
from twiceshy.gitops.source.restarts import needs_a_restart
from twiceshy.gitops.source.wanted_values import Setting, restart_setting, settings_for
from twiceshy.gitops.trackers import source_of
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live

_LISTED = 6
# An image may be given in this many parts.
_EDITS_EACH = 3
_HOW_TO_NAME = "Name the right one under git.places in the policy, or narrow git.path"


@dataclass(frozen=True)
class Subject:
    """The workload, and what else is known of its source."""

    live: Live
    # With it, the pods are rolled too where they need it.
    marker: Change | None = None
    named: list[SourcePlace] = field(default_factory=list)
    deployer: Deployer | None = None


@dataclass
class Edits:
    texts: Texts = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    reverts: list[Commit] = field(default_factory=list)
    # What a reviewer must know.
    remarks: list[str] = field(default_factory=list)
    # The values that the source has already, though the cluster had others. Something unknown may override them.
    left_out: list[str] = field(default_factory=list)


def edits_for(files: Files, it: Subject, changes: list[Change]) -> Edits:
    """Give new values where they are set. Raises SourceError or UnreadError."""
    editor, settings = _Editor(replace(files, edited={}), it), settings_for(it.live, changes)
    for setting in settings:
        _require_no_override(editor.files, it, setting)
    editor.edits.left_out = [str(each) for each in settings if editor.has_already(each)]
    for setting in settings:
        editor.make(setting)
    # One place may give several values, such as a request and a limit.
    for setting in settings:
        if undone := next((each for each in editor.open_places(setting)), None):
            raise SourceError(f"{undone} would have to hold two values at once; make the change by hand")
    return finished(editor.files, it, settings, editor.edits)


def finished(files: Files, it: Subject, settings: list[Setting], edits: Edits) -> Edits:
    """With all else that it takes for the edited files to reach the pods."""
    if not files.edited:
        return edits
    if needs_a_restart(files, it.live, settings) and (restart := restart_setting(it.live, it.marker)):
        try:
            _Editor(files, replace(it, named=[]), edits).make(restart)
        except SourceError:
            edits.remarks.append("Nothing here is sure to replace the pods. Restart them once the values have arrived")
    edits.remarks[:0] = unblock(files, it.live, it.deployer, settings)
    return replace(edits, texts={file: text for file, text in files.edited.items() if text != files.texts[file]})


def _require_no_override(files: Files, it: Subject, setting: Setting) -> None:
    """What Flux or Argo CD sets on top of a kustomization wins over all of it."""
    deployer, by = deployer_in(files, it.live, it.deployer), None
    image = Image.parse(setting.before).repository.rpartition("/")[2] if setting.is_image else None
    is_replicas = setting.path == ("spec", "replicas")
    if deployer and image and image in (each.rpartition("/")[2] for each in deployer.images):
        by = str(deployer)
    if deployer and is_replicas and any(setting.name.endswith(each) for each in deployer.replicas):
        by = str(deployer)
    for file in (each for each in files.names if posixpath.basename(each).startswith(OVERRIDES)):
        own = kustomize.read_documents(files, file) if file not in unused_files(files, it.live, it.deployer) else []
        if image and any(
            image in each.value for document in own for each in document.root.items("kustomize", "images")
        ):
            by = file
    if by:
        raise SourceError(f"{by} sets {setting} on top of the source; make the change there")


def _rank(files: Files, values: Document, used: list[str]) -> int | None:
    """The higher wins. None for values of which it is not known when Helm gets them."""
    if values.root.parent or values.root.start > values.text.find("values: |") >= 0:
        return len(used) + 1 + posixpath.basename(values.file).startswith(OVERRIDES)
    return used.index(values.file) + 1 if values.file in used else 0 if is_a_charts_own(files, values.file) else None


def _checked(place: Place, setting: Setting) -> Place:
    if place.obstacle:
        raise SourceError(f"{setting} is at {place}, which {place.obstacle}; make the change by hand")
    if not place.has_before:
        raise SourceError(
            f"{setting} is at {place}, which has another value than the cluster. "
            "Git may have moved on, or something overrides it"
        )
    return place


@dataclass
class _Editor:
    files: Files
    subject: Subject
    edits: Edits = field(default_factory=Edits)

    @property
    def live(self) -> Live:
        return self.subject.live

    def make(self, setting: Setting) -> None:
        for part in self._parts(setting):
            for _ in range(_EDITS_EACH):
                if not (place := next(iter(self.open_places(part)), None)):
                    break
                self.files.write(place.file, _checked(place, part).edit(), is_whole=place.is_whole_file)
                self.edits.places.append(str(place))
                self.edits.remarks += [it for it in self._side_effects(place) if it not in self.edits.remarks]

    def _side_effects(self, place: Place) -> Iterator[str]:
        if place.shared_with:
            yield f"This also changes the image of {', '.join(place.shared_with[:_LISTED])}, which is not verified"
        is_a_default = is_a_charts_own(self.files, place.file) and unused_files(
            self.files, self.live, self.subject.deployer
        )
        if is_a_default:
            yield f"{place.file} has the chart's defaults. Every environment that does not set {place.key} changes too"
        elif not is_under(place.file, self.files.root):
            yield f"{place.file} is outside this workload's own path. Whatever else is built from it changes too"

    def has_already(self, setting: Setting) -> bool:
        """Whether any part of it needs no edit."""
        try:
            return len(self.open_places(setting)) < len(self._parts(setting))
        except SourceError:
            return False

    def open_places(self, setting: Setting) -> list[Place]:
        """Those that lack the new value."""
        return [place for part in self._parts(setting) if (place := self._place(part)) and not place.has_after]

    def _parts(self, setting: Setting) -> list[Setting]:
        return (
            [setting]
            if self._in_manifests(setting) or self._in_values(setting)
            else helm_values.by_field(setting) or [setting]
        )

    def _place(self, setting: Setting) -> Place | None:
        """None for a value to remove that no Helm value gives."""
        found = self._in_manifests(setting) or self._in_values(setting)
        if named := next((each for each in self.subject.named if each.field in (None, setting.field)), None):
            return self._named(named, found, setting)
        if not found and setting.after is None and self.files.edited:
            return None
        if not found:
            raise SourceError(
                f"no manifest, kustomization or Helm value under {self.files.root} gives {setting}. "
                "Correct git.path in the policy, or name the place under git.places"
            )
        sure = [each for each in found if not each.doubt]
        if len(sure) == 1 or (len({each.key for each in sure}) == 1 and self._knows_which_wins(sure)):
            return self._unless_overridden(sure[0], setting)
        listed = ", ".join(map(str, (sure or found)[:_LISTED]))
        why = "may be at" if sure else f"was found only where {found[0].doubt}:"
        raise SourceError(f"{setting} {why} {listed}. {_HOW_TO_NAME}")

    def _knows_which_wins(self, places: list[Place]) -> bool:
        """Value sets come in the order in which they win, if it is known which files Helm is given."""
        used, sets = value_files(self.files, self.live, self.subject.deployer), self._value_sets()
        known = (each.file for each in sets if _rank(self.files, each, used or []) is not None)
        return used is not None and {each.file for each in places} <= {*known}

    def _unless_overridden(self, place: Place, setting: Setting) -> Place:
        deployer, files = self.subject.deployer, self.files
        value: Any = deployer.values if deployer else {}
        for key in () if place.key in value else place.key.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        whole_files = [it.file for it in self._value_sets() if it.root.parent is None]
        is_a_file = place.file in whole_files
        if value and is_a_file:
            raise SourceError(f"{deployer} sets {place.key} on top of {place.file}; make the change there")
        others = (each for each in whole_files if each != place.file)
        rivals = [each for each in others if not is_a_charts_own(files, each) and "values" in posixpath.basename(each)]
        is_unknown = is_a_file and value_files(files, self.live, deployer) is None
        if is_unknown and rivals and not is_a_charts_own(files, place.file):
            raise SourceError(f"{setting} is at {place}, which may be another environment's file. {_HOW_TO_NAME}")
        return place

    def _named(self, named: SourcePlace, found: list[Place], setting: Setting) -> Place:
        file = named.file_under(self.files.root)
        fitting = [each for each in found if file in (None, each.file) and named.key in (None, each.key)]
        if len(fitting) == 1:
            return fitting[0]
        sets = [each for each in self._value_sets() if file in (None, each.file) and each.root.kind == "mapping"]
        if named.key and len(sets) == 1:
            return helm_values.named_place(sets[0], named.key, setting)
        listed = ", ".join(map(str, found[:_LISTED])) or "none"
        raise SourceError(f"git.places in the policy does not name one place for {setting}. These were found: {listed}")

    def _in_manifests(self, setting: Setting) -> list[Place]:
        """One for each kustomization that builds the object, or else for each manifest of it."""
        files, obj = self.files, self.live.object(setting.kind, setting.name) or {}
        builds = [kustomize.layers_of(files, each) for each in files.names if kustomize.is_kustomization(each)]
        parts = {each.file for layers in builds for each in layers[1:]}
        tops = (layers for layers in builds if layers and layers[0].file not in parts)
        places = (kustomize.Build(files, layers, setting, obj, self.live.namespace).place() for layers in tops)
        found = list(filter(None, places))
        if not found and not builds:
            found = [
                it.place_for(setting)
                for file in filter(is_yaml, files.names)
                for it in kustomize.read_documents(files, file)
                if kustomize.is_object(it, setting, {setting.name}) and not helm_values.is_template(files, file)
                if it.root.text("metadata", "namespace") in ("", self.live.namespace)
            ]
        return list({str(each): each for each in found}.values())

    def _value_sets(self) -> list[Document]:
        source = source_of(self.live.workload)
        files, deployer = self.files, self.subject.deployer
        unused, used = unused_files(files, self.live, deployer), value_files(files, self.live, deployer) or []
        sets = helm_values.value_sets(files, source.name if source else None)
        own = (it for it in sets if it.file not in unused and (it.file in files.names or it.file in used))
        return sorted(own, key=lambda each: -(_rank(files, each, used) or 0))

    def _in_values(self, setting: Setting) -> list[Place]:
        # A chart seldom gives a list of ports or rules as it is.
        if setting.kind in AROUND and isinstance(setting.before or setting.after, list):
            return []
        sets = self._value_sets()
        order = [each.file for each in sets]
        defaults = {each for each in order if is_a_charts_own(self.files, each)}
        return sorted(helm_values.places_for(sets, setting, defaults), key=lambda each: order.index(each.file))
