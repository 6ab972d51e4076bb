"""How much filing asks of the API server, and whose a gone pod was."""

import asyncio
from collections import Counter

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from twiceshy.clients.cluster.api import ApiError
from twiceshy.intake.alerts import Alert
from twiceshy.intake.filing import Filer

LONG = "a" * 57


class FakeCluster:
    def __init__(self, *names):
        """Each name is a kind, a name, and perhaps its owner's kind and name."""
        self.objects, self.calls, self.budget = {}, Counter(), float("inf")
        for kind, name, *owner in map(str.split, names):
            owners = [{"kind": owner[0], "name": owner[1]}] if owner else []
            self.objects[kind, name] = {"metadata": {"name": name, "ownerReferences": owners}}

    async def _count(self, verb):
        await asyncio.sleep(0)
        if self.calls.total() >= self.budget:
            raise ApiError(500, "no more")
        self.calls[verb] += 1

    def all(self, kind):
        return [obj for (its, _), obj in self.objects.items() if its == kind]

    async def get(self, kind, _namespace, name):
        await self._count("get")
        return self.objects.get((kind, name))

    async def find(self, kind, _namespace):
        await self._count("list")
        return self.all(kind)

    async def each(self, kind, namespace, **_):
        for obj in await self.find(kind, namespace):
            yield obj

    each_served, get_served = each, get

    async def create(self, kind, _namespace, body):
        await self._count("create")
        body["metadata"]["creationTimestamp"] = "2026-01-01T00:00:00Z"
        if self.objects.setdefault((kind, body["metadata"]["name"]), body) is not body:
            raise ApiError(409, "exists")
        return body


def alert(name="Errors", **labels):
    return Alert(status="firing", labels={"alertname": name, "namespace": "shop", **labels})


def storm(count):
    names = [f"web{number}" for number in range(count)]
    return FakeCluster(*(f"Deployment {name}" for name in names)), [alert(deployment=name) for name in names]


def test_a_storm_costs_one_listing_of_each_kind():
    cluster, alerts = storm(500)
    assert len(asyncio.run(Filer(cluster, (), "default").file(alerts)).incidents) == 500
    assert cluster.calls == {"list": 2, "create": 500}


def test_each_retry_goes_on_from_the_last_and_a_later_request_starts_afresh():
    cluster, alerts = storm(50)
    filer = Filer(cluster, (), "default")
    with asyncio.Runner() as runner:
        for budget in range(30, 100, 30):
            cluster.budget = budget
            with pytest.raises(ApiError):
                runner.run(filer.file(alerts))
        cluster.budget = float("inf")
        assert len(runner.run(filer.file(alerts)).incidents) == 50
        assert (cluster.calls["get"], cluster.calls["create"]) == (50, 50)
        del cluster.objects["Incident", "web0-alert-1"]
        runner.run(filer.file(alerts))
    assert len(cluster.all("Incident")) == 50


def test_two_replicas_open_one_incident_and_subjects_with_one_stem_get_their_own():
    cluster, alerts = FakeCluster(), [alert("Disk full" + "!" * count) for count in range(50)]

    async def both():
        return await asyncio.gather(*(Filer(cluster, (), "default").file(alerts) for _ in range(2)))

    first, second = asyncio.run(both())
    assert (first, len(set(first.incidents)), len(cluster.all("Incident"))) == (second, 50, 50)


def filed(pod, *objects):
    cluster = FakeCluster(*objects)
    asyncio.run(Filer(cluster, (), "default").file([alert(pod=pod)]))
    spec = cluster.all("Incident")[0]["spec"]
    return " ".join(spec["target"].values()) if "target" in spec else spec["findings"][0].partition("its name ")[2]


@pytest.mark.parametrize(
    ("pod", "objects", "found"),
    [
        ("web-agent-x7k2p", ["Deployment web", "DaemonSet web-agent"], "DaemonSet web-agent"),
        ("web-https-x7k2p", ["Deployment web", "DaemonSet web-https"], "DaemonSet web-https"),
        ("web-migrate-x7k2p", ["Deployment web"], ""),
        ("web-29456789-x7k2p", ["Deployment web"], ""),
        ("web-45678945-x7k2p", ["Deployment web", "ReplicaSet web-45678945 Deployment web"], "Deployment web"),
        ("web-5f7c9d8b4-x7k2p", ["Deployment web"], "Deployment web"),
        ("web-5f7c9d8b4-x7k2p", ["Deployment web", "ReplicaSet web-5f7c9d8b4 Rollout web"], ""),
        ("web-debug", ["DaemonSet web"], ""),
        ("web-007", ["StatefulSet web"], ""),
        ("web-2-0", ["StatefulSet web", "StatefulSet web-2"], "StatefulSet web-2"),
        ("web-24567", ["StatefulSet web", "DaemonSet web"], "fits DaemonSet web and StatefulSet web"),
        (f"{LONG}bx7k2p", [f"DaemonSet {LONG}b1", f"DaemonSet {LONG}c"], f"DaemonSet {LONG}b1"),
        (
            f"{LONG}bx7k2p",
            [f"DaemonSet {LONG}b1", f"Deployment {LONG}b2", f"ReplicaSet {LONG}b2-5f7c9 Deployment {LONG}b2"],
            f"fits DaemonSet {LONG}b1 and Deployment {LONG}b2",
        ),
    ],
)
def test_whose_a_gone_pod_was(pod, objects, found):
    assert filed(pod, *objects) == found


@seed(1)
@given(st.integers(1, 70), st.text("bcdf", min_size=6, max_size=10), st.booleans())
def test_a_deployment_is_found_wherever_its_pods_names_are_cut(length, template_hash, has_replica_set):
    name = "a" * length
    replica_sets = [f"ReplicaSet {name}-{template_hash} Deployment {name}"] * has_replica_set
    pod = f"{name}-{template_hash}-"[:58] + "x7k2p"
    assert filed(pod, f"Deployment {name}", *replica_sets) == f"Deployment {name}"


@pytest.mark.parametrize("labels", [{"alertname": "Watchdog"}, {"alertname": "Heartbeat", "severity": "none"}])
def test_an_alert_that_always_fires_opens_no_incident(labels):
    cluster = FakeCluster()
    receipt = asyncio.run(Filer(cluster, (), "default").file([Alert(status="firing", labels=labels)]))
    assert (receipt.incidents, receipt.ignored, cluster.calls.total()) == ([], 1, 0)
