"""The objects that an Edit may write, and what a suggestion's patches would make of them."""

import functools
from collections.abc import Iterator

from twiceshy.actions.plan import RuledOutError
from twiceshy.api.base import Json, copied
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.api.suggestion import ObjectPatch
from twiceshy.state import fields
from twiceshy.state.autoscalers import HPA
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.kinds.service import SERVICE
from twiceshy.state.live import Live
from twiceshy.state.strategic_merge import MergeError, merged
from twiceshy.state.targets.pod_defaults import with_defaults
from twiceshy.state.targets.target_registry import kind_of
from twiceshy.state.templates import containers

_WITH_DEFAULTS = {*fields.PROBES, "resources"}


def was_ever_its_own(live: Live, ref: Ref) -> bool:
    states = (each.spec.state for each in (live.history.checkpoints if live.history else ()))
    return ref in live.parts or any(ref in each.parts for each in states)


def _within_reach(live: Live) -> Iterator[Ref]:
    """A Service with a wrong selector belongs to nobody, so it is known by its past or by its name."""
    yield Ref.of(live.workload)
    yield from (ref for ref in live.parts if ref.kind in (CONFIG_MAP, SERVICE))
    yield from map(Ref.of, live.autoscalers)
    services = (ref for ref in live.objects if ref.kind == SERVICE and ref not in live.parts)
    yield from (ref for ref in services if ref.name == live.target.name or was_ever_its_own(live, ref))


def reached(live: Live, ref: Ref) -> Json:
    """A generated ConfigMap is found under its present name. Raises RuledOutError."""
    known = list(_within_reach(live))
    alike = (it for it in known if it.kind == ref.kind == CONFIG_MAP and source_name(it.name) == source_name(ref.name))
    if found := ref if ref in known else next(alike, None):
        return live.object(*found) or {}
    if ref.kind in (SERVICE, HPA) and ref.kind not in live.covered:
        raise RuledOutError(f"the operator may not watch {ref.kind}s; `twiceshy doctor` says which role it lacks")
    raise RuledOutError(
        f"{ref.kind} {ref.name} is out of reach. An Edit of {live.target} reaches {', '.join(map(str, known[:12]))}. "
        "If the cause is in another workload, name that as the target"
    )


def patched(live: Live, patches: list[ObjectPatch]) -> list[tuple[Json, Json]]:
    """Each object, as it is and as the patches would leave it. Raises RuledOutError."""
    pairs: dict[Ref, tuple[Json, Json]] = {}
    for each in patches:
        obj = reached(live, Ref(each.kind, each.name))
        so_far = pairs.get(Ref.of(obj), (obj, obj))[1]
        try:
            pairs[Ref.of(obj)] = obj, merged(so_far, _body(each, obj, live))
        except MergeError as error:
            raise RuledOutError(f"in the patch of {each.kind} {each.name}, {error}") from None
    return list(pairs.values())


def _body(it: ObjectPatch, obj: Json, live: Live) -> Json:
    """Without what only says which object is meant, and with the pod template where a workload's view has it."""
    place, section = f"{it.kind} {it.name}", "data" if it.kind == CONFIG_MAP else "spec"
    body, own = copied(it.patch), {"name": it.name, "namespace": live.namespace}
    meta = body.pop("metadata", {})
    for key, value in meta.items() if isinstance(meta, dict) else [("metadata", meta)]:
        if key in own and value != own[key]:
            raise RuledOutError(f"the patch of {place} names another {key}, and an Edit stays with that object")
        if key not in own:
            raise RuledOutError(f"the metadata of {place} can never be edited")
    if body.pop("kind", it.kind) != it.kind:
        raise RuledOutError(f"the patch of {place} names another kind")
    if others := sorted(body.keys() - {"apiVersion", section}):
        raise RuledOutError(f"only `{section}` of {place} can be edited, and the patch has `{others[0][:63]}`")
    if not isinstance(body.get(section), dict):
        raise RuledOutError(f"the patch of {place} needs an object under `{section}`")
    if section == "data" and not all(isinstance(each, str | None) for each in body["data"].values()):
        raise RuledOutError(f"each value of {place} must be a string, so put a number or true in quotes")
    if obj is live.workload and list(path := kind_of(obj).template_path) != fields.TEMPLATE and path[1] in body["spec"]:
        inner = functools.reduce(lambda node, key: node[key] if list(node) == [key] else {}, path[1:], body["spec"])
        return {"spec": {"template": inner} if inner else body["spec"]}
    return {section: body[section]}


def as_it_would_be_stored(before: Json, obj: Json) -> Json:
    """Where no dry run is allowed. A value that arrives through Git is recognised only in this form."""
    obj = copied(obj)
    if obj["kind"] == SERVICE:
        obj["spec"]["ports"] = [{"protocol": "TCP", "targetPort": it["port"]} | it for it in obj["spec"]["ports"]]
    if "template" in obj.get("spec", {}) and not kind_of(before).is_optional:
        for container in containers(obj["spec"]["template"]["spec"]):
            container |= {key: with_defaults(container[key], key) for key in container.keys() & _WITH_DEFAULTS}
    return obj
