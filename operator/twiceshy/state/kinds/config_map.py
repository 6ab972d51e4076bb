"""ConfigMaps. What matters of one is the keys that the pods read."""

import re

from twiceshy.api.base import Json
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.state.config_readers import is_read_at_start
from twiceshy.state.contents import contents_of
from twiceshy.state.kinds.object_kind import ObjectKind, put_in
from twiceshy.state.templates import config_map_names, config_map_references


def _keys_read(template: Json, config_map: Json, section: str = "data") -> list[str]:
    data, keys = config_map.get(section, {}), set[str]()
    for each in config_map_references(template["spec"]):
        if each["name"] == config_map["metadata"]["name"]:
            keys |= {each["key"]} if "key" in each else {item["key"] for item in each.get("items", [])} or data.keys()
    return sorted(keys & data.keys())


def _binary_data(template: Json, config_map: Json) -> dict[str, str]:
    return {key: config_map["binaryData"][key] for key in _keys_read(template, config_map, "binaryData")}


KIND = ObjectKind(
    CONFIG_MAP,
    "v1",
    "configmaps",
    values=lambda template, config_map: {key: config_map["data"][key] for key in _keys_read(template, config_map)},
    put=lambda config_map, key, text: put_in(config_map.setdefault("data", {}), key, text),
    section="data",
    named_by=lambda template: config_map_names(template["spec"]),
    rolls_pods=True,
    is_read_at_start=is_read_at_start,
    why_unwritable=lambda config_map: "is immutable" if config_map.get("immutable") else None,
    opaque=_binary_data,
    to_text=str,
    from_text=str,
    own_fingerprint=lambda config_map: contents_of(config_map).fingerprint,
)


# As kustomize makes it, or a chart from a checksum.
_HASH_SUFFIX = re.compile(r"-(?:[2456789bcdfghkmt]{10}|(?=[a-f]*\d)[0-9a-f]{5,64})$")


def source_name(name: str) -> str:
    """The name without the hash that a generator gave it."""
    return _HASH_SUFFIX.sub("", name)
