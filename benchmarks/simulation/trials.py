"""Changes to services with noisy signals, some of them bad. How many do their trials judge rightly?"""

import asyncio
import contextlib
import math
import random
from collections import Counter
from collections.abc import Callable

import structlog

from benchmarks import rig
from benchmarks.simulation.api_server import ApiServer, Change
from benchmarks.simulation.loop import JumpingLoop
from benchmarks.simulation.replica import Replica, Servers
from benchmarks.simulation.servers import Weather
from benchmarks.simulation.workloads import Process, Workloads
from twiceshy.api.base import Json

_SERVICES = 5
_CHANGES_EACH = 4
CHANGES = _SERVICES * _CHANGES_EACH
_LIMIT = 0.05
_SCRAPE_SECONDS = 30
# The default `watch`, and time for a slow rollout and for readings that do not count.
_JUDGED_WITHIN_SECONDS = 3000

# What a healthy service's error rate is at one scrape, given how long ago its last burst began.
_NOISES: dict[str, Callable[[random.Random, float], float | None]] = {
    "far below its limit": lambda chance, _: chance.lognormvariate(math.log(0.005), 0.5),
    "over its limit at 2% of readings": lambda chance, _: chance.lognormvariate(math.log(0.018), 0.5),
    "over its limit at 10% of readings": lambda chance, _: chance.lognormvariate(math.log(0.026), 0.5),
    "over for a minute, four times an hour": lambda chance, ago: chance.uniform(0.06, 0.2) if ago < 60 else 0.01,
    "over for two minutes, four times an hour": lambda chance, ago: chance.uniform(0.06, 0.12) if ago < 120 else 0.01,
    "missing at 15% of readings": lambda chance, _: None if chance.random() < 0.15 else chance.uniform(0, 0.045),
}
_MEAN_SECONDS_BETWEEN_BURSTS = 900
# What a bad change adds to it, given how long it has run.
_HARMS: dict[str, Callable[[float], float]] = {
    "most requests fail": lambda _: 0.6,
    "twice the limit fail": lambda _: 2 * _LIMIT,
    "errors grow slowly": lambda seconds: seconds / 3000,
    "errors begin after a quarter of an hour": lambda seconds: 0.3 * (seconds > 900),
    "errors come and go": lambda seconds: 0.3 * (seconds % 240 < 150),
    "pods crash": lambda _: 0,
}


