"""Fingerprint a workload, to tell later whether anyone changed it, and who."""

from dataclasses import dataclass, replace
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.api.digests import salted
from twiceshy.api.evidence import Aspect, Setting, Snapshot
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state import autoscalers, managers, stamps
from twiceshy.state.config_readers import is_mounted_whole
from twiceshy.state.contents import contents_of
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live, once
from twiceshy.state.revisions import Revision
from twiceshy.state.templates import exact_hash, without_stamps
from twiceshy.state.uptake import started_at


@once
def _without_stamps(live: Live) -> dict[Ref, Json]:
    def bare(obj: Json, section: str, keys: set[str]) -> Json:
        return (
            obj | {section: {key: it for key, it in obj.get(section, {}).items() if key not in keys}} if keys else obj
        )

    return {
        ref: bare(obj, OBJECTS[ref.kind].section, stamps.keys_of(ref, live.stamps)) for ref, obj in live.parts.items()
    }


def settings_of(live: Live) -> list[Setting]:
    config_maps = (obj for ref, obj in _without_stamps(live).items() if ref.kind == CONFIG_MAP)
    return salted_settings([each for obj in config_maps for each in contents_of(obj).settings], live)


def salted_settings(settings: list[Setting], live: Live) -> list[Setting]:
    return [
        each.model_copy(update={"value": salted(each.value, live.salt)}) if each.value.startswith("#") else each
        for each in settings
    ]


@once
def snapshot(live: Live) -> Snapshot:
    parts = {
        ref: OBJECTS[ref.kind].fingerprint(live.template, obj) for ref, obj in list(_without_stamps(live).items())[:256]
    }
    bare = Snapshot(
        uid=live.target.uid,
        template=exact_hash(live.template),
        replicas=live.workload["spec"].get("replicas"),
        bounds=list(autoscalers.bounds(live.autoscalers[0])) if live.autoscalers else None,
        config_maps={ref.name: text for ref, text in parts.items() if ref.kind == CONFIG_MAP},
        objects={str(ref): text for ref, text in parts.items() if ref.kind != CONFIG_MAP} or None,
        stamps=stamps.of_objects(live.stamps) or None,
        kinds=sorted(live.covered) or None,
    )
    return bare.model_copy(update=salted_parts(bare, live.salt))


def as_seen_by(earlier: Snapshot, live: Live) -> Live:
    """Two snapshots compare only if they leave out the same stamps and the same kinds."""
    if live.covered - {*(earlier.kinds or ())}:
        live = replace(live, covered=live.covered & {*(earlier.kinds or ())})
    return live.with_stamps((live.stamps - {*stamps.of_objects(live.stamps)}) | {*(earlier.stamps or ())})


def salted_parts(it: Snapshot, salt: str) -> Json:
    config_maps = {name: salted(fingerprint, salt) for name, fingerprint in it.config_maps.items()}
    objects = {name: salted(fingerprint, salt) for name, fingerprint in (it.objects or {}).items()}
    return {"template": salted(it.template, salt), "config_maps": config_maps, "objects": objects or None}


@dataclass(frozen=True)
class Drift:
    aspect: Aspect
    what: str
    manager: str | None
    by_autoscaler: bool = False
    # The object, if it is not the workload itself.
    ref: Ref | None = None
    # When that manager wrote, if the cluster recorded it.
    at: datetime | None = None

    def __str__(self) -> str:
        return f"{self.manager or 'someone'} changed {self.what}"


def drift(expected: Snapshot, live: Live, since: datetime | None = None) -> list[Drift]:
    """`since` is when the workload was as expected. Nobody is named whose last write is older."""

    def written(aspect: Aspect, what: str, obj: Json | None, *path: str) -> Drift:
        write = managers.last_by_others(obj, *path, since=since) if obj else None
        return Drift(aspect, what, write.manager, at=write.at) if write else Drift(aspect, what, None)

    if (now := snapshot(as_seen_by(expected, live))) == expected:
        return []
    if now.uid != expected.uid:
        return [written("Release", f"{live.target} by replacing it", live.workload, "spec")]
    found = []
    if now.template != expected.template:
        found.append(written("Release", "the pod template", live.workload, "spec", "template"))
    if expected.bounds and now.bounds != expected.bounds:
        what = f"the autoscaler's bounds from {expected.bounds} to {now.bounds or 'none'}"
        scaler = next(iter(live.autoscalers), None)
        field = "minReplicas" if now.bounds and now.bounds[0] != expected.bounds[0] else "maxReplicas"
        found.append(written("Replicas", what, scaler, "spec", field))
    elif now.replicas != expected.replicas:
        what = f"replicas from {expected.replicas} to {now.replicas}"
        by_autoscaler = autoscalers.set_the_replicas(live.autoscalers, live.workload)
        found.append(replace(written("Replicas", what, live.workload, "spec", "replicas"), by_autoscaler=by_autoscaler))
    # An object that only one of two templates names is part of the change of template.
    before, after = expected.parts, now.parts
    for ref in sorted(
        before.keys() | after.keys() if now.template == expected.template else before.keys() & after.keys()
    ):
        if before.get(ref) != after.get(ref) and (ref.kind == CONFIG_MAP or ref.kind in live.covered):
            edit = written("Config", f"{ref.kind} {ref.name}", live.object(*ref), OBJECTS[ref.kind].section)
            found.append(replace(edit, ref=ref))
    return found


def autoscaled(expected: Snapshot, live: Live) -> int:
    """How many replicas an autoscaler has added. Below zero if it has removed some."""
    moved = any(each.by_autoscaler for each in drift(expected, live))
    return live.wanted_pods - (expected.replicas or 0) if moved else 0


def interference(expected: Snapshot, live: Live, since: datetime, *, scaled: bool) -> list[Drift]:
    """An autoscaler going about its work is none, unless the fix was to set replicas past it."""
    fought = scaled and not expected.bounds
    return [each for each in drift(expected, live, since) if fought or not each.by_autoscaler]


def is_a_restart(it: Drift, expected: Snapshot, live: Live) -> bool:
    """Whether the pod template differs from the expected one only by what replaces the pods."""
    if it.aspect != "Release" or live.target.uid != expected.uid or not (old := revision_of(expected, live)):
        return False
    return without_stamps(old.template, live.stamps) == without_stamps(live.template, live.stamps)


def revision_of(earlier: Snapshot, live: Live) -> Revision | None:
    return next((it for it in live.revisions if salted(exact_hash(it.template), it.salt) == earlier.template), None)


def is_unread(it: Drift, live: Live) -> bool:
    """Whether it is an edit that no pod can have read, and that no pod is about to."""
    if not it.ref or not (obj := live.objects.get(it.ref)) or not (kind := OBJECTS[it.ref.kind]).rolls_pods:
        return False
    write = managers.last_by_others(obj, kind.section)
    if not write or not write.at or live.is_rolling or is_mounted_whole(live.template["spec"], it.ref.name):
        return False
    return all(started_at(pod) < write.at for pod in live.pods)
