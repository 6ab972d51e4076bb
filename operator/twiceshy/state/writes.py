"""Compare a plan's changes with the live objects."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from twiceshy.api import annotations
from twiceshy.api.base import Json, copied, digest
from twiceshy.api.digests import salted
from twiceshy.api.remediation import Change
from twiceshy.api.resource import CONFIG_MAP
from twiceshy.state import fields, managers
from twiceshy.state.diffs import differences
from twiceshy.state.kinds.object_kind import METADATA_KEYS, ObjectKind, as_json
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.sealing import SEAL, LostSecretError, Sealer, could_be, shown, unsealed
from twiceshy.state.states import secrets_by_seal
from twiceshy.state.templates import content_hash, without_restarts, without_stamps

_MARKS = (annotations.PATCHED, annotations.UNDONE)
# A plan names a template by its salted hash, and then by a hash of it without its secrets, for readers with no salt.
_THEN_OUTLINE = "-o"


def _comparable(live: Live, change: Change, value: str | None) -> str | None:
    """The hashes of templates are salted, also where an earlier release left them bare."""
    holds_hashes = change.path == fields.TEMPLATE or change.path[-1] in _MARKS
    return salted(value.partition(_THEN_OUTLINE)[0], live.salt) if value and holds_hashes else value


def _outline(live: Live, template: Json) -> str:
    return digest(shown(json.dumps(Sealer("", live.secrets()).template(without_restarts(template)), sort_keys=True)))


def storable(live: Live, change: Change) -> Change:
    """With nothing in it that a guess of a password could be tested against."""

    def stored(value: str | None) -> str | None:
        if change.path != fields.TEMPLATE or not live.salt:
            return _comparable(live, change, value)
        template = live.template if value == change.from_ else _template(live, change, value)
        return f"{_comparable(live, change, value)}{_THEN_OUTLINE}{_outline(live, template)}"

    return change.model_copy(update={"from_": stored(change.from_), "to": stored(change.to)})


def write_the_same(live: Live, ours: list[Change], theirs: list[Change]) -> bool:
    """However each has salted its hashes and sealed its secrets."""

    def effect(it: Change) -> object:
        read = _unsealed if it.content and it.path != fields.TEMPLATE else _comparable
        return it.kind, it.name, it.path, it.revision, read(live, it, it.from_), read(live, it, it.to)

    try:
        return [*map(effect, ours)] == [*map(effect, theirs)]
    except fields.GoneError:
        return False


def _is_meant(live: Live, change: Change, value: str | None, template: Json) -> bool:
    if not live.salt and (outline := str(value).partition(_THEN_OUTLINE)[2]):
        return _outline(live, template) == outline
    return _comparable(live, change, content_hash(template)) == _comparable(live, change, value)


def revision_for(live: Live, change: Change, value: str | None) -> Revision | None:
    """The one that has the template whose hash is `value`."""
    found = [each for each in live.revisions if _is_meant(live, change, value, each.template)]
    # Without the salt, templates that differ only by a secret cannot be told apart.
    return found[0] if len({content_hash(each.template) for each in found}) == 1 else None


def _gone(live: Live, what: str) -> fields.GoneError:
    unless = "" if live.salt else ", or finding it takes the right to get the Lease twiceshy-checkpoint-salt"
    return fields.GoneError(what + unless)


def _text(change: Change, value: str | None) -> str | None:
    """The content whose digest is `value`."""
    assert change.content
    return change.content.to if value == change.to else change.content.from_


def _unsealed(live: Live, change: Change, value: str | None) -> Any:
    """A text, or the JSON of a whole template or object. Raises GoneError."""
    if (text := _text(change, value)) is None:
        return None
    is_whole = change.creates or change.is_whole or change.path == fields.TEMPLATE
    is_json = is_whole or change.kind != CONFIG_MAP
    whole = json.loads(text) if is_json else text
    try:
        clear = unsealed(whole, secrets_by_seal(live)) if SEAL.search(text) else whole
    except LostSecretError:
        raise _gone(live, f"a secret that {change.kind} {change.name} needs is no longer in the cluster") from None
    return as_json(clear) if is_json and not is_whole else clear


def _template(live: Live, change: Change, value: str | None) -> Json:
    """A revision's, if one has it, so that its pods which still run can stay. Raises GoneError."""
    if revision := revision_for(live, change, value):
        return copied(revision.template)
    if not change.content:
        raise _gone(live, f"no revision holds the template {value} any more")
    return dict(_unsealed(live, change, value))