class _Service:
    def __init__(self, servers: Servers, namespace: str, chance: random.Random) -> None:
        self._servers, self._namespace, self._chance = servers, namespace, chance
        self._noise, self._startup = chance.choice(list(_NOISES)), chance.choice((5, 15, 40, 120))
        # By the version that a pod runs: what is wrong with it, if anything.
        self._harms: dict[str, str | None] = {}
        self._serving: list[Process] = []
        # By scrape, from two hours before the start.
        self._scraped: list[float | None] = []
        self._burst_at = -math.inf
        self._verdicts: list[str] = []
        query = f'errors{{namespace="{namespace}"}}'
        servers.series[query] = self._errors
        servers.api.watchers["Checkpoint"].append(self._see)
        signal = {"name": "errors", "query": query, "healthy": {"below": _LIMIT}, "settle": "60s"}
        workload = rig.deployment("web", "web")
        workload["spec"]["replicas"] = 2
        policy = rig.resource("RemediationPolicy", "all", selector={}, signals=[signal])
        for body in (rig.config_map("web"), workload, policy):
            servers.api.create(namespace, body, "kubectl")

    def _see(self, change: Change) -> None:
        period = change.obj["status"]["periods"][0]
        if change.obj["metadata"]["namespace"] == self._namespace and not period.get("until"):
            self._verdicts.append(period["verdict"])

    def _harm(self, process: Process) -> str | None:
        return self._harms.get(process.container["image"]) or self._harms.get(process.env.get("POOL", ""))

    def startup_seconds(self, process: Process) -> float:
        return self._startup

    def crashes(self, process: Process) -> bool:
        return self._harm(process) == "pods crash"

    def log(self, process: Process) -> str:
        return ""

    def pods_changed(self, processes: list[Process], is_rolled_out: bool) -> None:
        self._errors(None)
        self._serving = [each for each in processes if each.ready_at is not None]

    def _errors(self, at: float | None) -> float | None:
        loop = self._servers.loop
        while (scraped_at := len(self._scraped) * _SCRAPE_SECONDS - 7200) <= loop.time():
            is_calm = scraped_at - self._burst_at > 180
            if is_calm and self._chance.random() < _SCRAPE_SECONDS / (_MEAN_SECONDS_BETWEEN_BURSTS - 180):
                self._burst_at = scraped_at
            usual = _NOISES[self._noise](self._chance, scraped_at - self._burst_at)
            harms = [
                _HARMS[harm](scraped_at - it.created_at) if (harm := self._harm(it)) else 0 for it in self._serving
            ]
            self._scraped.append(None if usual is None else usual + sum(harms) / max(len(harms), 1))
        ago = loop.unix_time() - at if at else 0
        return self._scraped[int((loop.time() - ago + 7200) // _SCRAPE_SECONDS)]

    def _apply(self, kind: str, patch: Json) -> None:
        self._servers.api.patch(kind, self._namespace, "web", patch, "kubectl")

    def _change(self, number: int, harm: str | None) -> None:
        if self._chance.random() < 0.5:
            self._harms[image := f"web:{number + 2}"] = harm
            self._apply(
                "Deployment", {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}}
            )
        else:
            self._harms[pool := str(number)] = harm
            self._apply("ConfigMap", {"data": {"POOL": pool}})
            self._restart()

    def _restart(self) -> None:
        notes = {"kubectl.kubernetes.io/restartedAt": self._servers.loop.timestamp()}
        self._apply("Deployment", {"spec": {"template": {"metadata": {"annotations": notes}}}})

    async def play(self, counts: Counter[str]) -> None:
        api = self._servers.api
        for number in range(_CHANGES_EACH):
            await asyncio.sleep(self._chance.uniform(300, 1200))
            before = [api.get(kind, self._namespace, "web") or {} for kind in ("ConfigMap", "Deployment")]
            harm, self._verdicts = self._chance.choice(list(_HARMS)) if self._chance.random() < 0.5 else None, []
            self._change(number, harm)
            for _ in range(_JUDGED_WITHIN_SECONDS // 60):
                if not {"Good", "Bad"} & {*self._verdicts}:
                    await asyncio.sleep(60)
            is_blamed = "Bad" in self._verdicts
            counts["bad changes" if harm else "harmless changes"] += 1
            if is_blamed != bool(harm):
                counts["bad changes missed" if harm else "harmless changes blamed"] += 1
                counts[f"  {f'missed: {harm}' if harm else 'blamed'}, with a signal {self._noise}"] += 1
            if harm:
                self._apply("ConfigMap", {"data": before[0]["data"]})
                self._apply("Deployment", {"spec": before[1]["spec"]})
                self._restart()


def play(seed: int) -> Counter[str]:
    chance, loop, counts = random.Random(seed), JumpingLoop(), Counter[str]()
    servers = Servers(loop, ApiServer(loop), {}, {}, Weather(chance))

    async def work() -> None:
        services = dict[str, _Service]()
        Workloads(loop, servers.api, lambda namespace, _: services[namespace])
        services |= {f"shop-{number}": _Service(servers, f"shop-{number}", chance) for number in range(_SERVICES)}
        Replica(servers, "operator", elected=False)
        await asyncio.gather(*(each.play(counts) for each in services.values()))

    with structlog.testing.capture_logs() as lines, contextlib.closing(loop):
        loop.run(work())
    counts["broken steps"] = sum("exc_info" in each for each in lines)
    return counts


def misses_its_targets(counts: Counter[str]) -> bool:
    """At least 99% of bad changes are caught, and at most 1% of harmless ones are blamed."""
    wrong = (("bad changes missed", "bad changes"), ("harmless changes blamed", "harmless changes"))
    return bool(counts["broken steps"]) or any(100 * counts[part] > counts[whole] for part, whole in wrong)
