"""A workload's state: its pod template, and what that reads of ConfigMaps."""

from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import MAX_CONFIG_MAPS, MAX_KEYS, MAX_VALUE_KEPT, Configuration, State
from twiceshy.state.live import Live, once
from twiceshy.state.sealing import Sealer
from twiceshy.state.templates import config_map_names, config_map_references, without_restarts, without_stamps

# Of all values together. The longest are left out first.
_KEPT_IN_ALL = 128 * 1024


def read_by(template: Json, config_map: Json, section: str = "data") -> dict[str, str]:
    """The values that the template's pods are given."""
    data: dict[str, str] = config_map.get(section, {})
    keys: set[str] = set()
    for each in config_map_references(template["spec"]):
        if each["name"] == config_map["metadata"]["name"]:
            keys |= {each["key"]} if "key" in each else {item["key"] for item in each.get("items", [])} or data.keys()
    # The API server gives them in order, and a set would shuffle them.
    return {key: data[key] for key in sorted(data) if key in keys}


def _consumed(live: Live) -> list[Json]:
    names = sorted(config_map_names(live.template["spec"]) & live.config_maps.keys())
    return [live.config_maps[name] for name in names[:MAX_CONFIG_MAPS]]


def release_digest(template: Json, salt: str) -> str:
    return digest([salt, without_stamps(template)], 16)


def state_digest(live: Live, salt: str) -> str:
    """Of the clear values, so that it does not change with what a later version takes for a secret."""
    read = {
        each["metadata"]["name"]: [read_by(live.template, each, section) for section in ("data", "binaryData")]
        for each in _consumed(live)
    }
    return digest([live.target.kind, release_digest(live.template, salt), salt, read], 16)


def rest_of(template: Json, config_map: Json, salt: str) -> str | None:
    """The digest of what no Checkpoint keeps."""
    rest = [
        *read_by(template, config_map, "binaryData").items(),
        *list(read_by(template, config_map).items())[MAX_KEYS:],
    ]
    return digest([salt, rest], 16) if rest else None


def state_of(live: Live, salt: str) -> State:
    sealer, room = Sealer(salt, live.secrets()), _KEPT_IN_ALL
    found = {
        each["metadata"]["name"]: Configuration(name=each["metadata"]["name"], rest=rest_of(live.template, each, salt))
        for each in _consumed(live)
    }
    values = [
        (name, key, text)
        for name in found
        for key, text in list(read_by(live.template, live.config_maps[name]).items())[:MAX_KEYS]
    ]
    for name, key, text in sorted(values, key=lambda each: len(each[2])):
        room -= len(text)
        found[name].data[key] = sealed_value(sealer, key, text) if room >= 0 else sealer.whole(text)
        # A seal can be longer than its secret.
        room -= max(len(found[name].data[key]) - len(text), 0)
    return State(template=sealer.template(without_restarts(live.template)), config_maps=list(found.values()))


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
