"""What it costs to keep Checkpoints of many workloads. Each count has a namespace and an operator of its own."""

import contextlib
import itertools
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from benchmarks import rig
from benchmarks.speed import measures
from twiceshy.api.base import Json
from twiceshy.cli.printing import say
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.processes import Server
from twiceshy.sandbox.stack import Stack

COUNTS = (100, 1000)
QUIET_SECONDS = 300
SIGNALS = [{"name": name, "query": "vector(0)", "healthy": {"below": 0.5}} for name in ("errors", "latency")]
# Enough that every thread and cache has been used before memory is first measured.
_WARM_UP = 10
_PATIENCE_SECONDS = 1800
_numbers = itertools.count()


@dataclass
class Fleet:
    count: int
    api: Client
    # Another namespace of the same operator, for Incidents.
    beside: Client
    operator: Server
    kib_each: float = 0
    quiet_writes: int = 0
    usual_seconds: float = 0
    busy_seconds: float = 0
    most_queries_a_second: float = 0


def _checkpoints(fleet: Fleet) -> list[Json]:
    return fleet.api.find("Checkpoint", resourceVersion="0")


def _add(fleet: Fleet, numbers: range) -> None:
    for number in numbers:
        fleet.api.create(rig.config_map(f"web-{number}"))
        fleet.api.create(rig.deployment(f"web-{number}", f"web-{number}"))

    def all_are_good() -> bool:
        return sum(each["status"]["verdict"] == "Good" for each in _checkpoints(fleet)) == numbers.stop

    until(all_are_good, "every state to be Good", _PATIENCE_SECONDS, every=5)


def _proposal_seconds(fleet: Fleet) -> float:
    took = measures.proposal_seconds(fleet.beside, name := f"timed-{next(_numbers)}", "web-0")
    fleet.beside.delete("Incident", name)
    return took


def _queries(stack: Stack) -> float:
    text = requests.get(f"{stack.prometheus_url}/metrics", timeout=30).text
    return sum(map(float, re.findall(r'^prometheus_http_requests_total.*handler="/api/v1/query.*\} (\S+)', text, re.M)))


def _release_all(stack: Stack, fleet: Fleet) -> None:
    """Proposals are timed from the first release until every new state is recorded and rolled out."""
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:2"}]}}}}

    def release(number: int) -> None:
        Client(stack.plane, fleet.api.namespace).patch("Deployment", f"web-{number}", patch)

    def is_done() -> bool:
        new = (each["status"]["periods"][0] for each in _checkpoints(fleet) if each["spec"]["number"] == 2)
        return sum("rolledOutAt" in each for each in new) == fleet.count + _WARM_UP

    times, deadline = [], time.monotonic() + _PATIENCE_SECONDS
    with ThreadPoolExecutor(4) as senders:
        senders.map(release, range(fleet.count + _WARM_UP))
        while not is_done() and time.monotonic() < deadline:
            for _ in range(10):
                before, began = _queries(stack), time.monotonic()
                times.append(_proposal_seconds(fleet))
                time.sleep(max(0, began + 1 - time.monotonic()))
                rate = (_queries(stack) - before) / (time.monotonic() - began)
                fleet.most_queries_a_second = max(fleet.most_queries_a_second, rate)
    fleet.busy_seconds = statistics.median(times)


def measure(stack: Stack) -> list[Fleet]:
    stack.site.servers["operator"].stop()
    with contextlib.ExitStack() as running:
        fleets = []
        for count in COUNTS:
            say(f"Putting {count} workloads on trial")
            api, beside = rig.namespace(stack, f"fleet-{count}"), rig.namespace(stack, f"beside-{count}")
            served = {"NAMESPACES": f"{api.namespace},{beside.namespace}", "LEADER_NAMESPACE": "twiceshy-system"}
            operator = running.enter_context(rig.another_operator(stack, api.namespace, **served))
            fleets.append(fleet := Fleet(count, api, beside, operator))
            timings = {"interval": "30s", "samples": 1, "watch": "1s"}
            api.create(rig.resource("RemediationPolicy", "all", selector={}, signals=SIGNALS, verification=timings))
            measures.set_up(beside, 1)
            _add(fleet, range(_WARM_UP))
            for _ in range(measures.ROUNDS):
                _proposal_seconds(fleet)
            before = measures.peak_mib(operator)
            _add(fleet, range(_WARM_UP, _WARM_UP + count))
            fleet.kib_each = 1024 * (measures.peak_mib(operator) - before) / count
        say("Watching a quiet cluster")
        offset = stack.plane.audit_log.stat().st_size
        time.sleep(QUIET_SECONDS)
        written = Counter(each.namespace for each in rig.writes(stack, offset))
        for fleet in fleets:
            say(f"Releasing {fleet.count} workloads at once")
            fleet.quiet_writes = written[fleet.api.namespace] + written[fleet.beside.namespace]
            fleet.usual_seconds = statistics.median(_proposal_seconds(fleet) for _ in range(measures.ROUNDS))
            _release_all(stack, fleet)
    return fleets
