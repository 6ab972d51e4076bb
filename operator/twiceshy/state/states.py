"""A workload's state: its pod template, and what matters of each object that belongs to it."""

from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import MAX_KEYS, MAX_PARTS, MAX_VALUE_KEPT, Part, State
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state.history import History
from twiceshy.state.kinds.object_kind import as_json
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.live import Live, once
from twiceshy.state.sealing import Sealer
from twiceshy.state.templates import release_digest, without_restarts

# Of all values together. The longest are left out first.
_KEPT_IN_ALL = 128 * 1024


def read_by(template: Json, obj: Json) -> dict[str, str]:
    """What matters of an object to the template's pods."""
    return OBJECTS[obj["kind"]].part(template, obj)


def _recorded(live: Live) -> dict[Ref, Json]:
    """Its ConfigMaps."""
    return dict([each for each in live.parts.items() if each[0].kind == CONFIG_MAP][:MAX_PARTS])


def state_digest(live: Live, salt: str, history: History | None = None) -> str:
    """Of the clear values, so that it does not change with what a later version takes for a secret."""
    read = {ref.name: [read_by(live.template, it), _opaque(live.template, it)] for ref, it in _recorded(live).items()}
    own = digest([live.target.kind, release_digest(live.template, salt), salt, read], 16)
    return with_objects(own, parts_around(live, salt, history))


def with_objects(own: str, around: list[Part]) -> str:
    """A digest's second half stands for the objects around the workload, so that it can be replaced by itself."""
    first = own.partition("-")[0]
    return f"{first}-{digest([[each.ref, each.data] for each in around])}" if around else first


def parts_around(live: Live, salt: str, history: History | None = None) -> list[Part]:
    """A kind that cannot be read just now counts as it was last seen."""
    history = history or live.history
    last = history.current.spec.state.objects if history and history.checkpoints else None
    seen = [part_of(it, live, salt) for ref, it in live.parts.items() if ref.kind != CONFIG_MAP]
    unread = [each for each in last or () if each.kind not in live.covered]
    parts, room = sorted([*seen, *unread], key=lambda each: each.ref)[:MAX_PARTS], _KEPT_IN_ALL
    for part in sorted(seen, key=lambda each: sum(map(len, each.data.values()))):
        if (room := room - sum(map(len, part.data.values()))) < 0:
            part.data = {key: as_json(Sealer(salt, ()).whole(text)) for key, text in part.data.items()}
    return parts


def part_of(obj: Json, live: Live, salt: str) -> Part:
    """Of an object around the workload."""
    data = _sealed_values(Sealer(salt, live.secrets()), obj)
    return Part(kind=obj["kind"], name=obj["metadata"]["name"], data=data)


def _sealed_values(sealer: Sealer, obj: Json) -> dict[str, str]:
    values = OBJECTS[obj["kind"]].values({}, obj)
    return {
        key: as_json(sealer.template(value, (key,)) if len(text) <= MAX_VALUE_KEPT else sealer.whole(text))
        for key, value in sorted(values.items())
        for text in [as_json(value)]
    }


def _opaque(template: Json, obj: Json) -> dict[str, str]:
    return OBJECTS[obj["kind"]].opaque(template, obj)


def rest_of(template: Json, obj: Json, salt: str) -> str | None:
    """The digest of what no Checkpoint keeps."""
    rest = [*_opaque(template, obj).items(), *list(read_by(template, obj).items())[MAX_KEYS:]]
    return digest([salt, rest], 16) if rest else None


def state_of(live: Live, salt: str, history: History | None = None) -> State:
    sealer, room, objects = Sealer(salt, live.secrets()), _KEPT_IN_ALL, _recorded(live)
    parts = {ref: Part(name=ref.name, rest=rest_of(live.template, obj, salt)) for ref, obj in objects.items()}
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
    return State.of(
        sealer.template(without_restarts(live.template)), [*parts.values(), *parts_around(live, salt, history)]
    )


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
    for obj in (obj for ref, obj in live.objects.items() if ref.kind in AROUND):
        sealer = Sealer("", known)
        _sealed_values(sealer, obj)
        held += [("", secret) for secret in sealer.secrets.values()]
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
