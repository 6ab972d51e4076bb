"""Fingerprint a workload, to tell later whether anyone changed it, and who."""

from dataclasses import dataclass
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.api.digests import salted
from twiceshy.api.evidence import Aspect, Setting, Snapshot
from twiceshy.api.memory import Record
from twiceshy.api.remediation import Origin
from twiceshy.state import autoscalers, managers
from twiceshy.state.contents import FINGERPRINT_PREFIX
from twiceshy.state.live import Live, once
from twiceshy.state.templates import config_map_names, exact_hash


@once
def _consumed(live: Live) -> list[str]:
    return sorted(config_map_names(live.template["spec"]) & live.config_maps.keys())


def settings_of(live: Live) -> list[Setting]:
    return salted_settings([each for name in _consumed(live) for each in live.contents[name].settings], live)


def salted_settings(settings: list[Setting], live: Live) -> list[Setting]:
    return [
        each.model_copy(update={"value": salted(each.value, live.salt)}) if each.value.startswith("#") else each
        for each in settings
    ]


@once
def snapshot(live: Live) -> Snapshot:
    bare = Snapshot(
        uid=live.target.uid,
        template=exact_hash(live.template),
        replicas=live.workload["spec"].get("replicas"),
        bounds=list(autoscalers.bounds(live.autoscalers[0])) if live.autoscalers else None,
        config_maps={name: live.contents[name].fingerprint for name in _consumed(live)[:256]},
    )
    return bare.model_copy(update=_salted_parts(bare, live.salt))


def _salted_parts(it: Snapshot, salt: str) -> Json:
    config_maps = {name: salted(fingerprint, salt) for name, fingerprint in it.config_maps.items()}
    return {"template": salted(it.template, salt), "config_maps": config_maps}


def migrate(stored: Snapshot | None, live: Live, taken_at: datetime) -> set[str]:
    """Salt what earlier releases left bare.

    Also replace the first release's fingerprints, for each ConfigMap that nobody has written since. Names those.
    """
    if not stored:
        return set()
    renewed = {
        name: live.contents[name].fingerprint
        for name, fingerprint in stored.config_maps.items()
        if not fingerprint.startswith(FINGERPRINT_PREFIX) and name in live.config_maps
        if not any(each.at and each.at > taken_at for each in managers.by_others(live.config_maps[name], "data"))
    }
    stored.config_maps.update(renewed)
    for part, value in _salted_parts(stored, live.salt).items():
        if getattr(stored, part) != value:
            setattr(stored, part, value)
    return set(renewed)


def migrated_origin(origin: Origin, live: Live, made_at: datetime) -> Origin:
    """The very same object unless it has changed, since only a new origin is saved."""
    found = origin.found and origin.found.model_copy(deep=True)
    migrate(found, live, made_at)
    today = origin.model_copy(update={"found": found, "release": salted(origin.release, live.salt)})
    return origin if today == origin else today


def salted_record(record: Record, salt: str) -> Record:
    """A lesson of an earlier release holds bare digests, which would match nothing."""
    if not (lesson := record.lesson):
        return record
    left = lesson.left and lesson.left.model_copy(update=_salted_parts(lesson.left, salt))
    update = {"release": lesson.release and salted(lesson.release, salt), "left": left}
    return record.model_copy(update={"lesson": lesson.model_copy(update=update)})


@dataclass(frozen=True)
class Drift:
    aspect: Aspect
    what: str
    manager: str | None
    by_autoscaler: bool = False

    def __str__(self) -> str:
        return f"{self.manager or 'someone'} changed {self.what}"


def drift(expected: Snapshot, live: Live, since: datetime | None = None) -> list[Drift]:
    """`since` is when the workload was as expected. Nobody is named whose last write is older."""

    def who(obj: Json | None, *path: str) -> str | None:
        write = managers.last_by_others(obj, *path, since=since) if obj else None
        return write.manager if write else None

    if (now := snapshot(live)) == expected:
        return []
    if now.uid != expected.uid:
        return [Drift("Release", f"{live.target} by replacing it", who(live.workload, "spec"))]
    found = []
    if now.template != expected.template:
        found.append(Drift("Release", "the pod template", who(live.workload, "spec", "template")))
    if expected.bounds and now.bounds != expected.bounds:
        what = f"the autoscaler's bounds from {expected.bounds} to {now.bounds or 'none'}"
        scaler = next(iter(live.autoscalers), None)
        field = "minReplicas" if now.bounds and now.bounds[0] != expected.bounds[0] else "maxReplicas"
        found.append(Drift("Replicas", what, who(scaler, "spec", field)))
    elif now.replicas != expected.replicas:
        what = f"replicas from {expected.replicas} to {now.replicas}"
        by_autoscaler = autoscalers.set_the_replicas(live.autoscalers, live.workload)
        found.append(Drift("Replicas", what, who(live.workload, "spec", "replicas"), by_autoscaler))
    # A ConfigMap that only one of two templates names is part of the change of template.
    for name in _consumed(live) if found and found[0].aspect == "Release" else now.config_maps | expected.config_maps:
        before = expected.config_maps.get(name)
        if now.config_maps.get(name) != before and (before or now.template == expected.template):
            found.append(Drift("Config", f"ConfigMap {name}", who(live.config_maps.get(name), "data")))
    return found


def autoscaled(expected: Snapshot, live: Live) -> int:
    """How many replicas an autoscaler has added. Below zero if it has removed some."""
    moved = any(each.by_autoscaler for each in drift(expected, live))
    return live.wanted_pods - (expected.replicas or 0) if moved else 0


def interference(expected: Snapshot, live: Live, since: datetime, *, scaled: bool) -> list[Drift]:
    """An autoscaler going about its work is none, unless the fix was to set replicas past it."""
    fought = scaled and not expected.bounds
    return [each for each in drift(expected, live, since) if fought or not each.by_autoscaler]
