"""What changes near a workload is evidence, although twiceshy never writes it."""

import pytest

from support import manifests
from support.manifests import MORE_MEMORY, RESTART, RESTORE, SMALLER_POOL, env
from support.states import PATIENT, edit, proven
from twiceshy.controllers import indexing

# They need kinds, or numbers of objects, that the sandbox does not have.
pytestmark = pytest.mark.parametrize("simulation", ["simulated"], indirect=True)


def made(kind, version, name, **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def test_a_flag_server_that_stays_healthy_is_blamed_for_its_new_flag(shop):
    shop.api.create(manifests.service("flags"))
    shop.deploy("flags", config={"oneClick": "off"}, mounted=True)
    shop.level(0, on="flags")
    proven(shop, RESTART, RESTORE, policy=PATIENT, env=env(FLAGS_HOST="flags"))
    shop.lets_pass(600)
    shop.api.patch("ConfigMap", "flags", {"data": {"oneClick": "on"}}, manager="dana")
    shop.lets_pass(2)
    shop.level(1)
    status = shop.open().until(lambda it: it.caused_by)
    assert ("ConfigMap", "flags", "dana") in [(each.kind, each.name, each.by) for each in status.evidence.nearby]
    (change,) = shop.incident(status.caused_by.incident).proposal().spec.changes
    assert (change.name, change.to) == ("flags", "off")


def test_a_cron_job_that_undoes_a_fix_is_named(shop):
    plan = shop.trouble(SMALLER_POOL).proposal().runs()
    run = made("Job", "batch/v1", "sync-1", spec={})
    run["metadata"]["ownerReferences"] = [{"kind": "CronJob", "name": "sync", "uid": "1"}]
    shop.api.create(run)
    shop.lets_pass(2)
    edit(shop, POOL="40")
    assert "a run of CronJob sync" in plan.reaches("Overwritten").message


def test_resources_that_a_vertical_autoscaler_sets_are_not_raised(shop):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    shop.api.create(made("VerticalPodAutoscaler", "autoscaling.k8s.io/v1", "web", spec={"targetRef": target}))
    shop.deploy(resources={"limits": {"memory": "64Mi"}})
    shop.allow(MORE_MEMORY)
    shop.level(1)
    assert "VerticalPodAutoscaler web sets the memory" in shop.open().reaches("Escalated").message


def test_a_flood_of_one_kind_costs_only_that_kind(shop, monkeypatch):
    monkeypatch.setattr(indexing, "MOST_OF_A_KIND", 50)
    proven(shop, RESTART)
    shop.lets_pass(60)
    written = []
    shop.simulation.servers.api.watchers["Checkpoint"].append(written.append)
    for number in range(200):
        shop.api.create(manifests.network_policy(f"p{number}", podSelector={"matchLabels": {"app": "other"}}))
        shop.api.create(made("Role", "rbac.authorization.k8s.io/v1", f"r{number}"))
    shop.lets_pass(10)
    assert written == []
    shop.level(1)
    incident = shop.open()
    assert incident.proposal().spec.action == "restart"
    assert 0 < len(incident.status.evidence.nearby) <= 32
