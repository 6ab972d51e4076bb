"""One simulated service: its objects, how its pods behave, and the signals that follow from that."""

import bisect
import copy
import functools
import math
import random
from dataclasses import dataclass

import numpy

from benchmarks import rig
from benchmarks.simulation.api_server import Change
from benchmarks.simulation.faults import Backlog, BadRelease, Fault
from benchmarks.simulation.replica import Servers
from benchmarks.simulation.workloads import CONTROLLER, Process
from twiceshy.api.base import Json
from twiceshy.state.autoscalers import HPA, bounds

WORKLOAD = "web"
SETTLE_SECONDS = 60
_QUEUE_AT_ONSET = 2000


@dataclass
class Rollout:
    """When the workload's spec changed, when the first new pod served, and when all did."""

    written: float
    took_effect: float = math.inf
    done: float = math.inf


@functools.lru_cache(8192)
def _dice(slot: int) -> tuple[float, float, float]:
    """A reading and a later query of the past must show the same noise."""
    chance = random.Random(slot)
    return chance.random(), chance.random(), chance.random()


class Service:
    def __init__(self, servers: Servers, namespace: str, chance: random.Random) -> None:
        self._servers, self.namespace, self._chance = servers, namespace, chance
        self.fault = Fault(0)
        self.rollouts: list[Rollout] = []
        self.interval = chance.choice((30, 60, 60, 120, 120))
        self.replicas = chance.choice((2, 2, 3))
        # The slowest takes longer than `rolloutTimeout` in all.
        self.startup = chance.choice((5, 5, 15, 15, 15, 40, 40, 240))
        self.flaps, self.has_gaps, self.is_autoscaled = (chance.random() < share for share in (0.3, 0.15, 0.2))
        self._serving: list[Process] = []
        # Each change of the fault or of the pods that serve, so that the series has a true past.
        self._past: list[tuple[float, Fault, list[Process]]] = [(0, self.fault, [])]
        self._noise_seed = chance.getrandbits(32)
        self._queue, self._queue_at, self._drain = 0.0, 0.0, 1.0
        # Times, and the lengths then.
        self._queue_history = [0.0], [0.0]
        self.policy = self._policy()
        servers.series[self._query("errors")], servers.series[self._query("queue")] = self._errors, self._queue_length
        servers.api.watchers["Deployment"].append(self._see)
        self._create()

    def _query(self, name: str) -> str:
        return f'{name}{{namespace="{self.namespace}"}}'

    def _policy(self) -> Json:
        actions: list[Json] = [
            {"name": "restart", "type": "Restart"},
            {"name": "undo", "type": "RolloutUndo"},
            {"name": "scale", "type": "Scale", "scale": {"by": 2, "max": 12}},
            rig.SMALLER_POOL,
        ]
        if self._servers.has_checkpoints:
            actions.insert(0, {"name": "restore", "type": "Restore"})
        if self._chance.random() < 0.25:
            actions = [each | {"approval": "Automatic"} for each in actions]
        signals = [
            {"name": name, "query": self._query(name), "healthy": {"below": below}, "settle": f"{SETTLE_SECONDS}s"}
            for name, below in (("errors", 0.05), ("queue", 100))
        ]
        timings = {"interval": f"{self.interval}s", "watch": self._chance.choice(("10m", "10m", "10m", "15m"))}
        return rig.resource(
            "RemediationPolicy", "all", selector={}, signals=signals, actions=actions, verification=timings
        )

    def _create(self) -> None:
        workload = rig.deployment(WORKLOAD, WORKLOAD)
        workload["spec"]["replicas"] = self.replicas
        bodies = [rig.config_map(WORKLOAD), workload, self.policy]
        if self.is_autoscaled:
            spec = {
                "scaleTargetRef": {"kind": "Deployment", "name": WORKLOAD},
                "minReplicas": self.replicas,
                "maxReplicas": 12,
            }
            bodies.append({"apiVersion": "autoscaling/v2", "kind": HPA, "metadata": {"name": WORKLOAD}, "spec": spec})
        for body in bodies:
            self._servers.api.create(self.namespace, body, "kubectl")

    def _see(self, change: Change) -> None:
        is_ours = change.obj["metadata"]["namespace"] == self.namespace
        if is_ours and change.old and change.old["spec"] != change.obj["spec"]:
            self.rollouts.append(Rollout(self._servers.loop.time()))

    def begin(self, fault: Fault) -> None:
        self.fault, self._queue_at = fault, fault.began
        self._queue = _QUEUE_AT_ONSET if isinstance(fault, Backlog) else 0
        self._queue_history = [fault.began], [self._queue]
        self._drain = self._chance.uniform(2, 5)
        self.note_change()

    def note_change(self) -> None:
        self._past.append((self._servers.loop.time(), copy.copy(self.fault), self._serving))

    def is_cured(self) -> bool:
        """Whether a change has removed the fault for good."""
        workload = self._servers.api.get("Deployment", self.namespace, WORKLOAD) or {}
        image = workload["spec"]["template"]["spec"]["containers"][0]["image"]
        is_deployed = isinstance(self.fault, BadRelease) and self.fault.image == image
        return bool(self.fault.cured_by) and not is_deployed and not self.fault.failing(self._serving, math.inf)

    def failing(self) -> float:
        return self.fault.failing(self._serving, self._servers.loop.time())

    def autoscale(self) -> None:
        """As if by a metric of its own: one pod more than the least, or none."""
        if autoscaler := self._servers.api.get(HPA, self.namespace, WORKLOAD):
            patch = {"spec": {"replicas": bounds(autoscaler)[0] + self._chance.randrange(2)}}
            self._servers.api.patch("Deployment", self.namespace, WORKLOAD, patch, CONTROLLER, "scale")

    # As its pods behave

    def startup_seconds(self, process: Process) -> float:
        return self.startup * self._chance.uniform(0.8, 1.2)

    def crashes(self, process: Process) -> bool:
        return isinstance(self.fault, BadRelease) and self.fault.crashes and self.fault.affects(process, 0)

    def log(self, process: Process) -> str:
        return "INFO served\n" + f"{self.fault.line}\n" * (6 if self.failing() or process.crashes else 0)

    def pods_changed(self, processes: list[Process], is_rolled_out: bool) -> None:
        self._advance_queue()
        now, self._serving = self._servers.loop.time(), [each for each in processes if each.ready_at is not None]
        self.note_change()
        for rollout in (each for each in self.rollouts[-8:] if each.done == math.inf):
            if is_rolled_out or any(each.created_at >= rollout.written for each in self._serving):
                rollout.took_effect = min(rollout.took_effect, now)
            if is_rolled_out:
                rollout.done = now

    # As Prometheus sees it

    def _errors(self, at: float | None) -> float | None:
        loop = self._servers.loop
        when = loop.time() - (loop.unix_time() - at if at else 0)
        _, fault, serving = self._past[max(bisect.bisect(self._past, when, key=lambda each: each[0]) - 1, 0)]
        slot = self._noise_seed + int(when // self.interval)
        gap, blip, noise = _dice(slot)
        if (self.has_gaps and gap < 0.15) or not (serving or fault.line):
            return None
        # A blip lasts one interval, and the next comes no sooner than three later.
        is_blip = self.flaps and blip < 0.1 and all(_dice(slot - before)[1] >= 0.1 for before in (1, 2, 3))
        return max(fault.failing(serving, when) * (0.92 + 0.16 * noise), 0.2 * is_blip)

    def _advance_queue(self) -> None:
        now = self._servers.loop.time()
        if isinstance(self.fault, Backlog):
            self._queue = max(0, self._queue + (now - self._queue_at) * (1 if self.failing() else -self._drain))
            self._queue_history[0].append(now)
            self._queue_history[1].append(self._queue)
        self._queue_at = now

    def _queue_length(self, at: float | None) -> float:
        if at:
            when = self._servers.loop.time() - (self._servers.loop.unix_time() - at)
            return float(numpy.interp(when, *self._queue_history, left=0)) * (0.98 + 0.04 * _dice(int(when))[2])
        self._advance_queue()
        return self._queue * self._chance.uniform(0.98, 1.02)
