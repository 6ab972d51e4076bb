"""The API server, as far as the operator can tell: versions, conflicts, finalizers, owners, dry runs and watches.

It checks no schema and no rights. Of the admission policy it has only what the operator probes for.
"""

import functools
import itertools
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic_core import to_json

from benchmarks.simulation import patches
from benchmarks.simulation.loop import JumpingLoop
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.commands import APPROVALS_POLICY
from twiceshy.api.suggestion import SUGGESTIONS_POLICY
from twiceshy.clients.cluster.api import RESOURCES, ApiError
from twiceshy.state.kinds.object_registry import AROUND

_BY_PLURAL = {plural: (kind, version) for kind, (version, plural) in RESOURCES.items()}
_WITH_MANAGERS = ("Deployment", "ReplicaSet", "ConfigMap", *AROUND)
_WITH_STATUS = ("Deployment", "Incident", "Remediation", "RemediationPolicy")
_PROBED = (annotations.COINCIDENCE, annotations.EXPECTED, annotations.RESOLVED_BY, annotations.ASKED_BY)


class Change(NamedTuple):
    """`old` is None for a new object, and `new` for one that is gone."""

    old: Json | None
    new: Json | None
    by: str

    @property
    def obj(self) -> Json:
        return self.new or self.old or {}


class ApiServer:
    def __init__(self, loop: JumpingLoop) -> None:
        self._loop = loop
        self._objects: dict[tuple[str, str], dict[str, Json]] = defaultdict(dict)
        self._owned: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        self._encoded: dict[str, tuple[Json, bytes]] = {}
        self._versions = itertools.count(1)
        # The resources to which the operator is told that it has no right.
        self.withheld: set[str] = set()
        self.watchers: dict[str, list[Callable[[Change], None]]] = defaultdict(list)
        self.read_log: Callable[[Json], str] = lambda _pod: ""

    def get(self, kind: str, namespace: str, name: str) -> Json | None:
        return self._objects[kind, namespace].get(name)

    def find(self, kind: str, namespace: str | None) -> list[Json]:
        if namespace is None:
            return [obj for place, named in self._objects.items() if place[0] == kind for obj in named.values()]
        return list(self._objects[kind, namespace].values())

    def create(self, namespace: str, body: Json, by: str, *, dry_run: bool = False) -> Json:
        number = next(self._versions)
        name = body["metadata"].get("name") or f"{body['metadata']['generateName']}{number:05x}"
        if self.get(body["kind"], namespace, name):
            raise ApiError(409, f"{name} already exists")
        made = {"name": name, "namespace": namespace, "uid": f"{number:08x}-uid", "generation": 0}
        empty = {"kind": body["kind"], "metadata": made | {"creationTimestamp": self._loop.timestamp()}}
        new = body | {"metadata": body["metadata"] | empty["metadata"]}
        for owner in body["metadata"].get("ownerReferences", []):
            self._owned[owner["uid"]].append((body["kind"], namespace, name))
            if (self.get(owner["kind"], namespace, owner["name"]) or new)["metadata"]["uid"] != owner["uid"]:
                self._loop.call_later(1, self._collect, owner["uid"])
        new = self._admitted(
            empty, new | {"status": {"observedGeneration": -1}} if body["kind"] in _WITH_STATUS else new, by, ""
        )
        return new if dry_run else self._store(None, new, by)

    def update(self, old: Json, new: Json, by: str, subresource: str = "", *, dry_run: bool = False) -> Json:
        if new["metadata"]["resourceVersion"] != old["metadata"]["resourceVersion"]:
            raise ApiError(409, "the object has been modified")
        if new["metadata"]["uid"] != old["metadata"]["uid"]:
            raise ApiError(409, "Precondition failed: UID")
        new = old | {"status": new["status"]} if subresource == "status" else self._admitted(old, new, by, subresource)
        if dry_run or new == old:
            return new
        for owner in () if "ownerReferences" in old["metadata"] else new["metadata"].get("ownerReferences", []):
            self._owned[owner["uid"]].append((new["kind"], new["metadata"]["namespace"], new["metadata"]["name"]))
        is_gone = new["metadata"].get("deletionTimestamp") and not new["metadata"].get("finalizers")
        return self._store(old, None if is_gone else new, by)

    def patch(self, kind: str, namespace: str, name: str, patch: Json, by: str, subresource: str = "") -> None:
        """For the simulated world, to which it is all one whether the object is still there."""
        if old := self.get(kind, namespace, name):
            self.update(old, patches.merged(old, patch, by_name=kind == "Deployment"), by, subresource)

    def delete(self, obj: Json, by: str) -> None:
        meta = obj["metadata"]
        if not meta.get("finalizers"):
            self._store(obj, None, by)
        elif not meta.get("deletionTimestamp"):
            going = {"deletionTimestamp": self._loop.timestamp(), "generation": meta["generation"] + 1}
            self._store(obj, obj | {"metadata": meta | going}, by)

    def answer(self, method: str, target: str, body: Any, headers: dict[str, str], by: str) -> bytes:
        """Raises ApiError."""
        namespace, plural, name, subresource, query = _route(target)
        kind, version = _BY_PLURAL[plural]
        if kind == "SelfSubjectAccessReview":
            is_allowed = body["spec"]["resourceAttributes"]["resource"] not in self.withheld
            return json.dumps(body | {"status": {"allowed": is_allowed}}).encode()
        if method == "POST":
            return self._encode(self.create(namespace, {"apiVersion": version, **body}, by, dry_run="dryRun" in query))
        if not name:
            found = _selected(self.find(kind, namespace or None), query)
            for each in found if method == "DELETE" else ():
                self.delete(each, by)
            return b'{"metadata": {}, "items": [%b]}' % b",".join(map(self._encode, found))
        if not (obj := self.get(kind, namespace, name)):
            raise ApiError(404, f'{plural} "{name}" not found')
        if method == "GET":
            return self.read_log(obj).encode() if subresource == "log" else self._encode(obj)
        if method == "DELETE":
            if not (body or {}).get("preconditions", {}).items() <= obj["metadata"].items():
                raise ApiError(409, "Precondition failed")
            if not (body or {}).get("dryRun"):
                self.delete(obj, by)
            return b"{}"
        by_name = "strategic" in headers.get("Content-Type", "")
        new = patches.json_patched(obj, body) if isinstance(body, list) else patches.merged(obj, body, by_name=by_name)
        new = self.update(obj, new, by, subresource, dry_run="dryRun" in query)
        return to_json({"metadata": new["metadata"]}) if "Partial" in headers.get("Accept", "") else self._encode(new)

    def _encode(self, obj: Json) -> bytes:
        known = self._encoded.get(uid := obj["metadata"]["uid"])
        if not known or known[0] is not obj:
            known = self._encoded[uid] = obj, to_json(obj)
        return known[1]

    def _admitted(self, old: Json, new: Json, by: str, subresource: str) -> Json:
        meta = dict(new["metadata"])
        notes, were = meta.get("annotations", {}), old["metadata"].get("annotations", {})
        changed = {key: value for key, value in notes.items() if were.get(key) != value}
        if changed.get(annotations.DECIDED_BY, by) != by or "?" in map(changed.get, _PROBED):
            raise ApiError(403, f"ValidatingAdmissionPolicy '{APPROVALS_POLICY}' denied request")
        if annotations.SUGGESTED_BY in changed and annotations.SUGGESTED_BY in were:
            raise ApiError(403, f"ValidatingAdmissionPolicy '{SUGGESTIONS_POLICY}' denied request")
        if changed.keys() & {annotations.APPROVED, annotations.REJECTED}:
            meta["annotations"] = notes | {annotations.DECIDED_BY: "admin" if by == "kubectl" else by}
        if new["kind"] in _WITH_MANAGERS:
            new = new | {part: patches.without_empties(new[part]) for part in ("spec", "data") if part in new}
            writer = {"manager": by, "time": self._loop.timestamp()} | ({"subresource": "scale"} if subresource else {})
            meta["managedFields"] = patches.managed_fields(old, new, writer)
        meta["generation"] += new.get("spec") != old.get("spec") or (new["kind"] == "Deployment" and notes != were)
        return new | {"metadata": {key: value for key, value in meta.items() if value not in ([], {})}}

    def _store(self, old: Json | None, new: Json | None, by: str) -> Json:
        obj = new or old or {}
        meta = obj["metadata"] | {"resourceVersion": str(next(self._versions))}
        obj, named = obj | {"metadata": meta}, self._objects[obj["kind"], meta["namespace"]]
        if new:
            named[meta["name"]] = obj
        else:
            del named[meta["name"]]
            self._encoded.pop(meta["uid"], None)
            self._loop.call_later(0.1, self._collect, meta["uid"])
        for watcher in self.watchers[obj["kind"]]:
            watcher(Change(old, obj, by) if new else Change(obj, None, by))
        return obj

    def _collect(self, owner_uid: str) -> None:
        for place in self._owned.pop(owner_uid, []):
            obj = self.get(*place)
            if obj and any(each["uid"] == owner_uid for each in obj["metadata"].get("ownerReferences", [])):
                self.delete(obj, "garbage-collector")


