"""A workload's state: its pod template, and what matters of each object that belongs to it."""

from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import MAX_KEYS, MAX_PARTS, MAX_VALUE_KEPT, Part, State
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live, once
from twiceshy.state.sealing import Sealer
from twiceshy.state.templates import release_digest, without_restarts

# Of all values together. The longest are left out first.
_KEPT_IN_ALL = 128 * 1024


def read_by(template: Json, obj: Json) -> dict[str, str]:
    """What matters of an object to the template's pods."""
    return OBJECTS[obj["kind"]].part(template, obj)


def _recorded(live: Live) -> dict[Ref, Json]:
    return dict(list(live.parts.items())[:MAX_PARTS])


def state_digest(live: Live, salt: str) -> str:
    """Of the clear values, so that it does not change with what a later version takes for a secret."""
    read = {
        ref.name if ref.kind == CONFIG_MAP else str(ref): [read_by(live.template, obj), _opaque(live.template, obj)]
        for ref, obj in _recorded(live).items()
    }
    return digest([live.target.kind, release_digest(live.template, salt), salt, read], 16)


def _opaque(template: Json, obj: Json) -> dict[str, str]:
    return OBJECTS[obj["kind"]].opaque(template, obj)


def rest_of(template: Json, obj: Json, salt: str) -> str | None:
    """The digest of what no Checkpoint keeps."""
    rest = [*_opaque(template, obj).items(), *list(read_by(template, obj).items())[MAX_KEYS:]]
    return digest([salt, rest], 16) if rest else None


def state_of(live: Live, salt: str) -> State:
    sealer, room, objects = Sealer(salt, live.secrets()), _KEPT_IN_ALL, _recorded(live)
    parts = {
        ref: Part(
            kind=None if ref.kind == CONFIG_MAP else ref.kind, name=ref.name, rest=rest_of(live.template, obj, salt)
        )
        for ref, obj in objects.items()
    }
    values = [
        (ref, key, text)
        for ref, obj in objects.items()
        for key, text in list(read_by(live.template, obj).items())[:MAX_KEYS]
    ]
    for ref, key, text in sorted(values, key=lambda each: len(each[2])):
        room -= len(text)
        parts[ref].data[key] = sealed_value(sealer, key, text) if room >= 0 else sealer.whole(text)
        # A seal can be longer than its secret.
        room -= max(len(parts[ref].data[key]) - len(text), 0)
    return State.of(sealer.template(without_restarts(live.template)), parts.values())


def sealed_value(sealer: Sealer, key: str, text: str) -> str:
    return sealer.value(key, text) if len(text) <= MAX_VALUE_KEPT else sealer.whole(text)


@once
def _holdings(live: Live) -> list[tuple[str, str]]:
    """All that a seal could stand for in the live objects, each with the UID of the object that holds it."""
    known, held = live.secrets() if live.workload else [], []
    for config_map in live.config_maps.values():
        sealer = Sealer("", known)
        for key, text in sorted(config_map.get("data", {}).items())[:MAX_KEYS]:
            sealer.whole(text)
            sealed_value(sealer, key, text)
        held += [(config_map["metadata"]["uid"], secret) for secret in (*sealer.secrets.values(), *sealer.parts)]
    if live.workload:
        sealer = Sealer("", known)
        sealer.template([live.template, *(each.template for each in live.revisions)])
        held += [(live.target.uid, secret) for secret in (*sealer.secrets.values(), *sealer.parts, *known)]
    return held


def held_secrets(live: Live) -> set[str]:
    return {secret for _, secret in _holdings(live)}


@once
def secrets_by_seal(live: Live) -> dict[str, str]:
    """Also by the seals in the plans of earlier releases, which were salted with the holder's UID."""
    return {Sealer(salt, ()).whole(secret): secret for uid, secret in _holdings(live) for salt in (uid, live.salt)}
