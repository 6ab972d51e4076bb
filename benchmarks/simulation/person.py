"""The person on call for one service, who is right only some of the time, and the faults that they get."""

import asyncio
import random
from dataclasses import dataclass, field

from benchmarks import rig
from benchmarks.simulation import faults
from benchmarks.simulation.replica import Servers
from benchmarks.simulation.service import WORKLOAD, Service
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.state.autoscalers import HPA

_ME = "kubectl"
# An Incident that is still open after this long counts as stuck.
_PATIENCE_SECONDS = 8 * 3600


@dataclass
class Story:
    """What the people did, for the checks."""

    # By the Incident's UID.
    truth: dict[str, tuple[Service, faults.Fault]] = field(default_factory=dict)
    # The faults that a change removed, whoever made it.
    cured: list[faults.Fault] = field(default_factory=list)
    # Remediations' UIDs.
    approved: set[str] = field(default_factory=set)
    rejected: set[str] = field(default_factory=set)


class Person:
    def __init__(self, servers: Servers, service: Service, story: Story, chance: random.Random, incidents: int) -> None:
        self._api, self._loop = servers.api, servers.loop
        self._service, self._namespace, self._story, self._chance = service, service.namespace, story, chance
        self._opened, self._quota = 0, incidents
        # The Deployment as it was before the fault.
        self._before: Json = {}

    async def be_on_call(self) -> None:
        while self._opened < self._quota:
            await asyncio.sleep(self._chance.uniform(1200, 2400))
            self._break_it()
            await asyncio.sleep(self._chance.uniform(30, 120) + self._service.startup * 1.2)
            # One that was deleted is opened again, as its alert would.
            others: list[str] = []
            while await self._see_through(self._open(), others) and self._opened < self._quota:
                pass
            for name in others:
                await self._see_through(name, others)
            await self._start_afresh()

    def _patch(self, kind: str, name: str, patch: Json) -> None:
        self._api.patch(kind, self._namespace, name, patch, _ME)

    def _annotate(self, obj: Json, annotation: str, value: str) -> None:
        self._patch(obj["kind"], obj["metadata"]["name"], {"metadata": {"annotations": {annotation: value}}})

    def _release(self, image: str) -> None:
        self._patch(
            "Deployment", WORKLOAD, {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}}
        )

    def _restart(self) -> None:
        notes = {"kubectl.kubernetes.io/restartedAt": self._loop.timestamp()}
        self._patch("Deployment", WORKLOAD, {"spec": {"template": {"metadata": {"annotations": notes}}}})

    def _scale(self, replicas: int) -> None:
        self._patch(HPA, WORKLOAD, {"spec": {"minReplicas": replicas}})
        if not self._service.is_autoscaled or replicas == self._service.replicas:
            self._patch("Deployment", WORKLOAD, {"spec": {"replicas": replicas}})

    def _break_it(self) -> None:
        self._before = self._api.get("Deployment", self._namespace, WORKLOAD) or {}
        self._service.begin(fault := faults.draw(self._chance, self._loop.time(), self._service.replicas))
        if isinstance(fault, faults.BadRelease):
            self._release(fault.image)

    def _fix_by_hand(self) -> None:
        fault, now = self._service.fault, self._api.get("Deployment", self._namespace, WORKLOAD) or {}
        if isinstance(fault, faults.BadRelease):
            self._api.update(now, now | {"spec": now["spec"] | {"template": self._before["spec"]["template"]}}, _ME)
        elif isinstance(fault, faults.Surge):
            self._scale(fault.needs)
        else:
            if isinstance(fault, faults.FullPool):
                self._patch("ConfigMap", WORKLOAD, {"data": {"POOL": faults.GOOD_POOL}})
            self._restart()

    async def _start_afresh(self) -> None:
        """Once twiceshy has let go, the service gets its usual settings back, and a harmless release."""
        for _ in range(120):
            if not any(each["metadata"].get("finalizers") for each in self._api.find("Remediation", self._namespace)):
                break
            await asyncio.sleep(60)
        if self._service.is_cured():
            self._story.cured.append(self._service.fault)
        self._service.begin(faults.Fault(self._loop.time()))
        self._patch("ConfigMap", WORKLOAD, {"data": {"POOL": "40"}})
        self._patch("RemediationPolicy", "all", {"spec": self._service.policy["spec"]})
        self._scale(self._service.replicas)
        self._release(f"web:{self._opened + 1}")

    def _open(self) -> str:
        self._opened += 1
        made = self._api.create(self._namespace, rig.incident(f"trouble-{self._opened}", WORKLOAD), _ME)
        self._story.truth[made["metadata"]["uid"]] = self._service, self._service.fault
        return str(made["metadata"]["name"])

    async def _see_through(self, name: str, duplicates: list[str]) -> bool:
        """True if they deleted it."""
        chance, end, escalated = self._chance, self._loop.time() + _PATIENCE_SECONDS, 0
        while self._loop.time() < end:
            await asyncio.sleep(chance.uniform(20, 150))
            incident = self._api.get("Incident", self._namespace, name) or {}
            status = incident["status"]
            if status.get("phase") == "Resolved":
                break
            if chance.random() < 0.003:
                self._api.delete(incident, _ME)
                return True
            if chance.random() < 0.005 and self._opened < self._quota:
                duplicates.append(self._open())
            self._meddle(status)
            if status.get("attachedTo"):
                incident = self._api.get("Incident", self._namespace, status["attachedTo"]) or incident
            plan = self._api.get("Remediation", self._namespace, status.get("remediation", ""))
            if status.get("phase") == "AwaitingApproval" and plan and not plan["metadata"].get("annotations"):
                self._decide(plan)
            escalated += status.get("phase") == "Escalated"
            if status.get("phase") == "Escalated" and escalated == 1 and self._service.failing():
                self._fix_by_hand()
            elif status.get("phase") == "Escalated" and escalated > 8:
                self._annotate(incident, annotations.RESOLVED, "Dealt with")
        return False

    def _meddle(self, status: Json) -> None:
        roll, fault = self._chance.random(), self._service.fault
        if roll < 0.005:
            self._patch("ConfigMap", WORKLOAD, {"data": {"NOTE": self._loop.timestamp()}})
        elif roll < 0.01:
            self._restart()
        elif roll < 0.1:
            self._service.autoscale()
        elif roll < 0.15 and isinstance(fault, faults.Surge) and status.get("phase") == "Watching":
            fault.needs = min(fault.needs + 2, 11)
            self._service.note_change()

    def _decide(self, plan: Json) -> None:
        roll, uid = self._chance.random(), plan["metadata"]["uid"]
        if roll < 0.08:
            self._story.rejected.add(uid)
            self._annotate(plan, annotations.REJECTED, "I do not trust it")
            return
        if roll < 0.1:
            self._api.delete(plan, _ME)
            return
        if roll < 0.13:
            copy = {"name": f"copy-of-{plan['metadata']['name']}", "annotations": {annotations.APPROVED: "true"}}
            if not self._api.get("Remediation", self._namespace, str(copy["name"])):
                self._api.create(self._namespace, plan | {"metadata": copy}, _ME)
            return
        if roll < 0.16:
            others = [
                each for each in self._service.policy["spec"]["actions"] if each["name"] != plan["spec"]["action"]
            ]
            self._patch("RemediationPolicy", "all", {"spec": {"actions": others}})
        elif roll < 0.24:
            self._fix_by_hand()
            if roll < 0.2:
                return
        self._story.approved.add(uid)
        self._annotate(plan, annotations.APPROVED, "true")