@functools.lru_cache(1024)
def _route(target: str) -> tuple[str, str, str, str, dict[str, str]]:
    """The namespace, the plural, the name, the subresource and the query."""
    path, _, options = target.partition("?")
    query = dict(each.split("=") for each in options.split("&") if each)
    parts = path.split("/")[3 if path.startswith("/api/") else 4 :]
    namespace, parts = (parts[1], parts[2:]) if parts[0] == "namespaces" and parts[2:] else ("", parts)
    return namespace, parts[0], "".join(parts[1:2]), "".join(parts[2:]), query


def _selected(objects: list[Json], query: dict[str, str]) -> list[Json]:
    for key, *wanted in _terms(query.get("labelSelector", "")):
        if key.startswith("!"):
            objects = [each for each in objects if key[1:] not in each["metadata"].get("labels", {})]
            continue
        labelled = (each for each in objects if key in each["metadata"].get("labels", {}))
        objects = [each for each in labelled if not wanted or [each["metadata"]["labels"][key]] == wanted]
    for path, value in _terms(query.get("fieldSelector", "")):
        part, _, key = path.partition(".")
        objects = [each for each in objects if (each[part].get(key) if key else each.get(part)) == value]
    return objects


@functools.cache
def _terms(selector: str) -> list[list[str]]:
    return [each.split("=") for each in unquote(selector).split(",") if each]
