"""Choose the one place for each setting, and edit it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from twiceshy.api.git import SourcePlace
from twiceshy.api.remediation import Change
from twiceshy.gitops.source import helm_values, kustomize
from twiceshy.gitops.source.commit_files import Files, SourceError, is_under, is_yaml
from twiceshy.gitops.source.images import Image
from twiceshy.gitops.source.places import Document, Place
from twiceshy.gitops.source.tree import Item, Path
from twiceshy.gitops.source.wanted_values import Setting, as_stored, restart_setting, settings_for
from twiceshy.gitops.source.whole_objects import edit_whole
from twiceshy.gitops.trackers import source_of
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live

_LISTED = 6
# An image may be given in this many parts.
_EDITS_EACH = 3
_HOW_TO_NAME = "Name the right one under git.places in the policy, or narrow git.path"


@dataclass
class Edits:
    # By file. Empty if the source has all the values already.
    texts: dict[str, str] = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    # What a reviewer must know.
    remarks: list[str] = field(default_factory=list)
    # The values that the source seems to have already. Something that twiceshy cannot see may override them.
    left_out: list[str] = field(default_factory=list)


def edits_for(
    files: Files, live: Live, changes: list[Change], marker: Change | None, named: list[SourcePlace]
) -> Edits:
    """With a `marker`, the pods are rolled too where they need it. Raises SourceError or UnreadError."""
    editor, settings = _Editor(replace(files, edited={}), live, named), settings_for(live, changes)
    editor.edits.left_out = [str(each) for each in settings if editor.has_already(each)]
    for setting in settings:
        editor.make(setting)
    for change in (each for each in changes if each.is_whole):
        place = edit_whole(editor.files, live, change)
        (editor.edits.places if place else editor.edits.left_out).append(place or change.subject)
    if editor.edits.places and (restart := restart_setting(live, marker, settings)):
        try:
            editor.make(restart)
        except SourceError:
            editor.edits.remarks.append("Nothing here replaces the pods. Restart them once the new values have arrived")
    # One place may give several values, such as a request and a limit.
    for setting in settings:
        if undone := next((each for each in editor.open_places(setting)), None):
            raise SourceError(f"{undone} would have to hold two values at once; make the change by hand")
    return replace(editor.edits, texts=editor.files.edited)


def place_of_image(files: Files, live: Live, named: list[SourcePlace]) -> Place:
    """Where a rollback would be made. Raises SourceError or UnreadError."""
    container, target = live.template["spec"]["containers"][0], live.target
    path: Path = (*TEMPLATE, "spec", "containers", Item("name", container["name"]), "image")
    another = f"{Image.parse(container['image']).repository}:another"
    setting = as_stored(Setting(target.kind, target.name, path, container["image"], another), live)
    return _checked(_Editor(files, live, named).open_places(setting)[0], setting)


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
    live: Live
    named: list[SourcePlace]
    edits: Edits = field(default_factory=Edits)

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
        if not is_under(place.file, self.files.root):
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
        if named := next((each for each in self.named if each.field in (None, setting.field)), None):
            return self._named(named, found, setting)
        if not found and setting.after is None and self.files.edited:
            return None
        if not found:
            raise SourceError(
                f"no manifest, kustomization or Helm value under {self.files.root} gives {setting}. "
                "Correct git.path in the policy, or name the place under git.places"
            )
        sure = [each for each in found if not each.doubt]
        if len(sure) == 1:
            return sure[0]
        listed = ", ".join(map(str, (sure or found)[:_LISTED]))
        why = "may be at" if sure else f"was found only where {found[0].doubt}:"
        raise SourceError(f"{setting} {why} {listed}. {_HOW_TO_NAME}")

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
        return helm_values.value_sets(self.files, source.name if source else None)

    def _in_values(self, setting: Setting) -> list[Place]:
        # A chart seldom gives a list of ports or rules as it is.
        if setting.kind in AROUND and isinstance(setting.before or setting.after, list):
            return []
        return helm_values.places_for(self._value_sets(), setting)
