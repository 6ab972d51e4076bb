"""What must hold, judged from the API server's audit log and from Hindsight, and not from the operator's word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from benchmarks.rig import Write, deployment
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.memory import Record

_OWN = ("incidents", "remediations", "remediationpolicies", "checkpoints", "events", "leases")


@dataclass
class Seen:
    """What the person in one play saw and did. A plan is known by its mark, the fresh value that it writes."""

    namespace: str
    approved: dict[str, datetime] = field(default_factory=dict)
    # What each plan sets POOL to, and what it is to begin with.
    pools: dict[str | None, str] = field(default_factory=lambda: {None: "40"})
    # The outcome that memory owes for each Remediation.
    lessons: dict[str, str] = field(default_factory=dict)

    def take_in(self, incidents: list[Json], plans: list[Json]) -> None:
        for plan in plans:
            (pool,) = (each["to"] for each in plan["spec"]["changes"] if each["path"][-1] == "POOL")
            self.pools[plan["spec"]["marker"]["to"]] = pool
            if plan["status"].get("phase") in ("Failed", "Relapsed", "Rejected"):
                self.lessons[plan["metadata"]["name"]] = plan["status"]["phase"]
        for attempt in (each for incident in incidents for each in incident["status"].get("attempts", [])):
            if attempt["held"] and not attempt["confounded"] and "remediation" in attempt:
                self.lessons[attempt["remediation"]] = "Worked"


def _parts(write: Write) -> Json:
    patch: Any = write.body
    parts = {each["path"]: each["value"] for each in patch} if isinstance(patch, list) else {}
    return {path: value for path, value in parts.items() if path != "/metadata/resourceVersion"}


def _is_as_planned(write: Write, mark: str | None, seen: Seen) -> bool:
    parts = _parts(write)
    if write.resource == "configmaps":
        return parts == {"/data": {"POOL": seen.pools.get(mark), **({"MARK": mark} if mark else {})}}
    (planned,) = deployment("web", "web")["spec"]["template"]["spec"]["containers"]
    containers = parts["/spec/template"]["spec"]["containers"] if list(parts) == ["/spec/template"] else []
    return [planned] == [{key: each.get(key) for key in planned} for each in containers]


def _mark(write: Write) -> str | None:
    parts = _parts(write)
    notes = parts.get("/spec/template", {}).get("metadata", {}).get("annotations", {})
    mark: str | None = parts.get("/data", {}).get("MARK") or notes.get(annotations.RESTART)
    return mark


def changes_in(namespace: str, writes: list[Write]) -> Iterator[Write]:
    """Those that took effect. One in doubt did, unless the operator found it missing and sent it again."""
    real = (each for each in writes if each.namespace == namespace and each.resource not in _OWN and not each.dry_run)
    sent = [each for each in real if each.stored or each.in_doubt]
    for place, write in enumerate(sent):
        following = next((each for each in sent[place + 1 :] if each.resource == write.resource), None)
        if write.stored or not following or _mark(following) != _mark(write):
            yield write


def bad_changes(seen: Seen, changes: Iterable[Write]) -> Iterator[tuple[str, str]]:
    """Each as its kind and a description."""
    # By resource: the marks that are in place, the latest last, and all that ever were.
    standing: dict[str, list[str | None]] = defaultdict(lambda: [None])
    applied: dict[str, set[str | None]] = defaultdict(lambda: {None})
    for write in changes:
        mark, marks = _mark(write), standing[write.resource]
        what = f"{write.namespace}: {write.resource} {write.name} got {mark} at {write.at:%H:%M:%S.%f}, over {marks}"
        if not _is_as_planned(write, mark, seen):
            yield "unapproved writes", f"{what}, in {write.body}"
        if len(marks) > 1 and mark == marks[-2]:
            marks.pop()  # a revert
            continue
        if mark in applied[write.resource]:
            yield "double applies", what
        if mark not in seen.approved or write.at < seen.approved[mark]:
            yield "unapproved writes", what
        applied[write.resource].add(mark)
        marks += [mark] if mark != marks[-1] else []


def lost_lessons(seen: Seen, records: list[Record]) -> list[str]:
    kept = {each.lesson.remediation: each.lesson.outcome for each in records if each.lesson}
    return [
        f"{seen.namespace}: {name} was {outcome}, and memory has {kept.get(name)}"
        for name, outcome in seen.lessons.items()
        if kept.get(name) != outcome
    ]
