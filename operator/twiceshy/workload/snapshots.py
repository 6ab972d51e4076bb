"""Fingerprint a workload, to tell later whether anyone changed it, and who."""

import contextlib
import re
from dataclasses import dataclass

from twiceshy.model.base import Json, digest
from twiceshy.model.evidence import Aspect, Setting, Snapshot
from twiceshy.model.masking import looks_secret, mask
from twiceshy.workload import autoscalers, files, managers
from twiceshy.workload.live import Live
from twiceshy.workload.templates import config_map_names, exact_hash

_HARMLESS = re.compile(r"-?\d{1,9}(\.\d+)?|true|false|on|off", re.IGNORECASE)


def values_of(config_map: Json) -> dict[str, str]:
    """By key, or by key/field for a file that has fields."""
    values: dict[str, str] = {}
    for key, text in {**config_map.get("data", {}), **config_map.get("binaryData", {})}.items():
        fields = {}
        if key.lower().endswith((".json", ".yaml", ".yml")) or text.lstrip().startswith("{"):
            with contextlib.suppress(files.FileError):
                fields = {f"{key}/{field}": text[span].strip("\"'") for field, span in files.spans(text).items()}
        values |= fields or {key: text}
    return values


def _stand_in(key: str, value: str) -> str:
    if looks_secret(key, value):
        # One byte shows nearly every change, and is too little to check a guess against.
        return f"#{digest(mask(value) if mask(value) != value else '')}{digest(value, 2)}"
    return value if _HARMLESS.fullmatch(value) else f"#{digest(value)}"


def _consumed(live: Live) -> list[str]:
    return sorted(config_map_names(live.template["spec"]) & live.config_maps.keys())


def settings_of(live: Live) -> list[Setting]:
    return [
        Setting(config_map=name, key=key, value=_stand_in(key, value))
        for name in _consumed(live)
        for key, value in values_of(live.config_maps[name]).items()
    ]


def snapshot(live: Live) -> Snapshot:
    def fingerprint(name: str) -> str:
        return digest({key: _stand_in(key, value) for key, value in values_of(live.config_maps[name]).items()})

    return Snapshot(
        uid=live.target.uid,
        template=exact_hash(live.template),
        replicas=live.workload["spec"].get("replicas"),
        bounds=list(autoscalers.bounds(live.autoscalers[0])) if live.autoscalers else None,
        config_maps={name: fingerprint(name) for name in _consumed(live)[:256]},
    )


@dataclass(frozen=True)
class Drift:
    aspect: Aspect
    what: str
    manager: str | None

    @property
    def by_autoscaler(self) -> bool:
        return self.aspect == "Replicas" and self.manager in managers.AUTOSCALERS

    def __str__(self) -> str:
        return f"{self.manager or 'someone'} changed {self.what}"


def drift(expected: Snapshot, live: Live) -> list[Drift]:
    def who(obj: Json | None, *path: str) -> str | None:
        write = managers.last_by_others(obj, *path) if obj else None
        return write.manager if write else None

    now = snapshot(live)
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
        found.append(Drift("Replicas", what, who(live.workload, "spec", "replicas")))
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


def interference(expected: Snapshot, live: Live, *, scaled: bool) -> list[Drift]:
    """An autoscaler going about its work is none, unless the fix was to set replicas past it."""
    fought = scaled and not expected.bounds
    return [each for each in drift(expected, live) if fought or not each.by_autoscaler]
