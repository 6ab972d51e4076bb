"""Turn watch events into work."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from twiceshy import metrics
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.git import PULL_REQUEST_FINALIZER
from twiceshy.api.incident import MEMORY_AVAILABLE, RETAINED, Phase
from twiceshy.api.remediation import APPROVAL_USED, FINALIZER, OPEN, progress_mark
from twiceshy.clients.cluster.election import Leadership
from twiceshy.controllers.deletions import Deletions
from twiceshy.controllers.indexing import Indexer
from twiceshy.controllers.policy_status import reconcile_policy
from twiceshy.controllers.pull_requests import reconcile_pull_requests
from twiceshy.controllers.queue import Key, WorkQueue
from twiceshy.controllers.reconcile import reconcile
from twiceshy.controllers.services import Services
from twiceshy.controllers.tracking import Tracker
from twiceshy.report.notifier import Topic


@dataclass(frozen=True)
class _Seen:
    uid: str
    phase: str | None
    remediation: str | None
    follows: str | None


class Dispatcher:
    def __init__(self, services: Services, leadership: Leadership) -> None:
        self._services, self._leadership = services, leadership
        self._urgent: set[Key] = set()
        self._incidents = WorkQueue("incident", self._reconcile, leadership, self._urgent)
        self._policies = WorkQueue("policy", lambda key: reconcile_policy(services, *key), leadership)
        self._pull_requests = WorkQueue("remediation", lambda key: reconcile_pull_requests(services, *key), leadership)
        # Of each Remediation whose pull requests are not settled.
        self._progress: dict[Key, str] = {}
        self.tracker = Tracker(services, leadership, lambda: self._incidents.slots.are_in_use)
        self.indexer = Indexer(services, leadership, self.tracker.see_outline)
        self.deletions = Deletions(services, leadership)
        self._unfinished: dict[Key, set[str]] = defaultdict(set)
        self._seen: dict[Key, _Seen] = {}
        self._waiting_for_memory: set[Key] = set()
        self._nudged: set[Key] = set()
        # Those whose last step failed, perhaps on an old copy.
        self._in_doubt: set[Key] = set()
        for phase in get_args(Phase):
            metrics.INCIDENTS.labels(phase).set_function(functools.partial(self._count, phase))

    def _count(self, phase: str) -> int:
        return sum(each.phase == phase for each in self._seen.values())

    def _open(self, namespace: str) -> dict[Key, _Seen]:
        return {key: each for key, each in self._seen.items() if key[0] == namespace and each.phase != "Resolved"}

    async def close(self) -> None:
        await self._incidents.close()
        await self._policies.close()
        await self._pull_requests.close()
        await self.tracker.close()

    async def watch_suggestions(self) -> None:
        services = self._services
        await self._leadership.wait()
        await services.inbox.run(services.cluster, services.settings.namespaces, self._incidents.add)

    def see(self, kind: str, obj: Json, deleted: bool) -> None:
        key = obj["metadata"]["namespace"], obj["metadata"]["name"]
        if deleted:
            self._services.watched.forget(kind, *key)
            self.deletions.wake()
        # What a step wrote itself needs no further step.
        is_news = deleted or self._services.watched.see(kind, obj, is_leader=self._leadership.is_leader())
        see = {"Incident": self._see_incident, "Remediation": self._see_remediation}.get(kind, self._see_policy)
        if incident := see(key, obj, deleted, is_news):
            self.enqueue(incident)

    def enqueue(self, incident: Key) -> None:
        if incident in self._seen or incident in self._unfinished:
            self._incidents.add(incident)
        else:
            self._incidents.drop(incident)
            self._nudged.discard(incident)
            self._in_doubt.discard(incident)

    def notifier_has_news(self, topic: Topic) -> None:
        self.deletions.wake()
        if topic.workload:
            self.tracker.enqueue((topic.namespace, topic.workload))
        else:
            self.enqueue((topic.namespace, topic.name))

    def memory_has_news(self) -> None:
        self.deletions.wake()
        for key in sorted(self._waiting_for_memory):
            self._incidents.add(key)

    def forget(self, kind: str, namespace: str, name: str) -> None:
        """Handles a deletion that no watch reported."""
        if kind == "Incident":
            self.see(kind, {"metadata": {"namespace": namespace, "name": name}}, True)
        self._services.watched.forget(kind, namespace, name)

    def _see_incident(self, key: Key, obj: Json, deleted: bool, is_news: bool) -> Key | None:
        status = obj.get("status", {})
        before = self._seen.pop(key, None)
        self._urgent.discard(key)
        was_waiting = key in self._waiting_for_memory
        self._waiting_for_memory.discard(key)
        if not deleted:
            self._seen[key] = _Seen(obj["metadata"]["uid"], *map(status.get, ("phase", "remediation", "attachedTo")))
            # A change that is under way must not wait behind a storm of investigations either.
            if obj["spec"].get("severity", "").lower() == "critical" or status.get("phase") == "Remediating":
                self._urgent.add(key)
            if {each["type"] for each in status.get("conditions", []) if _waits(each)} & {RETAINED, MEMORY_AVAILABLE}:
                self._waiting_for_memory.add(key)
        if before != self._seen.get(key):
            self._tell_the_tracker(key)
            self._nudge([other for other, each in self._open(key[0]).items() if each.follows == key[1]])
        # Memory's news may have come before this event did.
        return key if is_news or (key in self._waiting_for_memory and not was_waiting) else None

    def _tell_the_tracker(self, incident: Key) -> None:
        """An Incident with signals of its own can show that a verdict was wrong."""
        copy = self._services.watched.copy_of("Incident", *incident)
        if copy and copy.breach and copy.breach.adds_to_health and copy.phase:
            self.tracker.enqueue_if_tracked((incident[0], f"{copy.workload_kind}/{copy.workload}"))

    def _see_remediation(self, key: Key, obj: Json, deleted: bool, is_news: bool) -> Key | None:
        self._see_pull_requests(key, None if deleted else obj)
        incident = (key[0], obj["spec"]["incident"])
        self._unfinished[incident].discard(key[1])
        if _is_unfinished(obj) and not deleted:
            self._unfinished[incident].add(key[1])
        elif not self._unfinished[incident]:
            del self._unfinished[incident]
        return incident if is_news else None

    def _see_pull_requests(self, key: Key, remediation: Json | None) -> None:
        before = self._progress.pop(key, None)
        if not remediation or not _has_pull_requests_to_keep(remediation):
            self._pull_requests.drop(key)
            return
        self._progress[key] = progress_mark(remediation)
        if self._progress[key] != before:
            self._pull_requests.add(key)

    def _see_policy(self, key: Key, obj: Json, deleted: bool, _is_news: bool) -> None:
        self.tracker.see_policy(key, None if deleted else obj)
        (self._policies.drop if deleted else self._policies.add)(key)
        self._nudge(list(self._open(key[0])))
        for remediation in (each for each in self._progress if each[0] == key[0]):
            self._pull_requests.add(remediation)

    def _nudge(self, keys: list[Key]) -> None:
        for key in keys:
            self._nudged.add(key)
            self._incidents.add(key)

    async def _reconcile(self, key: Key) -> datetime | None:
        nudged, afresh, unfinished = key in self._nudged, key in self._in_doubt, set(self._unfinished.get(key, ()))
        self._nudged.discard(key)
        self._in_doubt.discard(key)
        try:
            return await reconcile(self._services, *key, unfinished, nudged=nudged, afresh=afresh)
        except Exception:
            self._in_doubt.add(key)
            if nudged:
                self._nudged.add(key)
            raise


def _is_unfinished(remediation: Json) -> bool:
    meta, status = remediation["metadata"], remediation.get("status", {})
    is_late = status.get("phase") == "Withdrawn" and annotations.APPROVED in meta.get("annotations", {})
    return (
        status.get("phase") in OPEN
        or FINALIZER in meta.get("finalizers", [])
        or (is_late and not any(each["type"] == APPROVAL_USED for each in status["conditions"]))
    )


def _has_pull_requests_to_keep(remediation: Json) -> bool:
    status = remediation.get("status", {})
    is_settled = status.get("pullRequest", {}).get("settled") == progress_mark(remediation)
    is_held = PULL_REQUEST_FINALIZER in remediation["metadata"].get("finalizers", [])
    is_due = (
        remediation["spec"].get("delivery") == "Git" or status.get("phase") == "Verified" or "pullRequest" in status
    )
    return "repository" in status.get("origin", {}) and is_due and (is_held or not is_settled)


def _waits(condition: Json) -> bool:
    return bool(condition["status"] == "False" and condition["reason"] != "NothingYet")
