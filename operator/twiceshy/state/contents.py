"""What a ConfigMap holds, worked out once for each version and under a bound on the work."""

import hashlib
import itertools
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from cachetools import LRUCache, cached

from twiceshy.api.base import Json, digest
from twiceshy.api.checkpoint import MAX_VALUE_KEPT
from twiceshy.api.evidence import MAX_SETTINGS, Setting
from twiceshy.masking import MASK, looks_secret, secrets_in
from twiceshy.state.files.editing import fields_in, is_file
from twiceshy.state.files.formats import hidden_in

# Tells a fingerprint from those of the first release, which were made in another way.
FINGERPRINT_PREFIX = "2:"

_PLAIN = re.compile(r"-?\d{1,9}(\.\d+)?|true|false|on|off", re.IGNORECASE)
_LONGEST_KEPT = 256
_FILES_PARSED = 16
# Secrets are looked for in this many keys and characters. Beyond that, only their patterns mask them.
_SCANNED_KEYS = 1024
_SCANNED_CHARACTERS = 64 * 1024
_VERSIONS_KEPT = 256


@dataclass(frozen=True)
class Contents:
    fingerprint: str
    # By key, or by key/field for a file that has fields. One more than MAX_SETTINGS means that there are too many.
    # A value that its file's format marks as a secret is a mask.
    values: dict[str, str]
    settings: list[Setting]
    secrets: list[str]


def contents_of(config_map: Json) -> Contents:
    return _study(config_map, _fingerprint(config_map))


def _fingerprint(config_map: Json) -> str:
    """Like the digests among the settings, it must be `salted` before it is stored: an Event can show the UID."""
    hashed = hashlib.sha256(config_map["metadata"]["uid"].encode())
    for section in (config_map.get("data", {}), config_map.get("binaryData", {})):
        keys = sorted(section)
        hashed.update("\0".join([str(len(keys)), *keys, *map(section.get, keys)]).encode(errors="replace"))
    return FINGERPRINT_PREFIX + hashed.hexdigest()[:12]


# The key is not the resourceVersion, which a dry run's result shares with the stored object.
@cached(
    LRUCache(_VERSIONS_KEPT),
    key=lambda config_map, fingerprint: (config_map["metadata"]["name"], fingerprint),
    lock=threading.Lock(),
)
def _study(config_map: Json, fingerprint: str) -> Contents:
    meta, found = config_map["metadata"], list(itertools.islice(_values(config_map), MAX_SETTINGS + 1))
    values, hidden = {key: value for key, value, _ in found}, {key for key, _, is_hidden in found if is_hidden}

    def stand_in(key: str, value: str) -> str:
        is_plain = _PLAIN.fullmatch(value) and key not in hidden and not looks_secret(key, value)
        return value if is_plain else f"#{digest([meta['uid'], value])}"

    return Contents(
        fingerprint,
        {key: MASK if key in hidden else value[:_LONGEST_KEPT] for key, value in values.items()},
        [Setting(config_map=meta["name"], key=key, value=stand_in(key, value)) for key, value in values.items()],
        secrets_in(_scanned(config_map.get("data", {}))),
    )


def _values(config_map: Json) -> Iterator[tuple[str, str, bool]]:
    """Each with whether it must be hidden."""
    parsed = 0
    for key, text in config_map.get("data", {}).items():
        fields = fields_in(key, text, MAX_SETTINGS) if parsed < _FILES_PARSED else []
        parsed += is_file(key, text)
        # Where one name has several values, a change to any of them must show.
        if not 0 < len({each.path for each in fields}) == len(fields):
            yield key, text, len(text) > _LONGEST_KEPT or hidden_in(key, text) != []
            continue
        spans = hidden_in(key, text) if len(text) <= MAX_VALUE_KEPT else None
        for each in fields:
            is_hidden = spans is None or any(start < each.span.stop and each.span.start < end for start, end in spans)
            yield f"{key}/{each.path}", each.value, is_hidden
    yield from ((key, text, True) for key, text in config_map.get("binaryData", {}).items())


def _scanned(data: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The shortest values first, so that a dashboard does not crowd out the password beside it."""
    room = _SCANNED_CHARACTERS
    for key, text in sorted(itertools.islice(data.items(), _SCANNED_KEYS), key=lambda item: len(item[1])):
        if room > 0:
            yield key, text[:room]
        room -= len(text)
