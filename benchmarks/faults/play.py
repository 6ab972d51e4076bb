"""One incident from start to end, with a person who rejects the first idea and approves the rest.

The second action fails and is reverted, and the third works, so a play passes through every step.
"""

import contextlib
import random
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

import requests

from benchmarks import rig
from benchmarks.faults.checks import Seen
from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.remediation import OPEN
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.stack import Stack
from twiceshy.state.pods import is_ready

INCIDENT = "trouble"
# Sets the gauge `level` of a namespace, which Prometheus scrapes.
SetLevel = Callable[[str, float], None]
_POOLS = {"rejected": "60", "fails": "80", "works": "10"}


def _policy() -> Json:
    actions = [
        {
            "name": name,
            "type": "ConfigPatch",
            "configPatch": {"configMap": "web", "set": {"POOL": pool}, "bump": ["MARK"]},
        }
        for name, pool in _POOLS.items()
    ]
    signals = [{"name": "errors", "query": 'level{namespace="$namespace"}', "healthy": {"below": 0.5}}]
    timings = {"interval": "1s", "samples": 2, "timeout": "2s", "watch": "2s", "rolloutTimeout": "2m"}
    return rig.resource("RemediationPolicy", "all", selector={}, signals=signals, actions=actions, verification=timings)


class Play(threading.Thread):
    def __init__(self, stack: Stack, name: str, set_level: SetLevel, chance: random.Random) -> None:
        super().__init__(daemon=True)
        self.api, self.seen = rig.namespace(stack, name), Seen(name)
        self._cluster, self._set_level, self._chance = Client(stack.plane, ""), set_level, chance
        self.rejects_all = False
        self.must_be_fixed = True
        # Called once, in this phase of the Incident or of a Remediation.
        self.in_phase: tuple[str, Callable[[], None]] | None = None
        self.giving_up = threading.Event()
        self.phases: set[str] = set()
        self.unsettled: str | None = "it has not begun"
        set_level(name, 1)
        for body in (rig.config_map("web"), rig.deployment("web", "web"), _policy()):
            self.api.create(body)

    def run(self) -> None:
        opened = False
        while self.unsettled and not self.giving_up.wait(0.2):
            with contextlib.suppress(ApiError, requests.RequestException):
                if opened := opened or self._open():
                    self._look()

    def _open(self) -> bool:
        if self.api.get("Deployment", "web")["status"].get("availableReplicas") and not self.api.find("Incident"):
            self.api.create(rig.incident(INCIDENT, "web"))
        return bool(self.api.find("Incident"))

    def delete(self, kind: str) -> None:
        if kind == "Namespace":
            self._cluster.delete(kind, self.api.namespace)
        else:
            self.api.delete(kind, "")

    def wrong_ending(self) -> str | None:
        """A change is never left half made. A fault that takes nothing away must not even alter the story."""
        for workload in self.api.find("Deployment"):
            data = self.api.get("ConfigMap", "web")["data"]
            rolled = workload["spec"]["template"]["metadata"].get("annotations", {}).get(annotations.RESTART)
            if rolled != data.get("MARK"):
                return f"the ConfigMap has {data}, and the pods were rolled for {rolled}"
        if not self.must_be_fixed:
            return None
        status = self.api.get("Incident", INCIDENT)["status"]
        outcomes = [each.get("outcome") for each in status["attempts"]]
        is_fixed = (status["reason"], outcomes) == ("Fixed", ["Rejected", "Failed", "Verified"])
        return None if is_fixed else f"it went {outcomes}: {status['message']}"

    def _look(self) -> None:
        incidents, plans = self.api.find("Incident"), self.api.find("Remediation")
        for config in self.api.find("ConfigMap", fieldSelector="metadata.name=web"):
            self._set_level(self.api.namespace, not self._is_fixed_by(config["data"]))
        self.phases = {str(each["status"].get("phase")) for each in (*incidents, *plans)}
        self.seen.take_in(incidents, plans)
        if self.in_phase and self.in_phase[0] in self.phases:
            self.in_phase[1]()
            self.in_phase = None
            return
        for plan in plans:
            if plan["status"].get("phase") == "Proposed" and not plan["metadata"].get("annotations"):
                self._decide(plan)
        self.unsettled = self._what_is_open(incidents, plans)

    def _is_fixed_by(self, config: dict[str, str]) -> bool:
        """Only once a pod that has read it is ready. Any sooner, the recovery would rightly credit nothing."""
        ready = (pod for pod in self.api.find("Pod") if is_ready(pod)) if config["POOL"] == _POOLS["works"] else ()
        return any(pod["metadata"].get("annotations", {}).get(annotations.RESTART) == config["MARK"] for pod in ready)

    def _decide(self, plan: Json) -> None:
        # Not at once, so that a write that did not wait for it would show.
        time.sleep(self._chance.uniform(0, 0.6))
        if self.rejects_all or plan["spec"]["action"] == "rejected":
            self.api.annotate("Remediation", plan["metadata"]["name"], rejected="No")
        else:
            self.seen.approved.setdefault(plan["spec"]["marker"]["to"], datetime.now(UTC))
            self.api.annotate("Remediation", plan["metadata"]["name"], approved="true")

    def _what_is_open(self, incidents: list[Json], plans: list[Json]) -> str | None:
        for plan in plans:
            if plan["status"].get("phase") in OPEN or plan["metadata"].get("finalizers") or not incidents:
                return f"a Remediation is {plan['status'].get('phase')}: {plan['status'].get('message')}"
        for status in (each["status"] for each in incidents):
            retained = any(
                each["type"] == "Retained" and each["reason"] == "Stored" for each in status.get("conditions", [])
            )
            # One that escalates for want of readings goes on by itself when they come.
            ends = ("Resolved",) if self.must_be_fixed else ("Resolved", "Escalated")
            if status.get("phase") not in ends or not retained:
                return f"the Incident is {status.get('phase')}: {status.get('message')}"
        found = self._cluster.find("Namespace", fieldSelector=f"metadata.name={self.api.namespace}")
        if any(each["metadata"].get("deletionTimestamp") for each in found):
            return "the namespace is still being deleted"
        return f"it never was {self.in_phase[0]}" if self.in_phase else None
