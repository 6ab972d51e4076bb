"""A kind of object takes one adapter and one line of registration."""

import pytest

from support import manifests
from support.manifests import RESTORE
from support.states import PATIENT, breaks, proven
from twiceshy.state.kinds.object_kind import ObjectKind
from twiceshy.state.kinds.object_registry import OBJECTS

SERVICE = ObjectKind(
    "Service",
    "v1",
    "services",
    section="spec",
    keys=lambda *_: ["ports"],
    belongs_to=lambda service, workload: service["spec"]["selector"] == workload["spec"]["selector"]["matchLabels"],
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(OBJECTS, SERVICE.name, SERVICE)


# The sandbox's operator is another process, which does not have this kind.
@pytest.mark.parametrize("simulation", ["simulated"], indirect=True)
def test_its_edits_are_recorded_blamed_and_taken_back(shop):
    shop.api.create(manifests.service("web"))
    proven(shop, RESTORE, policy=PATIENT)
    bad = breaks(shop, lambda: shop.api.patch("Service", "web", {"spec": {"ports": [{"port": 8081}]}}))
    assert (bad.status.changes[0].what, "8081" in bad.status.summary) == ("Service web", True)
    (incident := shop.open()).fixed()
    assert (incident.status.reason, incident.status.diagnosis[0].evidence[0][:11]) == ("Fixed", "Service web")
    assert (shop.api.get("Service", "web")["spec"]["ports"], shop.writes()) == ([{"port": 8080}], 0)