def _declared(values: Json, kind: ObjectKind) -> Json:
    """Whoever applies an object from Git may label it otherwise."""
    return {key: value for key, value in values.items() if key not in (*kind.assigned, *METADATA_KEYS)}


def has_value(live: Live, change: Change, value: str | None) -> bool:
    obj = live.object(change.kind, change.name)
    if change.path == fields.TEMPLATE:
        return _is_meant(live, change, value, live.template)
    try:
        if change.is_whole:
            kind, wanted = OBJECTS[change.kind], _unsealed(live, change, value)
            if not obj or wanted is None:
                return not obj and wanted is None
            return _declared(kind.values({}, obj), kind) == _declared(wanted, kind)
        if change.creates:
            wanted = _unsealed(live, change, value)
            return wanted is None if not obj else wanted is not None and wanted.items() <= obj.get("data", {}).items()
        found = _comparable(live, change, fields.read(obj, change.path)) if obj else None
        if change.content and not live.salt and found and (text := _text(change, value)):
            return could_be(text, found)
        wanted = _unsealed(live, change, value) if change.content else _comparable(live, change, value)
    except fields.GoneError:
        return False
    return obj is not None and found == wanted


def amounts_to(live: Live, change: Change, value: str | None) -> bool:
    """As `has_value`, but kustomize may have put a template's lists in another order, and a chart stamped it anew."""
    if (is_exact := has_value(live, change, value)) or change.path != fields.TEMPLATE:
        return is_exact
    try:
        sides = _template(live, change, value), live.template
        return not differences(*(without_stamps(each, live.stamps) for each in sides))
    except fields.GoneError:
        return False


def reverse(changes: Iterable[Change]) -> list[Change]:
    """A ConfigMap that was made again is never deleted."""
    return [change.reversed() for change in changes if not change.creates]


def after(live: Live, changes: Iterable[Change]) -> Live:
    """What the objects would be. Raises GoneError if a change has nothing to go to."""
    result = live
    for change in changes:
        found = result.object(change.kind, change.name)
        if change.is_whole and change.to is None:
            result = result.without(change.ref)
            continue
        if change.is_whole:
            obj = OBJECTS[change.kind].manifest(change.name, _unsealed(live, change, change.to))
            obj["metadata"] |= {"namespace": live.namespace, "uid": ""}
        elif change.creates:
            metadata = {"name": change.name, "namespace": live.namespace, "uid": ""}
            obj = {"kind": "ConfigMap", "metadata": metadata, "data": _unsealed(live, change, change.to)}
        elif not found:
            raise fields.GoneError(f"{change.kind} {change.name} is gone")
        elif change.path == fields.TEMPLATE:
            obj = found | {"spec": found["spec"] | {"template": _template(live, change, change.to)}}
        else:
            # Only the part that changes is copied: a large ConfigMap's managedFields are as large as its data.
            obj = found | {part: _copy(part, found[part]) for part in change.path[:1] if part in found}
            fields.write(obj, change.path, _unsealed(live, change, change.to) if change.content else change.to)
        result = result.having(obj)
    return result


def _copy(part: str, value: Json) -> Json:
    return dict(value) if part == "data" else copied(value)


class OverwrittenError(Exception):
    """A field holds neither what the plan found nor what it writes."""


def unwritten(live: Live, changes: list[Change], planned_at: datetime) -> list[Change]:
    pending = [change for change in changes if not has_value(live, change, change.to)]
    for change in pending:
        if not has_value(live, change, change.from_):
            obj = live.object(change.kind, change.name) or {"metadata": {}}
            write = managers.last_by_others(obj, *change.path[:2], since=planned_at)
            who = write.manager if write else "someone"
            raise OverwrittenError(f"{who} changed {change.subject} before we could")
    return pending


def restorations(live: Live, changes: list[Change]) -> list[Change]:
    """The reverse of each change whose field still holds what we wrote."""

    def is_ours(change: Change) -> bool:
        made = live.object(change.kind, change.name) if change.is_whole else None
        return not made or annotations.RESTORED in made["metadata"].get("annotations", {})

    return reverse(change for change in changes if has_value(live, change, change.to) and is_ours(change))
